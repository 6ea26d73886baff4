package chartsync

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/go-kit/log/level"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/server/election"
	"github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// The wiring files put the parts together, and decide nothing. They are the one place that
// picks the APIs' adapters, the election, the metrics and the clock.

// services are the layers below the loop. A Loop and a Planner have the same.
type services struct {
	clock    clock.WithTicker
	scope    scope
	policy   claims.Policy
	accounts *cluster.Accounts
	watches  *cluster.Watches
	leases   coordinationclient.LeaseInterface
	api      *apis
	bindings *crds.Table
	mirrors  *mirror.Set
	sources  *source.Resolver
	releases *release.Manager
	// clusters has the parts above that are the local cluster's, and those of each remote one.
	clusters *clusters

	// onConnect hears of each connection to a remote cluster, before its watches start.
	onConnect func(context.Context, *targetCluster)
	// onFetch and onChartChange hear of each look at a git repository, and of
	// each source whose chart may have changed.
	onFetch       func(took time.Duration, err error)
	onChartChange func(sourceID string, isLikely bool)
}

func newServices(restConfig *rest.Config, config Config, shard labels.Selector) (*services, error) {
	s := &services{
		clock: clock.RealClock{}, scope: scope{shard: shard, ownNamespaceOnly: config.NoCrossNamespaceRefs},
		onFetch: func(time.Duration, error) {}, onChartChange: func(string, bool) {},
	}
	claimScope, err := claims.ParseScope(config.ChartClaimScope)
	if err != nil {
		return nil, err
	}
	s.policy, err = claims.NewPolicy(claimScope, config.ExclusiveCharts)
	if err != nil {
		return nil, err
	}
	if err := s.connect(restConfig, config); err != nil {
		return nil, err
	}
	if err := s.openSources(config); err != nil {
		return nil, err
	}
	s.releases = release.NewManager(s.accounts, s.watches, release.Options{
		OwnNamespaceOnly: config.NoCrossNamespaceRefs, ProtectData: config.ProtectData,
		Clock: s.clock, Bindings: s.bindings, Logger: config.Logger, RetryBackoff: config.RetryBackoff, LogDiffs: config.LogDiffs,
		RenderTimeout: config.RenderTimeout, RenderMemory: config.RenderMemory, Memory: newChartBudget(config),
		Fetch: func(ctx context.Context, url string) ([]byte, error) {
			return s.sources.Document(ctx, url, time.Time{})
		},
	})
	s.wireClusters(config)
	return s, nil
}

func (s *services) connect(restConfig *rest.Config, config Config) error {
	clients, err := cluster.NewClients(restConfig)
	if err != nil {
		return err
	}
	s.watches, err = cluster.NewWatches(clients, cluster.WatchScope{
		Namespace: config.Namespace, LeaseNamespace: config.ClaimNamespace, LeaseSelector: claims.KindLabel, Never: config.planOnly,
	})
	if err != nil {
		return err
	}
	s.accounts = cluster.NewAccounts(clients, config.DefaultServiceAccount)
	s.leases = clients.Core.CoordinationV1().Leases(config.ClaimNamespace)
	if err := s.connectAPIs(clients, config); err != nil {
		return err
	}
	s.bindings = crds.NewTable(clients, s.watches, config.ClaimNamespace, s.api.List, s.clock)
	return nil
}

