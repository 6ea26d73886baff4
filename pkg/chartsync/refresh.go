package chartsync

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	coordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// SyncGit makes every mirror look at its repository now. It does not wait.
func (l *Loop) SyncGit() {
	if l.standingBy.Load() {
		l.refreshes.forward(everyRepository)
	}
	l.services.mirrors.Refresh()
}

// SyncRepository is SyncGit for the repositories at the given URLs. It returns
// how many mirrors this process has of them.
func (l *Loop) SyncRepository(urls ...string) int {
	for _, raw := range urls {
		if u, err := address.Git(raw); err == nil && l.standingBy.Load() {
			l.refreshes.forward(address.Display(u))
		}
	}
	return l.services.mirrors.RefreshRepository(urls...)
}

const (
	// refreshAnnotation lists repositories, or has everyRepository among them.
	refreshAnnotation = "helm.fluxcd.io/refresh"
	everyRepository   = "*"
	// forwardPause bounds the writes that callers of an open route can cause.
	forwardPause = 250 * time.Millisecond
	// maxForwarded is the number of repositories above which all are refreshed.
	maxForwarded = 50
)

// refreshLeaseName is a stored format, like the name of the election.
func refreshLeaseName(namespace string, selector labels.Selector) string {
	return electionName(namespace, selector) + "-relay"
}

// refreshForwarder passes the requests to refresh mirrors from a standby to the leader,
// through a Lease that the leader watches. A Service spreads those requests over all
// pods, and only the leader has mirrors.
type refreshForwarder struct {
	leases               coordinationclient.LeaseInterface
	leaseNamespace, name string
	mirrors              *mirror.Set
	logger               log.Logger
	due                  signal

	mu      sync.Mutex
	pending sets.Set[string]
}

func (f *refreshForwarder) forward(repository string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending.Insert(repository)
	if f.pending.Len() > maxForwarded {
		f.pending = sets.New(everyRepository)
	}
	f.due.set()
}

func (f *refreshForwarder) takePending() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.pending.Clear()
	return sets.List(f.pending)
}

// run is the standby's side.
func (f *refreshForwarder) run(ctx context.Context) {
	f.due.serve(ctx, forwardPause, func() {
		lease := coordinationv1.Lease(f.name, f.leaseNamespace).
			WithLabels(map[string]string{claims.KindLabel: string(claims.Refresh)}).
			WithAnnotations(map[string]string{refreshAnnotation: strings.Join(f.takePending(), " ")}).
			WithSpec(coordinationv1.LeaseSpec().WithRenewTime(metav1.NowMicro()))
		_, err := f.leases.Apply(cluster.AllowOnStandby(ctx), lease, metav1.ApplyOptions{FieldManager: cluster.FieldManager, Force: true})
		if err != nil && ctx.Err() == nil {
			_ = level.Warn(f.logger).Log("msg", "a refresh did not reach the leader, and waits for the next poll", "err", err)
		}
	})
}

// leaseChanged is the leader's side.
func (f *refreshForwarder) leaseChanged(_, after *claims.Lease) {
	if after == nil || after.Name != f.name {
		return
	}
	repositories := strings.Fields(after.Annotations[refreshAnnotation])
	if slices.Contains(repositories, everyRepository) {
		f.mirrors.Refresh()
	} else {
		f.mirrors.RefreshRepository(repositories...)
	}
}
