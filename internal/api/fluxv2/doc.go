// Package fluxv2 adapts the HelmReleases of helm.toolkit.fluxcd.io/v2 to the operator's
// model. Nothing else in the daemon knows that API, or that of Flux's sources.
//
// Towards the core, def.go turns an object into a model.Def, and check.go finds what is
// wrong with its spec. On the way back, status.go turns a model.Outcome into the status:
// a new status field is set there. adapter.go is what the loop calls.
//
// A Def only names its source object. At each pass locate.go finds the artifact that the object
// has, or direct.go what it describes. helmchart.go keeps the HelmChart of spec.chart.
//
// These hold throughout:
//   - The status is one that helm-controller could have written, so that it can take the
//     object back. It would uninstall a release whose name the status gave wrongly.
//   - Nothing is written while helm-controller's leader Lease is live.
//   - A status is written only if it differs from the stored one, so an idle pass makes no request.
package fluxv2
