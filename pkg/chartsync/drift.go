package chartsync

import (
	"context"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// checkDrift needs no chart, so it goes on while a source is down or a change is held.
func (p *pass) checkDrift(ctx context.Context) {
	mode := p.hr.Spec.DriftDetection.Mode
	if p.release.Name == "" || p.hr.Spec.Suspend || (mode != v1.DriftWarn && mode != v1.DriftEnabled) {
		p.releases.IgnoreDrift(p.key)
		p.report.Remove(v1.ConditionDrifted)
		return
	}
	// While a rename is held, the release that runs is the old one.
	name, _ := p.reported().InstalledRelease()
	if name.Name == "" {
		name = p.release
	}
	loop, key := p.Loop, p.key // The callback outlives the pass, and must not keep it.
	found, err := p.releases.CheckDrift(ctx, p.hr, name, func() { loop.enqueue(key, urgent, 0) })
	p.metrics.Repaired(p.release, len(found.Repaired))
	p.report.Drift(found, err, redact.From(ctx))
	if err != nil {
		p.comeBackIn(p.config.StatusInterval)
	}
	if !found.RetryAt.IsZero() {
		p.comeBackIn(time.Until(found.RetryAt))
	}
}
