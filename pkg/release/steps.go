package release

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/model"
)

// step is one named part of an action. The name says in a record's description where an
// attempt has failed.
type step struct {
	name string
	run  func(context.Context) error
}

// applyStep is the name of the step that writes the manifest's objects.
const applyStep = "apply"

// executor does the steps that change something. liveExecutor does them in the cluster, and
// dryRun notes what they would do. The other steps are the attempt's own, and only read.
type executor interface {
	// applyCRDsFolders applies the chart's crds/ folders, which have to exist before it renders.
	applyCRDsFolders(context.Context) error
	// awaitInterruptedHooks lets the hooks finish that an interrupted attempt has left running.
	awaitInterruptedHooks(context.Context) error
	// claimObjects makes sure that the manifest's new objects are free, and binds its CRDs.
	claimObjects(context.Context) error
	// recordPending stores the new revision. Until then a failure leaves no trace in the history.
	recordPending(context.Context) error
	runHooks(context.Context, hooks.Event) error
	// apply and prune make the cluster hold the manifest's objects, and none of the release's others.
	apply(context.Context) error
	prune(context.Context) error
	awaitReady(context.Context) error
	recordDeployed(context.Context) error
}

// deploySteps is an install or an upgrade.
func deploySteps(a *attempt, x executor) []step {
	return slices.Concat(renderSteps(a, x), []step{{"ownership", x.claimObjects}}, writeSteps(a.op.action, x))
}

// renderSteps makes a new revision from the chart and values.
func renderSteps(a *attempt, x executor) []step {
	return []step{
		{"namespace", a.checkNamespace},
		{"previous objects", a.op.readPrevious},
		{"values", a.resolveValues},
		{"crds/", x.applyCRDsFolders},
		{"interrupted hooks", x.awaitInterruptedHooks},
		{"render", a.render},
	}
}

// rollbackSteps makes a new revision from an earlier one. Nothing is rendered.
func rollbackSteps(a *attempt, x executor, to storage.Revision) []step {
	return append([]step{
		{"previous objects", a.op.readPrevious},
		{"earlier revision", func(ctx context.Context) error { return a.copyRevision(ctx, to) }},
		{"interrupted hooks", x.awaitInterruptedHooks},
	}, writeSteps(model.Rollback, x)...)
}

// writeSteps brings a new revision into the cluster.
func writeSteps(action model.Action, x executor) []step {
	events := hookEvents(action)
	return []step{
		{"pending record", x.recordPending},
		hookStep(events[0], x.runHooks),
		{applyStep, x.apply},
		{"prune", x.prune},
		{"wait", x.awaitReady},
		hookStep(events[1], x.runHooks),
		{"deployed record", x.recordDeployed},
	}
}

// uninstallSteps removes a release.
func uninstallSteps(u *uninstall) []step {
	return []step{
		{"previous objects", u.readRelease},
		{"interrupted hooks", u.awaitInterruptedHooks},
		hookStep(hooks.PreDelete, u.runPreDeleteHooks),
		{"uninstalling record", u.recordDeleting},
		{"delete", u.deleteObjects},
		hookStep(hooks.PostDelete, u.runPostDeleteHooks),
		{"records", u.deleteRecords},
	}
}

func hookStep(event hooks.Event, run func(context.Context, hooks.Event) error) step {
	return step{string(event) + " hooks", func(ctx context.Context) error { return run(ctx, event) }}
}

// runSteps runs steps until one fails, and returns its name and its error.
func runSteps(ctx context.Context, logger log.Logger, steps []step) (failed string, err error) {
	// A panic becomes the step's failure. It would otherwise leave the revision pending, and
	// the attempt would be repeated without end as an interrupted one.
	defer func() {
		if cause := recover(); cause != nil {
			_ = level.Error(logger).Log("msg", "panic", "step", failed, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	for _, each := range steps {
		failed = each.name
		if err := each.run(ctx); err != nil {
			return failed, err
		}
	}
	return "", nil
}
