package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

var (
	podKind = schema.GroupKind{Kind: "Pod"}
	jobKind = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
)

// hookRun follows one Pod or Job of a hook or test.
type hookRun struct {
	*session
	hook *object
	// finished is set once it has ended, and trouble if it ended badly.
	finished bool
	trouble  string
}

// awaitHook waits for a Pod or Job to end. Other kinds have nothing to wait for.
func (s *session) awaitHook(hook *object, timeout time.Duration) error {
	if kind := hook.id().kind; kind != podKind && kind != jobKind {
		return nil
	}
	role := "hook"
	if s.action == Test {
		role = "test"
	}
	run, deadline := &hookRun{session: s, hook: hook}, time.Now().Add(timeout)
	progress := s.beginWait(role + " %s to finish")
	// The first watch ends early, so that a wait which goes on can be reported.
	until := time.Now().Add(min(timeout, quietWait))
	err := poll(s.ctx, timeout, func(ctx context.Context) (bool, error) {
		progress.note(ctx, hook)
		run.watch(ctx, until)
		if run.finished {
			return true, nil
		}
		if until.Before(deadline) {
			// The next watch goes on from the last change seen, and so misses none.
			until = deadline
			return false, nil
		}
		live, err := s.live(ctx, hook)
		if err == nil {
			run.see(live)
		}
		return run.finished, err
	})
	if errors.Is(err, errTimedOut) {
		run.trouble = "did not finish in " + timeout.String() + s.podTrouble(run.hook)
	} else if err != nil || run.trouble == "" {
		return err
	}
	return fmt.Errorf("%s %s %s%s", role, hook.id(), run.trouble, s.logTail(run.hook))
}

// watch sees every change since the last one seen. Polling could miss the
// failure of a Job that is deleted the moment it ends.
func (r *hookRun) watch(ctx context.Context, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	watcher, err := r.api(r.hook).Watch(ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector("metadata.name", r.hook.GetName()).String(),
		ResourceVersion: r.hook.GetResourceVersion(),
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
		if r.see(changed); !r.finished && event.Type == watch.Deleted {
			r.see(nil)
		}
		if r.finished {
			return
		}
	}
}

// see takes in the hook's latest form. Like Helm, it takes one that vanished
// without failing for a success.
func (r *hookRun) see(live *unstructured.Unstructured) {
	if live == nil {
		r.finished = true
		return
	}
	r.hook = &object{live, r.hook.resource}
	if r.hook.id().kind == podKind {
		phase, _, _ := unstructured.NestedString(live.Object, "status", "phase")
		r.finished = phase == string(corev1.PodSucceeded) || phase == string(corev1.PodFailed)
		if phase == string(corev1.PodFailed) {
			r.trouble = "failed"
		}
		return
	}
	var job batchv1.Job
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &job) // The server made it.
	for _, condition := range job.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		r.finished = r.finished || condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed
		if condition.Type == batchv1.JobFailed {
			r.trouble = "failed (" + condition.Reason + ")"
		}
	}
}

// resumes reports whether the action repeats one that a stop, a crash or an outage cut
// short. It must be asked before the action stores anything.
func (s *session) resumes() bool {
	latest := s.history.latest()
	if s.action == Uninstall {
		return latest.outcome == outcomeRemoving || latest.outcome == outcomeDeleting
	}
	return s.action != Test && latest.outcome == outcomeInterrupted && !latest.superseded && latest.digest == s.stamp.digest
}

// awaitInterruptedHooks lets the Pods and Jobs of such an attempt finish, before
// the hooks run again and replace them. A migration must not die of a restart.
func (s *session) awaitInterruptedHooks() error {
	stored, err := s.load(s.ctx, s.history.latest().version)
	if err != nil {
		return err
	}
	for _, hook := range stored.release.Hooks {
		if phase := hook.LastRun.Phase; phase == "" || phase == helmrelease.HookPhaseSucceeded || !s.runs(hook) {
			continue
		}
		objects, _ := s.read(hook.Manifest, applied) // One that cannot be read has started nothing.
		for _, o := range objects {
			if err := s.awaitIfRunning(o); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitIfRunning does not mind how the hook ends, or whether it does in time.
func (s *session) awaitIfRunning(hook *object) error {
	if kind := hook.id().kind; hook.GetName() == "" || (kind != podKind && kind != jobKind) {
		return nil
	}
	live, err := s.live(s.ctx, hook)
	if err != nil || live == nil || !s.madeAsHook(hook.id(), live) {
		return err
	}
	run := &hookRun{session: s, hook: hook}
	run.see(live)
	if run.finished {
		return nil
	}
	if err := s.awaitHook(run.hook, s.timeout()); s.isOutage(err) {
		return err
	}
	return nil
}
