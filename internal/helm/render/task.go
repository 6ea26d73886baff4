package render

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// maxLookups ends a loop around `lookup`. The time limit would take very long to do
// that, because it leaves out the time that the API server takes.
const maxLookups = 10_000

// task is the parent's side of a job.
type task struct {
	job
	resolved *Resolved
	lookup   Lookup
	origin   origin
	key      failureKey
	// lookedUp is set once the chart has called `lookup`.
	lookedUp bool
	// lookupErr is the error of a Lookup, which ends the render.
	lookupErr error
}

// newTask returns a task that renders a revision or, if that is nil, checks the values.
func newTask(resolved *Resolved, r *revision, postRenderers []model.PostRenderer) (*task, error) {
	in := resolved.inputs
	in.PostRenderers = postRenderers
	encoded, err := encoding.Marshal(in)
	if err != nil {
		return nil, err
	}
	chartKey := string(in.Helm) + " " + resolved.source.Digest()
	t := &task{job: job{ChartKey: chartKey, Inputs: encoded, Revision: r}, resolved: resolved, origin: origin{chart: chartKey}}

	sum := sha256.New()
	fmt.Fprintf(sum, "%q %t %s", chartKey, r == nil, encoded)
	sum.Sum(t.key.inputs[:0])
	if r != nil {
		t.origin.namespace, t.origin.release, t.key.namespace = r.Namespace, r.Name, r.Namespace
	}
	return t, nil
}

// runOn has a child do the job, and answers its lookups. Only the time in which the child
// is at work counts towards the timeout. After an error the child is idle or gone.
func (t *task) runOn(ctx context.Context, child *process, timeout time.Duration) (*reply, error) {
	j := t.job
	if err := child.addChart(&j, t.encodeChart); err != nil {
		return nil, err
	}
	var message any = j
	for lookups := 0; ; lookups++ {
		sent := child.clock.Now()
		answer, err := child.exchange(ctx, message, timeout)
		if err != nil || answer.Lookup == nil {
			return answer, err
		}
		timeout -= child.clock.Since(sent)

		t.lookedUp = true
		if lookups == maxLookups {
			child.kill()
			return nil, LookupLimit
		}
		found, err := t.find(ctx, *answer.Lookup)
		if err != nil && ctx.Err() != nil {
			child.kill()
			return nil, context.Cause(ctx)
		}
		message = lookupAnswer{Found: found}
		if err != nil {
			t.lookupErr, message = err, lookupAnswer{Error: err.Error()}
		}
	}
}

// find calls the request's Lookup. This is not the goroutine of the caller of Render,
// who therefore could not recover from a panic.
func (t *task) find(ctx context.Context, query lookupQuery) (found map[string]any, err error) {
	if t.lookup == nil {
		return nil, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return t.lookup(ctx, query.APIVersion, query.Kind, query.Namespace, query.Name)
}

// errorOf returns the error in a child's last reply, or nil.
func (t *task) errorOf(answer *reply) error {
	switch {
	case answer.Error == "":
		return nil
	case t.lookupErr != nil:
		return &lookupError{answer.Error, t.lookupErr}
	}
	return errors.New(answer.Error)
}

// lookupError has the engine's message, which says where the chart called `lookup`, and
// wraps the error of the Lookup, of which the child saw only the text.
type lookupError struct {
	message string
	cause   error
}

func (e *lookupError) Error() string { return e.message }
func (e *lookupError) Unwrap() error { return e.cause }

func (t *task) encodeChart() ([]byte, error) {
	loaded, err := rulesOf(t.resolved.inputs.Helm).load(t.resolved.source)
	if err != nil {
		return nil, err
	}
	return encoding.Marshal(dataOf(loaded))
}
