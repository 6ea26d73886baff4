// Package readiness offers Helm 3's own checks of whether an object is ready, so that a
// wait under Helm 3 ends exactly when the Helm CLI's would. It only reads.
package readiness
