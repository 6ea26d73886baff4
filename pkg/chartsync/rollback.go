package chartsync

import (
	"context"
	"fmt"
	"slices"

	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// rollBack is the rest of a pass over a HelmRelease with RollbackTo. It reads no source, so it works
// while one is down. The clone stays for the day on which the rollback is cleared.
func (r *reconciler) rollBack(ctx context.Context, p *pass) error {
	def := p.def
	if err := r.claimer.confirm(ctx, p); err != nil {
		return err
	}
	if err := p.activity.beginReleasing(nil, release.Request{Def: def}); err != nil {
		return err
	}
	state, err := p.cluster.releases.RollBack(ctx, def, r.observers.of(p, def.Release))
	p.outcome.BoundCRDs = slices.Concat(p.outcome.BoundCRDs, state.Bound)
	// With an error, the state is valid only if it has a Why.
	if (err == nil || state.Why != "") && !def.IsMoving() {
		p.outcome.SetRelease(def.Release, state)
	}
	if err != nil {
		return err
	}
	p.next.at(state.RetryAt)
	p.next.at(state.PruneAt)
	p.next.pollUnlessRecordsWatched(p.cluster, def.Release.Namespace)
	switch state.Rollback {
	case model.Passed:
		p.outcome.Hold = gate.RolledBack(def)
	case model.Failed:
		next := "will retry"
		if state.RetryAt.IsZero() {
			next = state.Why + ": choose another revision, or clear the rollback"
		}
		p.outcome.Failure = &model.Failure{
			Stage: model.StageRollback, Stalled: state.RetryAt.IsZero(),
			Message: fmt.Sprintf("the rollback to revision %d has failed: %s (%s)", def.RollbackTo, state.RollbackCause, next),
		}
	}
	return nil
}
