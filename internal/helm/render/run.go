package render

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// keepSlotFor is how long a job keeps its worker slot. If it gave the slot up at once,
// every release would be let in to queue for a child, each with its chart in memory.
const keepSlotFor = time.Second

// do runs a task to its end, and passes on what the child has to tell besides its result.
func (r *Renderer) do(ctx context.Context, t *task) (*reply, error) {
	var answer *reply
	err := r.sparingSlot(ctx, func(ctx context.Context) (err error) {
		answer, err = r.withinLimits(ctx, t)
		return err
	})
	if err != nil {
		return nil, err
	}
	secrets := redact.From(ctx)
	for _, secret := range answer.Secrets {
		secrets.Add(secret)
	}
	for _, warning := range answer.Warnings {
		// This is where Helm logs in process, and where the values that it quotes are cut off.
		log.Print(warning)
	}
	return answer, t.errorOf(answer)
}

// sparingSlot runs work, and gives up the caller's worker slot if that takes long.
func (r *Renderer) sparingSlot(ctx context.Context, work func(context.Context) error) error {
	// The slot is this goroutine's to give up, so the work gets a context without it.
	working, stop := context.WithCancel(worker.Detach(ctx))
	defer stop()
	timer := r.options.Clock.NewTimer(keepSlotFor)
	defer timer.Stop()
	done := make(chan error, 1)
	go func() { done <- work(working) }()

	var err error
	select {
	case err = <-done:
	case <-timer.C():
		err = worker.WaitKeepingMemory(ctx, func(waiting context.Context) error {
			defer context.AfterFunc(waiting, stop)()
			return <-done
		})
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("%w: %w", err, ctx.Err())
	}
	return err
}

// withinLimits runs a task unless it is known to fail, and remembers if it exceeds a limit.
func (r *Renderer) withinLimits(ctx context.Context, t *task) (*reply, error) {
	r.inUse.RLock()
	defer r.inUse.RUnlock()
	if r.closed.Err() != nil {
		return nil, errClosed
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(r.closed, func() { stop(errClosed) })()

	began, err := r.failures.begin(t.key)
	if err != nil {
		return nil, err
	}
	// A job's own preemption must not count against it in the pool for large jobs.
	priorityAtFirst := r.priorities.of(t.origin)
	answer, err := r.runIn(ctx, r.ordinary, t, began, func() int { return r.priorities.of(t.origin) })
	if errors.Is(err, errPreempted) || errors.Is(err, errNeedsMemory) {
		answer, err = r.runIn(ctx, r.large, t, began, func() int { return priorityAtFirst })
	}
	return answer, err
}

// errNeedsMemory says that a job has outgrown a child that has only a part of Options.Memory.
var errNeedsMemory = errors.New("the render needs a child with more memory")

// runIn runs a task in one pool. It records the outcome before it leaves the pool, so that
// the next job is chosen, and a copy of this one refused, in the light of it.
func (r *Renderer) runIn(ctx context.Context, p *pool, t *task, began int, priority func() int) (answer *reply, err error) {
	hasCopyFailed := func() error { return r.failures.since(began, t.key) }
	err = p.run(ctx, priority, hasCopyFailed, func(ctx context.Context, child *process) (err error) {
		answer, err = t.runOn(ctx, child, r.options.Timeout)
		limit, isLimit := errors.AsType[Limit](err)
		switch {
		case err == nil:
			r.priorities.finished(t.origin)
			r.failures.forget(t.key)
		case isLimit || errors.Is(err, errPreempted):
			r.priorities.stopped(t.origin)
		}
		switch {
		case !isLimit:
			return err
		case limit.isMemory() && p != r.large:
			return errNeedsMemory
		}
		return r.fail(t, began, limit)
	})
	return answer, err
}

func (r *Renderer) fail(t *task, began int, limit Limit) error {
	about := t.resolved.Chart.Metadata
	err := &LimitError{Chart: about.Name + " " + about.Version, Limit: limit, Timeout: r.options.Timeout, Memory: r.options.Memory}
	key := t.key
	if !t.lookedUp {
		key.namespace = ""
	}
	r.failures.add(began, key, err)
	return err
}
