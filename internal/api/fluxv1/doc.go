// Package fluxv1 adapts the HelmReleases of helm.fluxcd.io/v1 to the operator's model.
// Nothing else in the daemon knows that API.
//
// Towards the core, def.go turns an object into a model.Def, and check.go finds what is
// wrong with its spec. On the way back, status.go turns a model.Outcome into the status:
// a new status field is set there. progress.go has what is written while a pass is under
// way, and adapter.go is what the loop calls.
//
// A status is written only if it differs from the stored one, and an Event is sent only
// for what is new, so an idle pass makes no request.
package fluxv1
