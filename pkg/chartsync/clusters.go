package chartsync

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	// longestConnect bounds a connection's first request and its first listings together.
	longestConnect = 3 * cluster.ConnectTimeout
	// watchRecovery is how long an interrupted watch gets to list again. After that a new
	// connection is made, whose failure says what is wrong.
	watchRecovery = 3 * time.Second
)

var errNotConnected = errors.New("the operator has no connection to the release's cluster")

// clusters finds the cluster of each HelmRelease, and keeps the connections to remote ones.
// HelmReleases with the same kubeconfig and account share one, and it ends with the last of them.
type clusters struct {
	local   *targetCluster
	remotes *cluster.Remotes
	// open makes the parts for a remote cluster, and starts them. They run until ctx ends.
	open func(ctx context.Context, remote *cluster.Remote, namespace string) (*targetCluster, error)

	mu sync.Mutex
	// shared has the connections that further HelmReleases may use.
	shared map[connectionKey]*connection
	used   map[model.Ref]*connection
	// kubeConfigs spares an idle pass the read of its Secret.
	kubeConfigs table[*knownKubeConfig]
}

// connectionKey is not the cluster's id, which is only what a server says of itself. Sharing by
// that would let one tenant's server answer for another's.
type connectionKey struct {
	kubeConfig [sha256.Size]byte
	account    types.NamespacedName
}

type connection struct {
	key   connectionKey
	users int
	close context.CancelFunc
	// done is closed once target or err is set.
	done   chan struct{}
	target *targetCluster
	err    error
}

type knownKubeConfig struct {
	cluster.KubeConfig
	from model.KubeConfig
}

// connect returns the cluster of a HelmRelease. For a remote one it may wait, without its
// worker slot. Calls for one HelmRelease must not overlap.
func (c *clusters) connect(ctx context.Context, def *model.Def) (*targetCluster, error) {
	if def.KubeConfig == nil {
		c.leave(def.Ref)
		return c.local, nil
	}
	kubeConfig, err := c.readKubeConfig(ctx, def)
	if err != nil {
		if !cluster.IsUnanswered(err) {
			c.leave(def.Ref)
		}
		return nil, err
	}
	used := c.use(def, kubeConfig)
	target, err := used.await(ctx)
	if err == nil && !recovers(ctx, target.watches) {
		c.retire(used)
		target, err = c.use(def, kubeConfig).await(ctx)
	}
	if err != nil {
		return nil, cluster.KubeConfigError(def, err)
	}
	target.remote.Mask(ctx)
	return target, nil
}

func (c *clusters) readKubeConfig(ctx context.Context, def *model.Def) ([]byte, error) {
	known, watched := c.kubeConfigs.get(def.Ref), c.local.watches.Secrets.Get(def.Ref.Namespace, def.KubeConfig.Secret)
	if known != nil && known.from == *def.KubeConfig && watched != nil && watched.ResourceVersion == known.ResourceVersion {
		return known.Content, nil
	}
	read, err := c.local.accounts.Operator.ReadKubeConfig(ctx, def)
	if err == nil {
		c.kubeConfigs.set(def.Ref, &knownKubeConfig{read, *def.KubeConfig})
	}
	return read.Content, err
}

// recovers waits a moment for watches that were interrupted. It is false if they stay so.
func recovers(ctx context.Context, watches *cluster.Watches) bool {
	if watches.AreCurrent() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, watchRecovery)
	defer cancel()
	return worker.Wait(ctx, watches.AwaitCurrent) == nil
}

// use makes a connection the HelmRelease's, and begins it if there is none to share.
func (c *clusters) use(def *model.Def, kubeConfig []byte) *connection {
	key := connectionKey{sha256.Sum256(kubeConfig), c.local.accounts.AccountOf(def)}
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.shared[key]
	if next == nil {
		ctx, cancel := context.WithCancel(context.Background())
		next = &connection{key: key, close: cancel, done: make(chan struct{})}
		c.shared[key] = next
		go c.establish(ctx, next, kubeConfig, def.Release.Namespace)
	}
	c.assign(def.Ref, next)
	return next
}

