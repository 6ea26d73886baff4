package chartsync

import (
	"cmp"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

// convergence times the way from a change of a HelmRelease's inputs to its being ready.
type convergence struct {
	clock   clock.PassiveClock
	metrics recorder
	changes table[openChanges]
}

// openChanges has the time of the oldest change that no pass has begun on, and of the
// oldest that passes have begun on but not finished.
type openChanges struct{ queued, begun time.Time }

func (c *convergence) changed(ref model.Ref) {
	c.changes.update(ref, func(open *openChanges) { open.queued = cmp.Or(open.queued, c.clock.Now()) })
}

func (c *convergence) passBegan(ref model.Ref) {
	c.changes.update(ref, func(open *openChanges) { *open = openChanges{begun: cmp.Or(open.begun, open.queued)} })
}

// passEnded takes what the status says after a pass that is not to be repeated. It stops
// the timer if the release is ready. It also does, and records nothing, if the release
// waits for a person, a window or a soak: that is not the operator's time.
func (c *convergence) passEnded(def *model.Def, reported model.Reported) {
	isHeld := def.Suspend || reported.Plan != nil || reported.Ready.Reason == model.ReasonSoaking || reported.Ready.Reason == model.ReasonManualRollback
	if !isHeld && !reported.Succeeded() {
		return
	}
	open, _ := c.changes.update(def.Ref, func(open *openChanges) { open.begun = time.Time{} })
	before, after := def.Reported.Ready, reported.Ready
	readyChanged := before.Status != after.Status || before.Message != after.Message
	if !open.begun.IsZero() && reported.Succeeded() && readyChanged {
		c.metrics.Converged(c.clock.Since(open.begun))
	}
}
