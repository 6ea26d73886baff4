package chartsync

import (
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// recorder takes the loop's measurements. wiring.go provides it.
type recorder interface {
	PassFinished(release model.ReleaseID, took time.Duration, success bool)
	ActionFinished(release model.ReleaseID, action model.Action, took time.Duration, success bool)
	Repaired(release model.ReleaseID, objects int)
	// Converged takes the time from the first sight of a change until its release was ready.
	Converged(took time.Duration)
	// Forget drops a release's series.
	Forget(release model.ReleaseID)

	// Reconciled takes each pass that came to an end, also one that had no claim on a release.
	Reconciled(def *model.Def, took time.Duration, ready model.Condition, err error)
	// ForgetHelmRelease drops the series that Reconciled made.
	ForgetHelmRelease(ref model.Ref)
}
