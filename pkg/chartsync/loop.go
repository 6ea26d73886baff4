// Package chartsync is the operator's loop. A ticker and the cluster's watches
// queue HelmReleases, and a pass over each brings its release in step.
package chartsync

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log/level"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/server/election"
	"github.com/helmoperator/helm-operator/internal/server/metrics"
	inputs "github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/internal/status"
	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/pkg/release"
)

const (
	// A pass that fails before it has stored anything is cheap to repeat.
	firstErrorPause   = 500 * time.Millisecond
	longestErrorPause = time.Minute
	// stopGrace is how long passes get to finish applying. It fits inside the
	// 30 s that Kubernetes gives a pod.
	stopGrace = 20 * time.Second
	// eventsRemembered bounds the recent Events that a repeat is merged into.
	eventsRemembered = 256
	// shortestMemory is the least time for which an unused input is kept.
	shortestMemory = 5 * time.Minute
)

// Priorities in the queue.
const (
	routine = iota
	urgent
)

// Loop keeps Helm releases in step with HelmReleases.
type Loop struct {
	config   Config
	clients  *cluster.Clients
	watches  *cluster.Watches
	queue    priorityqueue.PriorityQueue[types.NamespacedName]
	pool     *worker.Pool
	tracker  *tracker
	accounts *cluster.Accounts

	// An operator that is meant to be alone has a presence, no election and an empty shard.
	presence *election.Presence
	election *election.Election
	shard    string
	selector labels.Selector
	relay    *relay
	restores restores

	standingBy, ready atomic.Bool

	policy     claims.Policy
	claimCache claims.Cache
	claims     *claims.Manager
	bindings   *bindings.Table
	// bindingsDue holds a token while the bindings may be out of date.
	bindingsDue chan struct{}
	mirrors     *mirror.Set
	inputs      *inputs.Resolver
	clones      *cloneTable
	releases    *release.Client
	reports     *status.Writer
	metrics     *metrics.Metrics
}

// New returns a Loop. It sends no request.
func New(restConfig *rest.Config, config Config) (*Loop, error) {
	l := &Loop{config: config, pool: worker.NewPool(config.Workers), tracker: newTracker(), clones: newCloneTable(), relay: newRelay()}
	scope, err := claims.ParseScope(config.ChartClaimScope)
	if err != nil {
		return nil, err
	}
	if l.policy, err = claims.NewPolicy(scope, config.ExclusiveCharts); err != nil {
		return nil, err
	}
	if err := l.connect(restConfig); err != nil {
		return nil, err
	}
	if err := l.openSources(); err != nil {
		return nil, err
	}
	l.queue = priorityqueue.New("", func(o *priorityqueue.Opts[types.NamespacedName]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](firstErrorPause, longestErrorPause)
	})
	l.metrics = metrics.Register(config.Metrics, metrics.Sources{
		HelmReleases: l.ownHelmReleases, Claims: l.ownClaims, Leading: l.ready.Load,
		QueueLength: l.queue.Len, Clones: l.clones.countGit, Mirrors: l.mirrors.Len,
	})
	l.subscribe()
	l.watches.OnRestore(l.readAfresh)
	l.subscribeToRelay()
	return l, nil
}

func (l *Loop) connect(restConfig *rest.Config) (err error) {
	if restConfig, err = l.joinElection(restConfig); err != nil {
		return err
	}
	if l.clients, err = cluster.NewClients(restConfig); err != nil {
		return err
	}
	l.accounts = cluster.NewAccounts(l.clients, l.config.DefaultServiceAccount)
	if l.watches, err = cluster.NewWatches(l.clients, cluster.WatchScope{
		Namespace: l.config.Namespace, LeaseNamespace: l.config.ClaimNamespace, LeaseSelector: claims.KindLabel, NeedsValues: l.mine,
		Never: l.config.planOnly,
	}); err != nil {
		return err
	}
	l.claimCache = claims.NewCache(l.watches, l.config.ClaimNamespace)
	l.bindings, l.bindingsDue = bindings.NewTable(l.clients, l.watches, l.config.ClaimNamespace), make(chan struct{}, 1)
	l.releases = release.NewClient(l.accounts, l.watches, release.Options{
		OwnNamespaceOnly: l.config.NoCrossNamespaceRefs, ProtectData: l.config.ProtectData,
		Bindings: l.bindings, Logger: l.config.Logger, RetryBackoff: l.config.RetryBackoff, LogDiffs: l.config.LogDiffs,
		Fetch: func(ctx context.Context, url string) ([]byte, error) { return l.inputs.Document(ctx, url, time.Time{}) },
	})
	return nil
}

// Check reports, in one line that says what to do, why the loop could not run
// against this cluster.
func (l *Loop) Check(ctx context.Context) error {
	return l.clients.Preflight(ctx, l.config.ClaimNamespace)
}

func (l *Loop) leases() coordinationclient.LeaseInterface {
	return l.clients.Core.CoordinationV1().Leases(l.config.ClaimNamespace)
}

// Ready reports whether the loop has read the cluster and is at work, or stands by.
func (l *Loop) Ready() bool { return l.ready.Load() || l.standingBy.Load() }

