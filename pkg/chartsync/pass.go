package chartsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// shortestInterval keeps a HelmRelease with an interval of next to nothing from occupying a worker.
const shortestInterval = time.Second

// pass is the state of one pass over one HelmRelease.
type pass struct {
	// def stays as the pass found it, whatever is written meanwhile.
	def *model.Def
	// cluster is the one that def is for. It is nil if that is unreachable, and in a deletion that needs none.
	cluster     *targetCluster
	unreachable error
	// elsewhere is the release that the status names, if that is in another cluster.
	elsewhere model.ReleaseID
	// requestedAt is when the user's present request was first seen. No input may be older.
	requestedAt time.Time
	// began is when the pass set to work.
	began    time.Time
	outcome  *model.Outcome
	report   reporter
	next     *nextPass
	activity *activity

	// claims is nil until the pass asks for them, and claimed is zero unless it has got them.
	claims  *claims.Attempt
	claimed model.ReleaseID
	// start is the write which says that a first install has begun, if the pass has put that off.
	start *delayedWrite
	// warnings tell of the values. They are sent only when those values are released.
	warnings []string
	// planID is that of the change which the gates were last asked about.
	planID string
	// passedGates is set once they have let a change begin.
	passedGates bool
	// deployed is set once an install or upgrade has succeeded, and rolledBack once a rollback has.
	deployed, rolledBack bool
	// finalized is set once there is no HelmRelease left to report on.
	finalized bool
}

// installed is the release that the status will name, if that is in the pass's cluster.
func (p *pass) installed() model.ReleaseID { return p.outcome.InstalledRelease(p.def) }

// keepsElsewhere reports whether the status will go on naming a release in another cluster.
func (p *pass) keepsElsewhere() bool { return !p.elsewhere.IsZero() && p.outcome.Installed == nil }

// passRunner begins a pass, has the reconciler do its work, reports the outcome, and
// decides whether to retry.
type passRunner struct {
	api         *apis
	scope       scope
	scheduler   *scheduler
	running     *runningPasses
	requests    *firstSeen[userRequest]
	convergence *convergence
	claims      *claims.Manager
	locator     *locator
	shards      *shardAssigner
	interrupter *interrupter
	unnamed     *unnamedReleases
	reconciler  *reconciler
	drift       *driftChecker
	health      *healthChecker
	notifier    *notifier
	crds        *crdReporter
	// forget drops all that the loop remembers of a HelmRelease.
	forget  func(model.Ref)
	metrics recorder
	logger  log.Logger
	clock   clock.PassiveClock
}

func (r *passRunner) run(ctx context.Context, ref model.Ref, slot *worker.Slot) {
	ctx = redact.Attach(ctx)
	next := r.scheduler.nextPass(ref)
	err := recovering(r.logger, func() error { return r.begin(ctx, ref, next, slot) })
	otherShard, waitsForShard := errors.AsType[*claims.OtherShardError](err)
	switch {
	case err == nil:
		r.scheduler.queue.forgetFailures(ref)
	case waitsForShard:
		r.shards.await(ref, next, otherShard)
	case errors.Is(err, worker.ErrInterrupted):
		// Whatever interrupted the pass has queued the next one.
	default:
		if _, inStatus := errors.AsType[*failure](err); !inStatus && ctx.Err() == nil {
			_ = level.Warn(r.logger).Log("helmrelease", ref.String(), "api", ref.API.Group(), "err", redact.From(ctx).Message(err.Error()))
		}
		r.scheduler.queue.retry(ref)
	}
}

