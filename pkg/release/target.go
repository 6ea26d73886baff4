package release

import (
	"context"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// target is one release for the length of one call of the Manager.
type target struct {
	manager *Manager
	def     *model.Def
	// release is the name by which the release's objects know it: their default namespace, and
	// the release's name. The store has the place of its records.
	release types.NamespacedName
	// clients are those of the release's account.
	clients *cluster.Clients
	store   *storage.Store
	// observer is nil in a call that changes nothing.
	observer ActionObserver
	logger   log.Logger

	// isUnwanted is set if the HelmRelease is done with the release: it is deleted, or names another.
	isUnwanted bool
	// isUninstalled is set once this call has seen an uninstall through.
	isUninstalled bool

	// values holds the values that the caller has read for the release, if it has.
	values map[string]any
	// created holds the objects that this call has brought into being.
	created sets.Set[types.UID]
	// takenOver holds those that it has found in place, and made the release's own.
	takenOver sets.Set[types.UID]
	// bound lists the CRDs that this call has found or made the release's own.
	bound []string
}

// newTarget is for the Def's release, or for another on which its account has to act.
func (m *Manager) newTarget(def *model.Def, id model.ReleaseID, history storage.History, observer ActionObserver) *target {
	t := &target{
		manager: m, def: def, release: id.Key(), clients: m.accounts.For(def), observer: observer,
		logger:  log.With(m.options.Logger, "helmrelease", def.Ref.String(), "release", id.String()),
		created: sets.New[types.UID](), takenOver: sets.New[types.UID](),
	}
	if id == def.Release {
		t.release.Namespace = def.TargetNamespace
	}
	t.store = &storage.Store{Index: m.index, Clients: t.clients, ID: id, History: history, Clock: m.options.Clock, Loaded: t.loaded}
	return t
}

// installedTarget is newTarget for a release that the HelmRelease is done with. Its objects are
// where the status says, which the Def may no longer do. replaced is set if the status is out of
// date, and the records already are those of the release that has taken that one's place.
func (m *Manager) installedTarget(ctx context.Context, def *model.Def, id model.ReleaseID, history storage.History, observer ActionObserver) (t *target, replaced bool, err error) {
	t = m.newTarget(def, id, history, observer)
	t.isUnwanted = true
	if id != def.Installed || def.InstalledNamespace == "" {
		return t, false, nil
	}
	if id == def.Release && history.IsInstalled() {
		stored, err := t.latestRecord(ctx)
		if err != nil {
			return nil, false, err
		}
		if !stored.Unreadable && stored.Release.Namespace != def.InstalledNamespace {
			return t, true, nil
		}
		replaced = !stored.Unreadable && def.InstalledChart != "" && stored.Release.Chart.Name() != def.InstalledChart
	}
	t.release.Namespace = def.InstalledNamespace
	return t, replaced, nil
}

func (t *target) loaded(ctx context.Context, record *storage.Record) {
	if record.Unreadable {
		_ = level.Warn(t.logger).Log("msg", "a record of the release cannot be decoded", "secret", record.Meta.Name)
	}
	t.maskStoredValues(ctx, record.Release.Version, record.Release.Values)
	redact.From(ctx).AddSensitive(record.Release.Chart.Values)
}

func (t *target) now() time.Time { return t.manager.options.Clock.Now() }

// latestRecord reads the latest revision.
func (t *target) latestRecord(ctx context.Context) (*storage.Record, error) {
	return t.store.Load(ctx, t.store.History.Latest().Version)
}

// isCopy reports whether a record was written for another namespace than the release's.
func (t *target) isCopy(stored *storage.Record) bool {
	return stored.Release.Namespace != "" && stored.Release.Namespace != t.release.Namespace
}

// mayUseNames reports whether the Manager's watch on names may stand in for a read. That of a
// tenant's account is also the check that it may read the object.
func (t *target) mayUseNames() bool { return t.clients == t.manager.clients }