// New returns a Loop. It sends no request.
func New(restConfig *rest.Config, config Config) (*Loop, error) {
	selector, err := labels.Parse(config.LabelSelector)
	if err != nil {
		return nil, fmt.Errorf("--watch-label-selector: %w", err)
	}
	var (
		shard string
		elect elector
		fence transport.WrapperFunc
	)
	if config.LeaderElect || !selector.Empty() {
		shard = electionName(config.Namespace, selector)
		elect, fence, err = withElection(restConfig, config, shard)
	} else {
		elect, err = withoutElection(restConfig, config)
	}
	if err != nil {
		return nil, err
	}
	fenced := rest.CopyConfig(restConfig)
	fenced.Wrap(fence)
	s, err := newServices(fenced, config, selector)
	if err != nil {
		return nil, err
	}
	s.clusters.remotes.Options.Wrap = fence
	l := &Loop{
		config: config, services: s, elect: elect, queue: newQueue(config), pool: worker.NewPool(config.Workers), running: &runningPasses{},
		bindings: &bindingsRepairer{bindings: s.bindings, logger: config.Logger, due: newSignal()},
		refreshes: &refreshForwarder{
			leases: s.leases, leaseNamespace: config.ClaimNamespace, name: refreshLeaseName(config.Namespace, selector),
			mirrors: s.mirrors, logger: config.Logger, due: newSignal(), pending: sets.New[string](),
		},
	}
	claimCache, clones := claims.NewCache(s.policy, s.watches, s.api, s.api.names(), config.ClaimNamespace), newCloneTable()
	records := clusterRecords{s.clusters}
	l.claims = claims.NewManager(claims.Options{
		Policy: s.policy, Leases: s.leases, Cache: claimCache, Reader: s.api, Records: records, PeekOwner: records.peekOwner,
		Shard: claims.Shard{Name: shard, Partial: !selector.Empty(), Vacancy: (&election.Observer{Leases: s.leases, Clock: s.clock}).Vacancy},
	})
	l.wirePasses(shard, clones, l.registerMetrics(claimCache, clones))
	l.wireTriggers()
	return l, nil
}

// withElection also returns the wrapper of a transport through which only the leader can write.
func withElection(restConfig *rest.Config, config Config, name string) (elector, transport.WrapperFunc, error) {
	identity, err := identityIn(config.CacheDir)
	if err != nil {
		return nil, nil, err
	}
	joined, err := election.New(restConfig, config.ClaimNamespace, name, identity)
	if err != nil {
		return nil, nil, err
	}
	joined.Timing = election.Timing(config.Election)
	return func(ctx context.Context, onStandby func(), lead func(context.Context) error) error {
		onStandby()
		_ = level.Info(config.Logger).Log("msg", "standing by", "election", name)
		return joined.Run(ctx, func(term context.Context) error {
			_ = level.Info(config.Logger).Log("msg", "leading", "election", name)
			return lead(term)
		})
	}, joined.Fence, nil
}

// withoutElection leads unless another process without an election already does.
func withoutElection(restConfig *rest.Config, config Config) (elector, error) {
	presence, err := election.NewPresence(restConfig, config.ClaimNamespace)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, onStandby func(), lead func(context.Context) error) error {
		identity, err := identityIn(config.CacheDir)
		if err != nil {
			return err
		}
		presence.Namespace, presence.Identity, presence.Logger, presence.OnStandby = config.Namespace, identity, config.Logger, onStandby
		return presence.Run(ctx, lead)
	}, nil
}

// identityIn keeps the process's identity in the folder, which one process has at a time.
// A container that restarts then resumes its term instead of waiting it out.
func identityIn(dir string) (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	suffix, err := cachedir.Identity(dir)
	return host + "_" + suffix, err
}

