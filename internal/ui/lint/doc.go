// Package lint reads HelmReleases from files and finds their mistakes, without a cluster.
//
// It reads a file as kubectl does, validates it against the CRD as the API server does,
// and checks the spec with the operator's own code. Every finding has a file and a line.
// For Flux 2's HelmReleases, a schema made from Flux's Go types stands in for the CRD.
//
// A document that is meant as a HelmRelease is never skipped in silence. A finding never
// quotes anything under spec.values, which may be secret.
package lint
