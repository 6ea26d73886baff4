// Package metrics exports what the operator does to Prometheus, under the names that
// Flux v1 used. The HelmReleases of Flux 2 also have helm-controller's series.
//
// No series outlives its release. Gauges are computed at each scrape from the watched
// HelmReleases, and the loop has the other series forgotten with the release.
package metrics
