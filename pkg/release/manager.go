package release

import (
	"context"
	"sync"
	"time"

	"github.com/go-kit/log"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// Options configure a Manager.
type Options struct {
	Logger   log.Logger
	Bindings *crds.Table
	// Home has the operator's clients in its own cluster, for a Manager of another cluster.
	Home *cluster.Clients
	// RetryBackoff is the pause before the first retry of a failed action.
	RetryBackoff time.Duration
	// LogDiffs logs what each upgrade changes in the manifest.
	LogDiffs bool
	// OwnNamespaceOnly keeps one namespace's objects from holding up another's releases.
	OwnNamespaceOnly bool
	// ProtectData makes a change that would destroy data wait for approval, and
	// has a deletion or a rollback leave that data in place.
	ProtectData bool
	// Fetch reads a URL that a chart's values.schema.json refers to.
	Fetch func(ctx context.Context, url string) ([]byte, error)
	// RenderTimeout and RenderMemory, which is in bytes, limit each render. Zero means the default.
	RenderTimeout time.Duration
	RenderMemory  int64
	// Memory is shared by the releases of large charts. Nil sets no limit.
	Memory *worker.Budget
	// Clock is the real one if it is nil.
	Clock clock.Clock
}

// Manager acts on the releases of one cluster. Calls for one release must not overlap.
type Manager struct {
	// clients are the operator's. They read only metadata, to learn who has what.
	clients  *cluster.Clients
	accounts *cluster.Accounts
	watches  *cluster.Watches
	options  Options
	index    *storage.Index
	renderer *render.Renderer
	// objects has the watches on live objects, which drift and health share.
	objects *objectcache.Set
	// names spares reads under the operator's own account.
	names  *objectcache.Names
	drift  watchTable[*driftWatch]
	health watchTable[healthWatch]

	mu     sync.Mutex
	memory map[model.ReleaseID]memory
}

// memory is what a process knows of a release beyond Helm's records. Losing it
// costs a request or an early retry, and nothing else.
type memory struct {
	// removed is the first revision that was uninstalled after it failed.
	removed *storage.Revision
	prune   pruneRetry
	// approval is the last change that was found to need one.
	approval approvalNeed
	values   knownValues
}

// NewManager returns a Manager. The watches must not have started yet.
func NewManager(accounts *cluster.Accounts, watches *cluster.Watches, options Options) *Manager {
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	renderer := render.New(render.Options{Timeout: options.RenderTimeout, Memory: options.RenderMemory, Fetch: options.Fetch, Clock: options.Clock})
	return newManager(accounts, watches, options, renderer)
}

// In returns a Manager for another cluster, which shares the processes that render. The watches
// must not have started yet. End it with Leave, and not with Close.
func (m *Manager) In(accounts *cluster.Accounts, watches *cluster.Watches, bindings *crds.Table) *Manager {
	options := m.options
	options.Bindings, options.Home = bindings, m.clients
	return newManager(accounts, watches, options, m.renderer)
}

func newManager(accounts *cluster.Accounts, watches *cluster.Watches, options Options, renderer *render.Renderer) *Manager {
	return &Manager{
		clients: accounts.Operator, accounts: accounts, watches: watches, options: options,
		index:    storage.NewIndex(accounts.Operator, watches),
		renderer: renderer,
		objects:  &objectcache.Set{Selector: manifest.ManagedByHelm},
		names:    &objectcache.Names{Client: watches.Clients().Metadata, Namespace: watches.Namespace(), Clock: options.Clock},
		memory:   map[model.ReleaseID]memory{},
	}
}

func (m *Manager) memoryOf(release model.ReleaseID) memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.memory[release]
}

func (m *Manager) memorise(release model.ReleaseID, change func(*memory)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.memory[release]
	change(&known)
	m.memory[release] = known
}

// Forget drops what is remembered of a release that is no longer managed.
func (m *Manager) Forget(release model.ReleaseID) {
	m.index.Forget(release)
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.memory, release)
}

// PeekOwner returns the HelmRelease that the latest record of the Def's release names. It makes
// a request only for records in a remote cluster that are not watched.
func (m *Manager) PeekOwner(ctx context.Context, def *model.Def) (_ storage.Owner, err error) {
	history := m.index.Cached(def.Release)
	if def.KubeConfig != nil {
		history, err = m.index.Peek(ctx, def.Release)
	}
	if err != nil || !history.IsInstalled() {
		return storage.Owner{}, err
	}
	return history.Latest().Owner, nil
}

// Distrust has the next call read a release's records from the API server.
func (m *Manager) Distrust(release model.ReleaseID) { m.index.Distrust(release) }

// Leave ends the watches on live objects.
func (m *Manager) Leave() {
	m.objects.Close()
	m.names.Close()
}

// Close is Leave, and also ends the processes that render.
func (m *Manager) Close() {
	m.Leave()
	m.renderer.Close()
}