func (c *clusters) establish(ctx context.Context, made *connection, kubeConfig []byte, namespace string) {
	defer close(made.done)
	tooLate := time.AfterFunc(longestConnect, made.close)
	remote, err := c.remotes.Connect(ctx, kubeConfig, made.key.account)
	if err == nil {
		context.AfterFunc(ctx, remote.Close)
		made.target, err = c.open(ctx, remote, namespace)
	}
	inTime := tooLate.Stop()
	if !inTime && remote != nil {
		err = remote.ErrSilent(longestConnect)
	}
	if err != nil {
		made.target, made.err = nil, err
		made.close()
		c.retire(made)
	}
}

func (c *connection) await(ctx context.Context) (*targetCluster, error) {
	select {
	case <-c.done:
		return c.target, c.err
	default:
	}
	// No context ends a program that a kubeconfig runs, so this needs a limit of its own.
	limited, cancel := context.WithTimeout(ctx, longestConnect+time.Second)
	defer cancel()
	_, err := worker.Receive(limited, c.done)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("it has led to no connection in " + longestConnect.String())
	}
	if err != nil {
		return nil, err
	}
	return c.target, c.err
}

// retire keeps further HelmReleases from using a connection. The passes that have it go on.
func (c *clusters) retire(old *connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shared[old.key] == old {
		delete(c.shared, old.key)
	}
}

// assign needs the lock. next is nil for a HelmRelease that is to use no connection.
func (c *clusters) assign(ref model.Ref, next *connection) {
	old := c.used[ref]
	if old == next {
		return
	}
	delete(c.used, ref)
	if next != nil {
		next.users++
		c.used[ref] = next
	}
	if old == nil {
		c.local.ignoreObjects(ref)
		return
	}
	if target := old.established(); target != nil {
		target.ignoreObjects(ref)
	}
	old.users--
	if old.users == 0 {
		old.close()
		if c.shared[old.key] == old {
			delete(c.shared, old.key)
		}
	}
}

// established is nil for a connection that is nil, has failed or is still being made.
func (c *connection) established() *targetCluster {
	if c == nil {
		return nil
	}
	select {
	case <-c.done:
		return c.target
	default:
		return nil
	}
}

// leave ends a HelmRelease's use of a remote cluster, if it has any.
func (c *clusters) leave(ref model.Ref) {
	c.kubeConfigs.forget(ref)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.assign(ref, nil)
}

// close ends all connections.
func (c *clusters) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ref := range c.used {
		c.assign(ref, nil)
	}
}

// usedBy returns the remote cluster that the last pass over a HelmRelease has reached, or nil.
func (c *clusters) usedBy(ref model.Ref) *targetCluster {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used[ref].established()
}

// of is connect without a request. It is nil for a remote cluster that is not connected.
func (c *clusters) of(def *model.Def) *targetCluster {
	if def.KubeConfig == nil {
		return c.local
	}
	return c.usedBy(def.Ref)
}

// each calls fn for the local cluster, and for each connection to a remote one.
func (c *clusters) each(fn func(*targetCluster)) {
	c.mu.Lock()
	all := map[*targetCluster]bool{c.local: true}
	for _, used := range c.used {
		all[used.established()] = true
	}
	c.mu.Unlock()
	delete(all, nil)
	for target := range all {
		fn(target)
	}
}

// forget drops what is remembered of a release that is no longer managed.
func (c *clusters) forget(release model.ReleaseID) {
	c.each(func(target *targetCluster) { target.releases.Forget(release) })
}

// distrust has the next pass over a HelmRelease read its records from the API server.
func (c *clusters) distrust(def *model.Def) {
	if target := c.of(def); target != nil {
		target.releases.Distrust(def.InCluster(target.id).Release)
	}
}

// ignoreDrift stops watching the objects of a HelmRelease, wherever they are.
func (c *clusters) ignoreDrift(ref model.Ref) {
	c.local.releases.IgnoreDrift(ref)
	if target := c.usedBy(ref); target != nil {
		target.releases.IgnoreDrift(ref)
	}
}

// ignoreHealth is ignoreDrift for the watches on health.
func (c *clusters) ignoreHealth(ref model.Ref) {
	c.local.releases.IgnoreHealth(ref)
	if target := c.usedBy(ref); target != nil {
		target.releases.IgnoreHealth(ref)
	}
}
