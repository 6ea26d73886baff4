package release

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
	"github.com/helmoperator/helm-operator/internal/model"
)

// awaitHook waits for a hook's Pod or Job to end, and fails unless it ends well.
func (op *operation) awaitHook(ctx context.Context, live *manifest.Object) error {
	role := "hook"
	if op.action == model.Test {
		role = "test"
	}
	return op.waiter().Finished(ctx, live, role, op.timeout)
}

// awaitRunningHooks lets the Pods and Jobs of an interrupted action finish, before the hooks
// run again and replace them. A migration must not be killed by a restart of the operator.
func (op *operation) awaitRunningHooks(ctx context.Context) error {
	stored, err := op.latestRecord(ctx)
	if err != nil {
		return err
	}
	for _, hook := range stored.Release.Hooks {
		if phase := hook.LastRun.Phase; phase == "" || phase == hooks.Succeeded || !op.runs(hook) {
			continue
		}
		stated, _ := op.read(ctx, hook.Manifest, manifest.AlreadyApplied) // One that cannot be read has started nothing.
		for _, o := range stated {
			if err := op.awaitIfRunning(ctx, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitIfRunning does not mind how the hook ends, or whether it does in time.
func (op *operation) awaitIfRunning(ctx context.Context, o *manifest.Object) error {
	if o.GetName() == "" || !wait.RunsToCompletion(o) {
		return nil
	}
	live, err := op.objects.Get(ctx, o)
	if err != nil || live == nil || !op.rules.MadeAsHook(o.ID(), live) || wait.HasFinished(o.With(live)) {
		return err
	}
	if err := op.awaitHook(ctx, o.With(live)); isInterruption(ctx, err) {
		return err
	}
	return nil
}