// Run works until ctx ends. It then ends all waits, and returns once the passes
// have recorded where they stand. A leader that loses its term returns an error.
func (l *Loop) Run(ctx context.Context) error {
	defer l.mirrors.Close()
	defer l.releases.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { l.standingBy.Store(false) })
	go l.runRelay(ctx)
	lead := func(term context.Context) error {
		context.AfterFunc(term, cancel)
		return l.lead(ctx, term)
	}
	if l.election == nil {
		return l.runAlone(ctx, lead)
	}
	l.standingBy.Store(ctx.Err() == nil)
	_ = level.Info(l.config.Logger).Log("msg", "standing by", "election", l.shard)
	return l.election.Run(ctx, func(term context.Context) error {
		_ = level.Info(l.config.Logger).Log("msg", "leading", "election", l.shard)
		return lead(term)
	})
}

// runAlone leads unless another process without an election does. It then stands by
// and is ready, so that a rolling update goes on to stop the other.
func (l *Loop) runAlone(ctx context.Context, lead func(term context.Context) error) error {
	identity, err := identityIn(l.config.CacheDir)
	if err != nil {
		return err
	}
	l.presence.Namespace, l.presence.Identity, l.presence.Logger = l.config.Namespace, identity, l.config.Logger
	l.presence.OnStandby = func() { l.standingBy.Store(true) }
	return l.presence.Run(ctx, lead)
}

// lead takes on work until ctx ends, and drops it when the term does. The watches
// start only here, so that they show all that the last leader wrote.
func (l *Loop) lead(ctx, term context.Context) error {
	work, abort := context.WithCancel(term)
	defer abort()
	defer context.AfterFunc(ctx, func() {
		l.queue.ShutDown()
		if !l.ready.Swap(false) {
			abort()
		}
		time.AfterFunc(stopGrace, abort)
	})()
	if err := l.watches.Start(work); err != nil && work.Err() == nil {
		return err
	}
	l.claims = claims.NewManager(l.policy, l.clients, l.config.ClaimNamespace, l.claimCache)
	l.claims.Shard = claims.Shard{Name: l.shard, Partial: !l.selector.Empty(), Vacancy: (&election.Observer{Leases: l.leases()}).Vacancy}
	events := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: eventsRemembered, SpamKeyFunc: spamKey}))
	defer events.Shutdown()
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: l.clients.Core.CoreV1().Events("")})
	l.reports = &status.Writer{
		Clients: l.clients, Logger: l.config.Logger, Wrote: l.tracker.wrote,
		Events: events.NewRecorder(cluster.Scheme, corev1.EventSource{Component: "helm-operator"}),
	}
	l.ready.Store(ctx.Err() == nil)
	l.standingBy.Store(false)

	var running sync.WaitGroup
	defer awaitPasses(work, &running)
	running.Go(func() { l.tick(ctx) })
	running.Go(func() { l.keepBindings(ctx) })
	l.dispatch(ctx, work, &running)
	return nil
}

// spamKey gives each reason of a HelmRelease's Events a rate limit of its own. Otherwise
// a run of failures would silence the one warning that data was kept or restored.
func spamKey(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason }

// awaitPasses gives up soon after their work was aborted. Nothing can stop a
// template, and a process that waited for one would neither act nor be restarted.
func awaitPasses(work context.Context, running *sync.WaitGroup) {
	const abortGrace = 3 * time.Second
	done := make(chan struct{})
	go func() {
		running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-work.Done():
		select {
		case <-done:
		case <-time.After(abortGrace):
		}
	}
}

// tick queues every HelmRelease behind the urgent ones, and sweeps the claims.
func (l *Loop) tick(ctx context.Context) {
	ticker := time.NewTicker(l.config.SyncInterval)
	defer ticker.Stop()
	for {
		if err := l.claims.Sweep(ctx); err != nil && ctx.Err() == nil {
			_ = level.Warn(l.config.Logger).Log("msg", "stale claims were not swept", "err", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, hr := range l.watches.HelmReleases.List() {
			l.enqueue(hr.Key(), routine, 0)
			// No event tells a pass that is waiting of a change at a URL.
			l.tracker.signal(hr.Key())
		}
		l.checkBindingsSoon()
		l.inputs.Expire(time.Now().Add(-max(2*l.config.SyncInterval, shortestMemory)))
	}
}

// dispatch gives each pass a goroutine. The queue never hands out a key whose
// last pass is still running.
func (l *Loop) dispatch(ctx, work context.Context, running *sync.WaitGroup) {
	for {
		key, shutDown := l.queue.Get()
		if shutDown {
			return
		}
		slot, err := l.pool.Acquire(ctx)
		if err != nil {
			return
		}
		if err := l.watches.AwaitCurrent(ctx); err != nil {
			slot.Release()
			return
		}
		running.Go(func() {
			defer l.queue.Done(key)
			defer slot.Release()
			defer context.AfterFunc(ctx, slot.Interrupt)()
			// What the pass waits for may be gone, with the revision that it belongs to.
			defer l.restores.onNext(slot.Interrupt)()
			l.runPass(work, key, slot)
		})
	}
}

func (l *Loop) enqueue(key types.NamespacedName, priority int, after time.Duration) {
	l.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: after}, key)
}
