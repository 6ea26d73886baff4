package chartsync

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log/level"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	coordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/server/election"
)

const (
	// refreshAnnotation lists repositories, or has everyRepository among them.
	refreshAnnotation = "helm.fluxcd.io/refresh"
	everyRepository   = "*"
	// relayPause bounds the writes that callers of an open route can cause.
	relayPause = 250 * time.Millisecond
	maxRelayed = 50
)

// relay holds the refreshes that reached a standby. A Service spreads them over
// all pods, and only the leader has mirrors.
type relay struct {
	mu      sync.Mutex
	pending sets.Set[string]
	due     chan struct{}
}

func newRelay() *relay { return &relay{pending: sets.New[string](), due: make(chan struct{}, 1)} }

func (r *relay) add(repositories ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending.Insert(repositories...).Len() > maxRelayed {
		r.pending = sets.New(everyRepository)
	}
	select {
	case r.due <- struct{}{}:
	default:
	}
}

func (r *relay) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.pending.Clear()
	return sets.List(r.pending)
}

// SyncGit makes every mirror look at its repository now. It does not wait.
func (l *Loop) SyncGit() {
	if l.standingBy.Load() {
		l.relay.add(everyRepository)
	}
	l.mirrors.Refresh()
}

// SyncRepository is SyncGit for the repositories at the given URLs. It returns
// how many mirrors this process has of them.
func (l *Loop) SyncRepository(urls ...string) int {
	for _, raw := range urls {
		if u, err := address.Git(raw); err == nil && l.standingBy.Load() {
			l.relay.add(address.Display(u))
		}
	}
	return l.mirrors.RefreshRepository(urls...)
}

func (l *Loop) relayLease() string { return electionName(l.config.Namespace, l.selector) + "-relay" }

// subscribeToRelay covers the operator without an election. With one, leaseChanged does.
func (l *Loop) subscribeToRelay() {
	l.watches.Leases.OnChange(func(_, after *claims.Lease) {
		if l.election == nil && after != nil && after.Name == l.relayLease() {
			l.receiveRelayed(after)
		}
	})
}

// runRelay writes the refreshes to a Lease that the leader watches.
func (l *Loop) runRelay(ctx context.Context) {
	serve(ctx, l.relay.due, relayPause, func() {
		repositories := l.relay.take()
		lease := coordinationv1.Lease(l.relayLease(), l.config.ClaimNamespace).
			WithLabels(map[string]string{claims.KindLabel: string(claims.Relay)}).
			WithAnnotations(map[string]string{refreshAnnotation: strings.Join(repositories, " ")}).
			WithSpec(coordinationv1.LeaseSpec().WithRenewTime(metav1.NowMicro()))
		_, err := l.leases().Apply(election.AsAnyProcess(ctx), lease, metav1.ApplyOptions{FieldManager: cluster.FieldManager, Force: true})
		if err != nil && ctx.Err() == nil {
			_ = level.Warn(l.config.Logger).Log("msg", "a refresh did not reach the leader, and waits for the next poll", "err", err)
		}
	})
}

func (l *Loop) receiveRelayed(lease *claims.Lease) {
	repositories := strings.Fields(lease.Annotations[refreshAnnotation])
	if slices.Contains(repositories, everyRepository) {
		l.mirrors.Refresh()
	} else {
		l.mirrors.RefreshRepository(repositories...)
	}
}

// serve calls work for each token, with a pause that lets one call serve a burst.
func serve(ctx context.Context, due <-chan struct{}, pause time.Duration, work func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		work()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
