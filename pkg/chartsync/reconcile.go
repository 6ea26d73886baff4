package chartsync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// reconciler brings one release in step with its Def.
type reconciler struct {
	api       *apis
	scope     scope
	sources   *source.Resolver
	clones    *cloneTable
	managed   *managedReleases
	claimer   *claimer
	gates     *gatekeeper
	remover   *remover
	observers observers
}

// reconcileReleaseDef is one pass over one HelmRelease. It takes p.def and fills in
// p.outcome. Any error before the last step ends it with the running release untouched.
func (r *reconciler) reconcileReleaseDef(ctx context.Context, p *pass) error {
	def := p.def
	if def.Deleting {
		return r.remover.finalize(ctx, p)
	}
	if err := r.scope.checkSpec(def); err != nil {
		r.managed.dropClone(def.Ref)
		return err
	}
	if p.unreachable != nil && def.Suspend {
		r.suspend(p)
		return nil
	}
	if p.unreachable != nil {
		return p.unreachable
	}
	if err := r.claimer.claim(ctx, p); err != nil {
		return err
	}
	if err := r.api.SetFinalizer(ctx, def, true); err != nil {
		return err
	}
	if def.Suspend {
		r.suspend(p)
		return nil
	}
	if def.RollbackTo != 0 {
		return r.rollBack(ctx, p)
	}
	if err := p.report.ApplyChartObject(ctx); err != nil {
		return chartFailure(err)
	}

	request := p.inputRequest(def, p.requestedAt)
	from, err := r.sources.Source(ctx, request)
	if err != nil {
		// The clone stays, unused, so that a Secret that is away for a moment costs no mirror.
		return chartFailure(err)
	}
	p.next.onChangeOf(chartInput(from.ID))
	clone := r.clones.get(def.Release)
	if clone == nil || !clone.matches(def, from) {
		// This discards a clone of another URL, ref or path, or with other credentials.
		clone = r.clones.replace(newClone(def, from, r.sources.Open(from)))
	}
	in, err := readInputs(ctx, r.sources, request, clone.Checkout)
	if in.chart.Chart == nil && r.unaffectedByOutage(ctx, p, err) {
		noteOutage(ctx, p, err)
		return nil
	}
	noteChart(ctx, p, from, in.chart)
	if err != nil {
		return err
	}
	return r.release(ctx, p, clone, in)
}

func (r *reconciler) suspend(p *pass) {
	r.managed.dropClone(p.def.Ref)
	p.outcome.Suspended, p.outcome.BegunMove = true, ""
}

// release acts on inputs that have been read. If the Def names another release than the
// installed one, it first deals with that.
func (r *reconciler) release(ctx context.Context, p *pass, from *clone, in inputs) error {
	if err := r.claimer.confirm(ctx, p); err != nil {
		return err
	}
	p.warnings = in.warnings
	if err := p.activity.beginReleasing(from, in.request); err != nil {
		return err
	}
	request := in.request
	request.Began = p.began
	request.Gate = func(ctx context.Context, change release.Change) (model.GateVerdict, error) {
		return r.gates.ask(ctx, p, change)
	}
	if request.Moves() {
		hold, err := r.remover.leaveOldRelease(ctx, p, request)
		if err != nil || hold.Holds() {
			p.outcome.Hold = hold
			return err
		}
		// The move has passed the gates. One that held it now would leave neither release running.
		request.Gate = nil
		if p.def.KeepsSnapshots {
			// The snapshots and the counts of failures were the old release's.
			request.Def = p.def.WithoutInstalled()
		}
	}
	return r.sync(ctx, p, request)
}

// sync has the release lifecycle act, and notes where that left the release.
func (r *reconciler) sync(ctx context.Context, p *pass, request release.Request) error {
	state, hold, err := p.cluster.releases.Sync(ctx, request, r.observers.of(p, p.def.Release))
	p.outcome.BoundCRDs = slices.Concat(p.outcome.BoundCRDs, state.Bound)
	// With an error, the state is valid only if it has a Why.
	if err == nil || state.Why != "" {
		p.outcome.SetRelease(p.def.Release, state)
	}
	switch {
	case err != nil && state.Cause != "" && isFailedRollback(err):
		return fmt.Errorf("%s; %w", state.Cause, err)
	case err != nil:
		return err
	case hold.Holds():
		p.outcome.Hold = hold
		return nil
	}
	p.outcome.BegunMove = ""
	p.next.at(state.RetryAt)
	p.next.at(state.PruneAt)
	p.next.pollUnlessRecordsWatched(p.cluster, p.def.Release.Namespace)
	return nil
}

func isFailedRollback(err error) bool {
	failed, ok := errors.AsType[*release.ActionError](err)
	return ok && failed.Action == release.Rollback
}
