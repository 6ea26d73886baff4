// Package httpapi serves the operator's probes, its metrics, and the routes that have it
// look at git repositories now.
//
// A request can only cause a fetch. What is released comes from that fetch, and never
// from the request. The webhook route is off until it has a secret.
package httpapi
