package chartsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log/level"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/server/metrics"
	"github.com/helmoperator/helm-operator/internal/status"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// pass is the state of one pass over one HelmRelease.
type pass struct {
	*Loop
	key types.NamespacedName
	// hr stays as the pass found it, whatever is written meanwhile.
	hr          *v1.HelmRelease
	requestedAt time.Time
	report      *status.Report

	// release is the one that the pass has claimed, and claimed all its claims.
	release types.NamespacedName
	claimed []claims.Key
	commit  string
	// warnings tell of the values, and are sent when those are released.
	warnings []string
	// change is the id that the gates were last asked about.
	change string
	acting atomic.Pointer[acting]
	poked  atomic.Bool
	// leaving is set while the pass uninstalls the old release of a move.
	leaving atomic.Bool
	// removed is set once there is no HelmRelease left to report on.
	removed bool

	topicsMu sync.Mutex
	topics   sets.Set[string]
}

// runPass runs a pass, reports on it and schedules the next.
func (l *Loop) runPass(ctx context.Context, key types.NamespacedName, slot *worker.Slot) {
	ctx = redact.Attach(ctx)
	p := &pass{Loop: l, key: key, topics: sets.New[string]()}
	err := guarded(l, func() error { return p.run(ctx, slot) })
	switch elsewhere, waiting := errors.AsType[*claims.Elsewhere](err); {
	case err == nil:
		l.queue.Forget(key)
	case waiting:
		p.awaitTurn(elsewhere)
	case errors.Is(err, worker.ErrInterrupted):
		// Whatever interrupted the pass has queued the next one.
	default:
		if _, reported := errors.AsType[*failure](err); !reported && ctx.Err() == nil {
			_ = level.Warn(l.config.Logger).Log("helmrelease", key.String(), "err", redact.From(ctx).Message(err.Error()))
		}
		l.queue.AddRateLimited(key)
	}
}

func (p *pass) run(ctx context.Context, slot *worker.Slot) (err error) {
	// This pass answers the pokes so far.
	select {
	case <-p.tracker.pokes(p.key):
	default:
	}
	if p.hr, err = p.current(ctx); err != nil {
		return err
	}
	if p.hr == nil {
		return p.vanished(ctx)
	}
	if !p.mine(p.hr) {
		return p.handOver(ctx)
	}
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	return p.work(ctx, slot)
}

func (p *pass) work(ctx context.Context, slot *worker.Slot) (err error) {
	started, changedAt := time.Now(), p.tracker.beginPass(p.key)
	p.requestedAt = p.tracker.requestedAt(p.hr)
	p.report = p.reports.Begin(p.hr)

	stopWatching := p.interruptWhenOutdated(ctx, slot)
	err = guarded(p.Loop, func() error { return p.reconcileReleaseDef(slot.Attach(ctx)) })
	stopWatching()
	p.reportBindings(ctx)
	p.tracker.retain(p.key, p.topics)
	if _, elsewhere := errors.AsType[*claims.Elsewhere](err); elsewhere || p.removed || errors.Is(err, worker.ErrInterrupted) || ctx.Err() != nil {
		return err
	}
	if held, ok := errors.AsType[*hold](err); ok {
		p.reportHold(held)
		err = nil
	}
	err = cmp.Or(guarded(p.Loop, func() error { p.checkDrift(ctx); return nil }), err)
	if p.release.Name != "" {
		p.metrics.Observe(p.release, metrics.Sync, time.Since(started), err == nil && succeeded(p.report))
	}
	if err = p.conclude(ctx, err); err == nil && (p.hr.Spec.Suspend || p.report.Plan != nil || p.report.IsReady()) {
		// A wait for a person or a window is not the operator's time.
		p.tracker.settle(p.key)
		if !changedAt.IsZero() && p.report.IsReady() && p.report.News() {
			p.metrics.Converged(time.Since(changedAt))
		}
	}
	return err
}

func succeeded(report *status.Report) bool {
	ready := report.Condition(v1.ConditionReady)
	return ready != nil && ready.Status != metav1.ConditionFalse
}

// conclude writes the report. It returns an error if the pass should be repeated.
func (p *pass) conclude(ctx context.Context, err error) error {
	var retry error
	if err != nil {
		retry = p.reportFailure(ctx, err)
	}
	if err := p.report.Flush(ctx); err != nil {
		return errors.Join(err, errors.Unwrap(retry))
	}
	p.report.Announce()
	// An old claim goes only now: until the status had moved on, it was not stale.
	if err := p.releaseUnwanted(ctx); err != nil {
		return err
	}
	return retry
}

// guarded turns a panic into the failure of one HelmRelease.
func guarded(l *Loop, fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = level.Error(l.config.Logger).Log("msg", "panic", "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error, see the operator's log: %v", cause)
		}
	}()
	return fn()
}

// current returns the HelmRelease, no older than the operator's last write to it.
func (p *pass) current(ctx context.Context) (*v1.HelmRelease, error) {
	hr, sure := p.newest()
	if sure || hr == nil {
		return hr, nil
	}
	hr, err := p.clients.FindHelmRelease(ctx, p.key)
	if hr != nil {
		p.tracker.wrote(p.key, hr)
	}
	return hr, err
}

func (p *pass) newest() (hr *v1.HelmRelease, sure bool) {
	return p.tracker.newest(p.key, p.watches.HelmReleases.Get(p.key.Namespace, p.key.Name))
}

// reported is the HelmRelease with the status that the pass has reached.
func (p *pass) reported() *v1.HelmRelease {
	return &v1.HelmRelease{ObjectMeta: p.hr.ObjectMeta, Spec: p.hr.Spec, Status: p.report.HelmReleaseStatus}
}

// read has the HelmRelease queued when the topic changes.
func (p *pass) read(topic string) {
	p.topicsMu.Lock()
	defer p.topicsMu.Unlock()
	p.topics.Insert(topic)
	p.tracker.read(p.key, topic)
}

func (p *pass) comeBackIn(delay time.Duration) {
	p.enqueue(p.key, routine, max(delay, time.Millisecond))
}
