package hooks

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Cluster is where a Runner's hooks are run.
type Cluster interface {
	// Read returns a hook's objects, checked against the cluster's schemas.
	Read(ctx context.Context, hook *Hook) ([]*manifest.Object, error)
	// Create makes the objects, and returns the server's form of them.
	Create(ctx context.Context, objects []*manifest.Object) ([]*manifest.Object, error)
	// Await waits until the objects have done their work.
	Await(ctx context.Context, objects []*manifest.Object) error
	// Delete deletes a hook's objects, and waits until they are gone.
	Delete(ctx context.Context, hook *Hook) error
}

// Runner runs hooks in Helm's order, and notes in each how its run went.
type Runner struct {
	Cluster Cluster
	Clock   clock.PassiveClock
	// Starting runs once a hook is noted as Running, and before its objects are made. It is
	// where the caller stores that, so that a restart knows what may still be at work.
	Starting func(ctx context.Context) error
	// RunsOn reports whether an error of Await means only that the operator cannot go on
	// waiting. The hook may then be at work still, and nothing is deleted.
	RunsOn func(error) bool
}

// Select returns the hooks of an event in the order in which they run: by weight, then by name.
func Select(all []*Hook, event Event) (selected []*Hook) {
	for _, hook := range all {
		if hook.RunsOn(event) {
			selected = append(selected, hook)
		}
	}
	slices.SortStableFunc(selected, func(a, b *Hook) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name)) })
	return selected
}

// Run runs the hooks of an event one by one, and stops at the first that fails.
func (r Runner) Run(ctx context.Context, all []*Hook, event Event) error {
	selected := Select(all, event)
	for i, hook := range selected {
		objects, err := r.start(ctx, hook)
		if err != nil {
			return err
		}
		err = r.Cluster.Await(ctx, objects)
		r.finish(hook, err)
		if err == nil {
			continue
		}
		if !r.RunsOn(err) {
			// It is the hook's failure that has to be reported, and not that of a deletion.
			_ = r.delete(ctx, OnFailure, hook)
			_ = r.delete(ctx, OnSuccess, selected[:i]...)
		}
		return err
	}
	// A hook may need an earlier one, such as its ServiceAccount, so the last goes first.
	slices.Reverse(selected)
	return r.delete(ctx, OnSuccess, selected...)
}

func (r Runner) start(ctx context.Context, hook *Hook) ([]*manifest.Object, error) {
	if len(hook.DeletePolicies) == 0 {
		// Helm's record spells the default out once the hook has run.
		hook.DeletePolicies = []DeletePolicy{BeforeCreation}
	}
	if err := r.delete(ctx, BeforeCreation, hook); err != nil {
		return nil, err
	}
	objects, err := r.Cluster.Read(ctx, hook)
	if err != nil {
		return nil, err
	}
	hook.LastRun = Execution{StartedAt: Time{r.Clock.Now()}, Phase: Running}
	err = r.Starting(ctx)
	if err == nil {
		objects, err = r.Cluster.Create(ctx, objects)
	}
	if err != nil {
		r.finish(hook, err)
	}
	return objects, err
}

func (r Runner) finish(hook *Hook, failure error) {
	hook.LastRun.CompletedAt, hook.LastRun.Phase = Time{r.Clock.Now()}, Succeeded
	if failure != nil {
		hook.LastRun.Phase = Failed
	}
}

// delete deletes those of the hooks that have the policy.
func (r Runner) delete(ctx context.Context, when DeletePolicy, hooks ...*Hook) error {
	for _, hook := range hooks {
		if !hook.IsDeleted(when) {
			continue
		}
		if err := r.Cluster.Delete(ctx, hook); err != nil {
			return err
		}
	}
	return nil
}
