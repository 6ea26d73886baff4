package election

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// Label marks the Lease of an election.
const Label = "helm.fluxcd.io/election"

// ErrDeposed ends a term that was not given up.
var ErrDeposed = errors.New("this process could not renew its term as the leader, and stops so that another can take over")

// Election is one process's part in an election. It has at most one term.
type Election struct {
	// Timing may be set before Run.
	Timing Timing

	config *rest.Config
	lock   *resourcelock.LeaseLock

	term context.Context
	end  context.CancelCauseFunc

	mu sync.Mutex
	// until is when the term ends without a renewal, and zero before it begins.
	until time.Time
	alarm *time.Timer
}

// New prepares an election on the named Lease. No other running process may have
// the same identity.
func New(config *rest.Config, namespace, name, identity string) (*Election, error) {
	// With a client of its own, a renewal never queues behind the leader's work.
	config = rest.CopyConfig(config)
	config.RateLimiter, config.QPS = nil, -1
	e := &Election{config: config, lock: &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Labels: map[string]string{Label: "true"},
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}
	if err := e.connect(); err != nil {
		return nil, err
	}
	e.term, e.end = context.WithCancelCause(context.Background())
	return e, nil
}

// connect makes the client. Its timeout leaves a renewal that hangs the time for another.
func (e *Election) connect() (err error) {
	e.config.Timeout = e.Timing.orDefault().RenewDeadline / 2
	e.lock.Client, err = coordinationclient.NewForConfig(e.config)
	return err
}

// Run stands by until the election is won or ctx ends. It then calls lead, whose
// context ends with the term, and gives the Lease up once lead has returned.
func (e *Election) Run(ctx context.Context, lead func(term context.Context) error) error {
	// The Timing may have changed since New.
	if err := e.connect(); err != nil {
		return err
	}
	if _, _, err := e.lock.Get(ctx); apierrors.IsForbidden(err) {
		return fmt.Errorf("grant the operator's account get, create and update on leases in namespace %s: %w", e.lock.LeaseMeta.Namespace, err)
	}
	won, resign, err := e.campaign()
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-won:
		err = lead(e.term)
	}
	e.end(nil)
	if errors.Is(context.Cause(e.term), ErrDeposed) {
		return ErrDeposed
	}
	resign()
	return err
}

func (e *Election) campaign() (won <-chan struct{}, resign func(), err error) {
	leading, timing := make(chan struct{}), e.Timing.orDefault()
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: renewals{e.lock, e}, ReleaseOnCancel: !timing.KeepLease,
		LeaseDuration: timing.LeaseDuration, RenewDeadline: timing.RenewDeadline, RetryPeriod: timing.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) { close(leading) }, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return nil, nil, err
	}
	errorsOnly := klog.Background().V(1)
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), errorsOnly))
	var running sync.WaitGroup
	running.Go(func() { elector.Run(ctx) })
	return leading, func() { cancel(); running.Wait() }, nil
}

// renewals wraps the elector's lock, and extends the term with each write that succeeds.
// The elector's own notion of the term will not do: after the process was frozen, it goes
// on as the leader for another RenewDeadline.
type renewals struct {
	resourcelock.Interface
	election *Election
}

func (r renewals) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := r.Interface.Get(ctx)
	if err == nil && record.HolderIdentity != r.Identity() && r.election.inTerm() {
		// Someone deleted or edited the Lease.
		r.election.end(ErrDeposed)
	}
	return record, raw, err
}

func (r renewals) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return r.write(ctx, record, r.Interface.Create)
}

func (r renewals) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return r.write(ctx, record, r.Interface.Update)
}

func (r renewals) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	if r.election.deposed() {
		return ErrDeposed
	}
	sent := time.Now()
	err := send(ctx, record)
	if err == nil && record.HolderIdentity == r.Identity() {
		r.election.extend(sent.Add(r.election.Timing.orDefault().RenewDeadline))
	}
	return err
}

func (e *Election) extend(until time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.alarm != nil {
		e.alarm.Stop()
	}
	e.until, e.alarm = until, time.AfterFunc(time.Until(until), func() { e.end(ErrDeposed) })
}

// inTerm reports whether this process leads. It reads the clocks itself, because after
// the process was frozen it may be called before the alarm has fired.
func (e *Election) inTerm() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.until.IsZero() {
		return false
	}
	// The monotonic clock stands still while a machine is suspended.
	if now := time.Now(); now.After(e.until) || now.Round(0).After(e.until) {
		e.end(ErrDeposed)
	}
	return e.term.Err() == nil
}

func (e *Election) deposed() bool {
	return !e.inTerm() && errors.Is(context.Cause(e.term), ErrDeposed)
}
