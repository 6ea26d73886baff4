package release

import (
	"cmp"
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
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
func (m *Manager) IgnoreDrift(helmRelease model.Ref) { m.drift.replace(helmRelease, nil) }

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
	watches := op.manager.drift
	key := watchKey{record: op.store.History.Latest().UID, account: op.clients.Account, generation: op.def.Generation}
	if known := watches.get(op.def.Ref); known != nil && known.key == key {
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
	watched, err := drift.Watch(ctx, watches.cache, op.clients, stated, rules, onChange)
	if err == nil {
		// The old ones end only now, so that the watches which both revisions need stay open.
		watches.replace(op.def.Ref, &watchedRevision{key, watched, stored.Release.ApplyMethod})
	}
	return watched, err
}

// driftWatches holds, for each HelmRelease, the objects that are watched for drift.
type driftWatches struct {
	cache *objectcache.Set

	mu        sync.Mutex
	revisions map[model.Ref]*watchedRevision
}

// watchedRevision is the objects of one revision. They are good for as long as the key is.
type watchedRevision struct {
	key     watchKey
	objects []*drift.Watched
	method  model.ApplyMethod
}

type watchKey struct {
	record     types.UID
	account    types.NamespacedName
	generation int64
}

func newDriftWatches() *driftWatches {
	return &driftWatches{cache: &objectcache.Set{Selector: manifest.ManagedByHelm}, revisions: map[model.Ref]*watchedRevision{}}
}

func (w *driftWatches) get(helmRelease model.Ref) *watchedRevision {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.revisions[helmRelease]
}

// replace ends a HelmRelease's watches, and keeps next in their place unless it is nil.
func (w *driftWatches) replace(helmRelease model.Ref, next *watchedRevision) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.revisions[helmRelease]; old != nil {
		drift.Unwatch(old.objects)
	}
	delete(w.revisions, helmRelease)
	if next != nil {
		w.revisions[helmRelease] = next
	}
}
