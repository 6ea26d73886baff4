package chartsync

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

const (
	// shortestMemory is the least time for which an unused input is kept.
	shortestMemory = 5 * time.Minute
	checkTimeout   = 15 * time.Second
)

// elector calls onStandby if this process has to wait for another, and lead once it may
// act. The context of lead ends with the process's term.
type elector func(ctx context.Context, onStandby func(), lead func(term context.Context) error) error

// Loop keeps Helm releases in step with HelmReleases.
type Loop struct {
	config   Config
	services *services
	elect    elector

	queue     *queue
	pool      *worker.Pool
	passes    *passRunner
	running   *runningPasses
	claims    *claims.Manager
	bindings  *bindingsRepairer
	refreshes *refreshForwarder
	restores  *restoreHandler

	standingBy, ready atomic.Bool
}

// Check reports, in one line that says what to do, why the loop could not run
// against this cluster.
func (l *Loop) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	for _, api := range l.services.api.each() {
		if err := api.CheckCRD(ctx); err != nil {
			return err
		}
	}
	ending, err := l.services.accounts.Operator.NamespaceEnding(ctx, l.config.ClaimNamespace)
	if ending {
		return fmt.Errorf("the namespace %q, which is to hold the claims, does not exist: create it or set --claim-namespace", l.config.ClaimNamespace)
	}
	return err
}

// Ready reports whether the loop has read the cluster and is at work, or stands by. A
// standby is ready so that a rolling update goes on to stop the process that leads.
func (l *Loop) Ready() bool { return l.ready.Load() || l.standingBy.Load() }

// Run works until ctx ends. It then ends all waits, and returns once the passes
// have recorded where they stand. A leader that loses its term returns an error.
func (l *Loop) Run(ctx context.Context) error {
	defer l.services.mirrors.Close()
	defer l.services.sources.Close()
	defer l.services.releases.Close()
	defer l.services.clusters.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { l.standingBy.Store(false) })
	go l.refreshes.run(ctx)
	onStandby := func() { l.standingBy.Store(ctx.Err() == nil) }
	return l.elect(ctx, onStandby, func(term context.Context) error {
		context.AfterFunc(term, cancel)
		return l.lead(ctx, term)
	})
}

// lead starts passes until ctx ends. Those under way then get StopGrace to finish, unless
// the term ends, which aborts them at once.
func (l *Loop) lead(ctx, term context.Context) error {
	work, abort := context.WithCancel(term)
	defer abort()
	defer context.AfterFunc(ctx, func() {
		l.queue.shutDown()
		wasReady := l.ready.Swap(false)
		if !wasReady {
			abort()
		}
		time.AfterFunc(cmp.Or(l.config.StopGrace, DefaultStopGrace), abort)
	})()
	// The watches start only now, so that they show all that the last leader wrote.
	if err := l.services.watches.Start(work); err != nil && work.Err() == nil {
		return err
	}
	l.claims.Resume()
	stopEvents := l.services.api.StartEvents()
	defer stopEvents()
	l.ready.Store(ctx.Err() == nil)
	l.standingBy.Store(false)

	var running sync.WaitGroup
	defer awaitPasses(work, &running)
	running.Go(func() { l.tick(ctx) })
	running.Go(func() { l.bindings.run(ctx) })
	l.dispatch(ctx, work, &running)
	return nil
}

// awaitPasses waits for the passes, but for only a moment once their work is aborted. A
// process that waited for ever on a stuck pass would neither act nor be restarted.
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

// tick queues every HelmRelease for a routine check, and sweeps the stale claims.
func (l *Loop) tick(ctx context.Context) {
	clock := l.services.clock
	ticker := clock.NewTicker(l.config.SyncInterval)
	defer ticker.Stop()
	for {
		if err := l.claims.Sweep(ctx); err != nil && ctx.Err() == nil {
			_ = level.Warn(l.config.Logger).Log("msg", "stale claims were not swept", "err", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C():
		}
		for _, def := range l.services.api.List() {
			l.queue.add(def.Ref, routine, 0)
			// Nothing else tells a pass that is waiting of a change at a URL.
			l.running.recheck(def.Ref)
		}
		l.bindings.due.set()
		l.services.clusters.each(func(target *targetCluster) { target.repairDue.set() })
		l.services.sources.Expire(clock.Now().Add(-max(2*l.config.SyncInterval, shortestMemory)))
	}
}

// dispatch gives each pass a worker slot and a goroutine.
func (l *Loop) dispatch(ctx, work context.Context, running *sync.WaitGroup) {
	for {
		ref, shutDown := l.queue.next()
		if shutDown {
			return
		}
		slot, err := l.pool.Acquire(ctx, ref.Namespace)
		if err != nil {
			return
		}
		if err := l.services.watches.AwaitCurrent(ctx); err != nil {
			slot.Release()
			return
		}
		running.Go(func() {
			defer l.queue.done(ref)
			defer slot.Release()
			defer context.AfterFunc(ctx, slot.Interrupt)()
			// After a restore of etcd, what the pass waits for may be gone with its revision.
			defer l.restores.onNext(slot.Interrupt)()
			l.passes.run(work, ref, slot)
		})
	}
}
