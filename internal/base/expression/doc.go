// Package expression compiles and evaluates the CEL expressions that a HelmRelease may hold.
//
// They have the functions that Flux offers: CEL's own, optional values, and the libraries for
// strings, sets and base64. An evaluation reads nothing but its variables, and its cost is limited.
package expression
