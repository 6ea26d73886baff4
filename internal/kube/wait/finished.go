package wait

import (
	"context"
	"errors"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// RunsToCompletion reports whether an object is a Pod or a Job. Of a hook's objects only
// those are waited for.
func RunsToCompletion(o *manifest.Object) bool { return o.Is(manifest.Pod) || o.Is(manifest.Job) }

// HasFinished reports whether a live Pod or Job has ended, well or badly.
func HasFinished(live *manifest.Object) bool {
	var run completion
	run.see(live)
	return run.finished
}

// Finished waits for a Pod or Job to end, and fails unless it ends well. It takes the server's
// form of the object. role is what messages call it, such as "hook".
func (w Waiter) Finished(ctx context.Context, o *manifest.Object, role string, timeout time.Duration) error {
	run, deadline := &completion{}, time.Now().Add(timeout)
	// A hook that was applied over an earlier run's object may have ended already, and a
	// watch shows only what changes.
	run.see(o)
	progress := w.beginProgress(role + " %s to finish")
	// The first watch ends early, so that a wait which goes on can be reported.
	until := time.Now().Add(min(timeout, quietWait))
	err := Poll(ctx, timeout, func(ctx context.Context) (bool, error) {
		if !run.finished {
			progress.note(ctx, o)
			w.watchUntil(ctx, run, until)
		}
		if run.finished {
			return true, nil
		}
		if until.Before(deadline) {
			// The next watch goes on from the last change seen, and so misses none.
			until = deadline
			return false, nil
		}
		live, err := w.Objects.Get(ctx, o)
		if live != nil {
			run.see(o.With(live))
		} else if err == nil {
			run.seeDeletion()
		}
		return run.finished, err
	})
	if errors.Is(err, ErrTimedOut) {
		run.failure = "did not finish in " + timeout.String() + w.podTrouble(ctx, run.latest)
	} else if err != nil || run.failure == "" {
		return err
	}
	return fmt.Errorf("%s %s %s%s", role, o.ID(), run.failure, w.logTail(ctx, run.latest))
}

// watchUntil shows run every change since the last one that it saw. Polling could miss the
// failure of a Job that is deleted the moment it ends.
func (w Waiter) watchUntil(ctx context.Context, run *completion, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	watcher, err := w.Objects.API(run.latest).Watch(ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector("metadata.name", run.latest.GetName()).String(),
		ResourceVersion: run.latest.GetResourceVersion(),
	})
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		changed, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return
		}
		run.see(run.latest.With(changed))
		if event.Type == watch.Deleted {
			run.seeDeletion()
		}
		if run.finished {
			return
		}
	}
}

// completion is what is known of one Pod's or Job's end.
type completion struct {
	latest *manifest.Object
	// finished is set once it has ended, and failure if it ended badly.
	finished bool
	failure  string
}

// seeDeletion takes an object that vanished without failing for a success, as Helm does.
func (c *completion) seeDeletion() { c.finished = true }

func (c *completion) see(live *manifest.Object) {
	c.latest = live
	if live.Is(manifest.Pod) {
		phase := manifest.Field(live.Object, "status", "phase")
		c.finished = phase == string(corev1.PodSucceeded) || phase == string(corev1.PodFailed)
		if phase == string(corev1.PodFailed) {
			c.failure = "failed"
		}
		return
	}
	var job batchv1.Job
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &job) // The server made it.
	for _, condition := range job.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		c.finished = c.finished || condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed
		if condition.Type == batchv1.JobFailed {
			c.failure = "failed (" + condition.Reason + ")"
		}
	}
}
