package chartsync

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// driftChecker has a release's live objects compared with its manifest at the end of a pass.
type driftChecker struct {
	clusters *clusters
	queue    *queue
	metrics  recorder
}

// check needs no chart, so it goes on while a source is down or a change is held.
func (d *driftChecker) check(ctx context.Context, p *pass) {
	ref := p.def.Ref
	if p.claimed.IsZero() || p.def.Suspend || !p.def.Drift.Detect {
		d.clusters.ignoreDrift(ref)
		return
	}
	// While a move is held, the release that runs is the old one.
	running := p.installed()
	if running.IsZero() {
		running = p.claimed
	}
	// The callback outlives the pass, and must not keep it in memory.
	drift, err := p.cluster.releases.CheckDrift(ctx, p.def, running, func() { d.queue.addUrgent(ref) })
	d.metrics.Repaired(p.claimed, len(drift.Repaired))

	secrets := redact.From(ctx)
	drift.Found, drift.Repaired = scrubEach(secrets, drift.Found), scrubEach(secrets, drift.Repaired)
	p.outcome.Drift = drift
	if err != nil {
		p.outcome.DriftError = secrets.Scrub(err.Error())
		p.next.poll()
	}
	p.next.at(drift.RetryAt)
}

func scrubEach(secrets *redact.Secrets, texts []string) (scrubbed []string) {
	for _, text := range texts {
		scrubbed = append(scrubbed, secrets.Scrub(text))
	}
	return scrubbed
}