// wirePasses gives each part of a pass what it needs, and no more.
func (l *Loop) wirePasses(shard string, clones *cloneTable, metrics recorder) {
	s, logger := l.services, l.config.Logger
	managed := &managedReleases{clones: clones, clusters: s.clusters, metrics: metrics}
	claimer := &claimer{claims: l.claims, accounts: s.accounts, managed: managed}
	observers := observers{claimer: claimer, metrics: metrics, clock: s.clock}
	scheduler := &scheduler{queue: l.queue, subscriptions: newSubscriptions(), clock: s.clock, isWatched: s.watches.Covers, pollInterval: l.config.StatusInterval}
	health := &healthChecker{byDefault: l.config.WatchHealth, stages: newStageIndex(s.api, s.scope), clusters: s.clusters, scheduler: scheduler}
	dependencies := &dependencyChecker{
		api: s.api, scope: s.scope, watches: s.watches, sources: s.sources, clusters: s.clusters, queue: l.queue,
		stages: health.stages, health: health, clock: s.clock, changes: &firstSeen[string]{clock: s.clock},
	}
	dependencies.indexDependants()
	gates := &gatekeeper{dependencies: dependencies, claimer: claimer, clock: s.clock}
	remover := &remover{
		api: s.api, accounts: s.accounts, clusters: s.clusters, claims: l.claims,
		managed: managed, dependencies: dependencies, observers: observers, metrics: metrics,
	}
	requests := &firstSeen[userRequest]{clock: s.clock}
	l.passes = &passRunner{
		api: s.api, scope: s.scope, running: l.running, requests: requests, claims: l.claims, metrics: metrics, logger: logger, clock: s.clock,
		scheduler: scheduler, health: health, notifier: &notifier{send: l.config.Notify, clock: s.clock},
		convergence: &convergence{clock: s.clock, metrics: metrics},
		shards: &shardAssigner{
			name: shard, api: s.api, scope: s.scope, claims: l.claims, clusters: s.clusters, queue: l.queue, logger: logger, deleted: cache.NewExpiringWithClock(s.clock),
		},
		interrupter: &interrupter{api: s.api, scope: s.scope, sources: s.sources, gates: gates, requests: requests, logger: logger},
		unnamed:     &unnamedReleases{claims: l.claims, local: s.clusters.local},
		reconciler: &reconciler{
			api: s.api, scope: s.scope, sources: s.sources, clones: clones, managed: managed,
			claimer: claimer, gates: gates, remover: remover, observers: observers,
		},
		drift:   &driftChecker{clusters: s.clusters, queue: l.queue, metrics: metrics},
		crds:    &crdReporter{claims: l.claims},
		locator: &locator{clusters: s.clusters, claims: l.claims},
	}
	l.passes.forget = func(ref model.Ref) {
		managed.clear(ref)
		s.clusters.ignoreHealth(ref)
		s.clusters.leave(ref)
		s.api.Forget(ref)
		metrics.ForgetHelmRelease(ref)
		requests.forget(ref)
		dependencies.changes.forget(ref)
		gates.exemptions.forget(ref)
		health.healthy.forget(ref)
		l.passes.notifier.told.forget(ref)
		remover.finalized.forget(ref)
		l.passes.scheduler.subscriptions.keepOnly(ref, nil)
		l.passes.convergence.changes.forget(ref)
		l.passes.shards.awaited.forget(ref)
	}
}

// wireTriggers connects the watches and the chart sources to the queue.
func (l *Loop) wireTriggers() {
	s, passes := l.services, l.passes
	triggers := &triggers{
		scope: s.scope, queue: l.queue, subscriptions: passes.scheduler.subscriptions,
		requests: passes.requests, convergence: passes.convergence, running: l.running, stages: passes.health.stages,
	}
	// This comes first, so that a pass which the same event queues knows of it.
	s.watches.Leases.OnChange(passes.shards.noteDeletedLeases)
	triggers.listen(s.api, s.watches)
	s.onChartChange = triggers.chartChanged
	l.wireRemoteTriggers(triggers)
	l.bindings.listenToCRDs(s.watches)
	s.watches.Leases.OnChange(func(_, _ *claims.Lease) { l.bindings.due.set() })
	s.watches.Leases.OnChange(l.refreshes.leaseChanged)
	s.watches.Leases.OnChange(passes.shards.leaseChanged)

	l.restores = &restoreHandler{helmReleases: s.api, requeue: func(ref model.Ref) { triggers.requeue(ref, urgent) }, logger: l.config.Logger, clock: s.clock}
	// Claims need nothing here: one that differs from the watch's copy is read again.
	l.restores.distrust = func(def *model.Def) {
		s.api.Distrust(def.Ref)
		s.clusters.distrust(def)
		passes.reconciler.remover.finalized.forget(def.Ref)
		// This has the next pass read its Secrets and ConfigMaps again.
		passes.requests.restart(def.Ref)
	}
	s.watches.OnRestore(l.restores.handle)
}
