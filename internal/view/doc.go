// Package view gives the read-only answers that the commands and the web page share:
// the list of HelmReleases, why one is in its state, a release's history and objects, the plan
// of a change, and what taking over from helm-controller would do.
//
// Answers are data. Nothing here prints, reads a flag or picks an exit code, and a
// command that is advised comes as its words, for the caller to write out.
//
// Nothing here changes the cluster, and every request is made with the caller's own
// credentials. Only fluxv1.go and fluxv2.go know the APIs' types. The other files work on
// HelmRelease.
//
// Messages hold text from charts and servers. Whoever shows them must escape them.
package view
