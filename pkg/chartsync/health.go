package chartsync

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// healthChecker has a release's live objects judged at the end of a pass. That only reads, so it goes
// on while a source is down, a change is held, or the HelmRelease is suspended or invalid.
type healthChecker struct {
	// byDefault is --watch-health.
	byDefault bool
	stages    *stageIndex
	clusters  *clusters
	scheduler *scheduler
	// healthy has the revision that this process has last found healthy. After a restart a status
	// may say Healthy of a release that has broken meanwhile, and no rollout must go by that.
	healthy table[int]
}

func (h *healthChecker) isWanted(def *model.Def) bool {
	if def.WatchHealth != nil {
		return *def.WatchHealth
	}
	return h.byDefault || h.stages.isEarlierStage(def)
}

// check takes whether the release's cluster answers.
func (h *healthChecker) check(ctx context.Context, p *pass, answers bool) {
	ref, running := p.def.Ref, p.installed()
	switch {
	case running.IsZero() || p.def.Deleting || !h.isWanted(p.def):
		h.clusters.ignoreHealth(ref)
	case !answers || p.cluster == nil:
		p.outcome.Health = model.Health{Status: metav1.ConditionUnknown, Reason: model.ReasonHealthUnknown, Details: "the release's cluster does not answer"}
	default:
		p.outcome.Health = h.judge(ctx, p, running)
	}
	var revision int
	if p.outcome.Health.Status == metav1.ConditionTrue {
		revision = p.outcome.Health.Revision
	}
	if before := h.healthy.set(ref, revision); before != revision {
		for _, dependant := range h.scheduler.subscriptions.of(helmReleaseInput(ref)) {
			h.scheduler.queue.addUrgentAfterBackoff(dependant)
		}
	}
}

func (h *healthChecker) judge(ctx context.Context, p *pass, running model.ReleaseID) model.Health {
	ref, queue := p.def.Ref, h.scheduler.queue
	// The callback outlives the pass, and must not keep it in memory.
	health, again, err := p.cluster.releases.CheckHealth(ctx, p.def, running, func() { queue.addUrgent(ref) })
	if err != nil {
		health.Status, health.Reason, health.Details = metav1.ConditionUnknown, model.ReasonHealthUnknown, err.Error()
		p.next.poll()
	}
	health.Details = redact.From(ctx).Scrub(health.Details)
	p.next.at(again)
	return health
}