// begin reads the HelmRelease, and goes on if this operator is the one to act on it.
func (r *passRunner) begin(ctx context.Context, ref model.Ref, next *nextPass, slot *worker.Slot) error {
	// This comes before the read, so that the pass hears of any change that the read misses.
	activity := r.running.add(ref)
	defer r.running.remove(ref)
	def, report, err := r.api.Begin(ctx, ref)
	if err != nil {
		return err
	}
	r.cleanUpIfVanished(ctx, ref, def, next)
	switch {
	case def == nil:
		r.forget(ref)
		return r.claims.SweepHolder(ctx, ref)
	case !r.scope.includes(def):
		r.forget(ref)
		return r.claims.HandOver(ctx, ref)
	}
	p := &pass{def: def, requestedAt: r.requests.since(ref, userRequestOf(def)), report: report, next: next, activity: activity}
	r.locator.locate(ctx, p, slot)
	p.outcome = model.NewOutcome(p.def)
	if err := r.shards.assign(ctx, p.def, next); err != nil {
		return err
	}
	ctx = cluster.WithCheckBeforeWrites(ctx, func(ctx context.Context) error { return r.claims.ConfirmShard(ctx, ref) })
	named, err := r.unnamed.name(ctx, p)
	if err != nil {
		return err
	}
	if named {
		r.scheduler.queue.addUrgent(ref)
		return nil
	}
	return r.work(ctx, slot, p)
}

// work returns an error if the pass is to be repeated.
func (r *passRunner) work(ctx context.Context, slot *worker.Slot, p *pass) error {
	p.began = r.clock.Now()
	r.convergence.passBegan(p.def.Ref)

	stopWatching := r.interrupter.watch(ctx, p, slot)
	err := recovering(r.logger, func() error { return r.reconciler.reconcileReleaseDef(slot.Attach(ctx), p) })
	stopWatching()
	warnIfLeftElsewhere(p)
	err = p.cluster.explain(err)
	answers := !isUnreachable(err)
	if answers {
		r.crds.noteBound(ctx, p)
	}
	p.next.dropOldSubscriptions()
	if p.finalized || wasCutShort(ctx, err) {
		return err
	}
	checkPanic := recovering(r.logger, func() error {
		if answers {
			r.drift.check(ctx, p)
		}
		r.health.check(ctx, p, answers)
		return nil
	})
	err = cmp.Or(checkPanic, err)
	p.next.at(p.outcome.Hold.Until)
	if p.def.Interval > 0 && !p.def.Suspend {
		p.next.in(max(p.def.Interval, shortestInterval))
	}
	retry := noteFailure(ctx, p, err)

	reported := p.report.Conclude(p.outcome)
	r.metrics.Reconciled(p.def, r.clock.Since(p.began), reported.Ready, err)
	if !p.claimed.IsZero() {
		r.metrics.PassFinished(p.claimed, r.clock.Since(p.began), err == nil && reported.Ready.Status != metav1.ConditionFalse)
	}
	if err := store(ctx, p, reported, retry); err != nil {
		return err
	}
	r.notifier.passEnded(p, reported)
	if retry == nil {
		r.convergence.passEnded(p.def, reported)
	}
	return retry
}

// wasCutShort reports whether a pass ended for a reason that says nothing about its
// release. It then leaves the status to the next pass, or to the other shard.
func wasCutShort(ctx context.Context, err error) bool {
	_, otherShard := errors.AsType[*claims.OtherShardError](err)
	return otherShard || errors.Is(err, worker.ErrInterrupted) || ctx.Err() != nil
}

// store writes the status, and then gives up the claims that are no longer needed. If
// the write fails, its error includes the failure that the status was to tell of.
func store(ctx context.Context, p *pass, reported model.Reported, failed error) error {
	write := func(ctx context.Context) error {
		if err := p.report.Write(ctx); err != nil {
			return errors.Join(err, errors.Unwrap(failed))
		}
		return nil
	}
	if p.claims == nil {
		return write(ctx)
	}
	if p.keepsElsewhere() {
		return p.claims.Finish(ctx, p.elsewhere, reported, write)
	}
	return p.claims.Finish(ctx, p.installed(), reported, write)
}

// recovering turns a panic into the failure of one HelmRelease.
func recovering(logger log.Logger, fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = level.Error(logger).Log("msg", "panic", "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error, see the operator's log: %v", cause)
		}
	}()
	return fn()
}
