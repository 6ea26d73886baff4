package release

import (
	"cmp"
	"context"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// CheckDrift looks for drift, and repairs it if the Def says so. From then on
// onChange runs when an object changes. With no drift, a repeat makes no request.
func (m *Manager) CheckDrift(ctx context.Context, def *model.Def, release model.ReleaseID, onChange func()) (found model.Drift, err error) {
	rules, err := drift.ParseRules(def.Drift.Ignore)
	if err != nil {
		return found, err
	}
	history, err := m.index.Observe(ctx, release)
	if err != nil {
		return found, err
	}
	if latest := history.Latest(); latest.Status != storage.Deployed || !latest.IsMadeBy(storage.OwnerFor(def.Ref)) {
		m.IgnoreDrift(def.Ref)
		return found, nil
	}
	op := m.newTarget(def, release, history, nil).newOperation(repairAction)
	writer := op.newWriter()
	defer writer.close()
	watched, err := op.watchLatest(ctx, rules, onChange)
	checker := writer.driftChecker(rules)
	for _, each := range watched {
		err = cmp.Or(err, checker.Check(ctx, each, &found))
	}
	found.Checked = true
	return found, err
}

// IgnoreDrift stops watching the objects of a HelmRelease.
func (m *Manager) IgnoreDrift(helmRelease model.Ref) { m.drift.remove(helmRelease) }

func (w *writer) driftChecker(rules drift.Rules) drift.Checker {
	op := w.op
	return drift.Checker{
		Objects: op.objects, Release: op.release, Rules: rules, Repair: op.def.Drift.Repair,
		ExemptBy: op.def.Drift.ExemptBy, OverrideManagers: op.def.Drift.OverrideManagers,
		FirstPause: op.manager.options.RetryBackoff, Clock: op.manager.options.Clock,
		Recreate: func(ctx context.Context, o *manifest.Object) error {
			_, err := w.create(ctx, o)
			return err
		},
	}
}

// watchLatest returns the objects of the latest revision, with a watch on each.
func (op *operation) watchLatest(ctx context.Context, rules drift.Rules, onChange func()) ([]*drift.Watched, error) {
	key := op.watchKey(op.store.History.Latest())
	if known, found := op.manager.drift.get(op.def.Ref, key); found {
		op.followMethodOf(known.method)
		return known.objects, nil
	}
	stored, err := op.latestRecord(ctx)
	if err != nil {
		return nil, err
	}
	op.followMethodOf(stored.Release.ApplyMethod)
	stated, err := op.read(ctx, stored.Release.Manifest, manifest.AlreadyApplied)
	if err != nil {
		return nil, err
	}
	watched, err := drift.Watch(ctx, op.manager.objects, op.clients, stated, rules, onChange)
	if err == nil {
		op.manager.drift.replace(op.def.Ref, key, &driftWatch{watched, stored.Release.ApplyMethod})
	}
	return watched, err
}

// driftWatch is the objects of one revision that are watched for drift.
type driftWatch struct {
	objects []*drift.Watched
	method  model.ApplyMethod
}

func (w *driftWatch) close() { drift.Unwatch(w.objects) }
