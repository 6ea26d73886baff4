package release

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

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

	// values holds the values that the caller has read for the release, if it has.
	values map[string]any
	// created holds the objects that this call has brought into being.
	created sets.Set[types.UID]
	// bound lists the CRDs that this call has found or made the release's own.
	bound []string
}

// newTarget is for the Def's release, or for another on which its account has to act.
func (m *Manager) newTarget(def *model.Def, id model.ReleaseID, history storage.History, observer ActionObserver) *target {
	t := &target{
		manager: m, def: def, release: id.Key(), clients: m.accounts.For(def), observer: observer,
		logger:  log.With(m.options.Logger, "helmrelease", def.Ref.String(), "release", id.String()),
		created: sets.New[types.UID](),
	}
	if id == def.Release {
		t.release.Namespace = def.TargetNamespace
	}
	t.store = &storage.Store{Index: m.index, Clients: t.clients, ID: id, History: history, Clock: m.options.Clock, Loaded: t.loaded}
	return t
}

func (t *target) loaded(ctx context.Context, record *storage.Record) {
	if record.Unreadable {
		_ = level.Warn(t.logger).Log("msg", "a record of the release cannot be decoded", "secret", record.Meta.Name)
	}
	t.maskStoredValues(ctx, record.Release.Version, record.Release.Values)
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

// neighbour names a release of the same cluster, as an object's annotations name it.
func (t *target) neighbour(release types.NamespacedName) model.ReleaseID {
	return model.ReleaseID{Cluster: t.store.ID.Cluster, Namespace: release.Namespace, Name: release.Name}
}

// isGone reports whether another release is neither claimed nor installed. This
// HelmRelease's own claim on its former name does not count.
func (t *target) isGone(ctx context.Context, release types.NamespacedName) (bool, error) {
	holder, err := t.manager.options.Bindings.Claimant(ctx, release)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	if err != nil || (holder.Name != "" && holder != t.def.Ref.Key()) {
		return false, cluster.ReadError(err, "reading the claim on release %s", release)
	}
	history, err := t.manager.index.Read(ctx, t.neighbour(release))
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return err == nil && !history.IsInstalled(), err
}

// othersIn returns the other releases that are installed in a namespace, sorted by name.
func (t *target) othersIn(ctx context.Context, namespace string) (others []*target, err error) {
	histories, err := t.manager.index.InstalledIn(ctx, namespace)
	for name, history := range histories {
		if name != t.store.ID.Key() {
			others = append(others, t.manager.newTarget(t.def, t.neighbour(name), history, nil))
		}
	}
	slices.SortFunc(others, func(a, b *target) int { return strings.Compare(a.release.Name, b.release.Name) })
	return others, err
}
