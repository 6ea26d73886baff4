package release

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// test runs the chart's tests, and notes their outcome on the latest revision.
func (r *run) test(ctx context.Context) error {
	latest, op := r.store.History.Latest(), r.newOperation(model.Test)
	if err := op.readPrevious(ctx); err != nil {
		return actionError(model.Test, err)
	}
	stored, err := r.latestRecord(ctx)
	if err != nil {
		return actionError(model.Test, err)
	}
	if err := r.starting(ctx, model.Test); err != nil {
		return err
	}
	tested, started := stored.Release.Copy(), r.now()
	if r.def.KeepsSnapshots {
		forgetTestRuns(tested.Hooks)
	}
	selected := slices.DeleteFunc(slices.Clone(tested.Hooks), func(hook *hooks.Hook) bool { return !r.def.Test.Runs(hook.Name) })
	cluster := hookCluster{op: op, writer: op.newWriter(), deleter: op.newDeleter(objects.Prune, nil, nil)}
	defer cluster.writer.close()
	defer cluster.deleter.warnOfKept(ctx)
	record := func(ctx context.Context) error { return r.store.Update(ctx, tested, nil) }
	_, failure := runSteps(ctx, r.logger, []step{hookStep(hooks.Test, func(ctx context.Context, event hooks.Event) error {
		return cluster.run(ctx, selected, event, record)
	})})
	// The record shows how each test went, as `helm status` expects.
	recordErr := record(ctx)
	op.warnOfUnknownFields(ctx)
	r.observer.Finished(model.Test, r.now().Sub(started), cmp.Or(failure, recordErr))
	if recordErr != nil || r.store.HasLostTrack() || (failure != nil && isInterruption(ctx, failure)) {
		return actionError(model.Test, cmp.Or(failure, recordErr))
	}
	if r.def.Test.Cleanup {
		if err := cluster.deleter.deleteTests(ctx, selected); err != nil {
			_ = level.Warn(r.logger).Log("msg", "the test objects were not deleted", "err", redact.From(ctx).Message(err.Error()))
		}
	}
	if err := r.store.SetLabels(ctx, latest.Version, r.testedLabels(ctx, latest.Labels, failure)); err != nil || failure == nil {
		return err
	}
	return r.checkCleanUp(ctx)
}

// forgetTestRuns keeps an earlier run of a test, which a rollback may have copied, from passing for one of this round.
func forgetTestRuns(all []*hooks.Hook) {
	for _, hook := range all {
		if slices.Equal(hook.Events, []hooks.Event{hooks.Test}) {
			hook.LastRun = hooks.Execution{}
		}
	}
}

func (r *run) testedLabels(ctx context.Context, labels storage.Labels, failure error) storage.Labels {
	if labels.AttemptKey != r.want.attemptKey {
		labels.AttemptKey, labels.Failures, labels.InstallFailures = r.want.attemptKey, 0, 0
	}
	if labels.Action == model.Rollback {
		// It holds what is wanted now, and no longer stands for a failure.
		labels.Action = model.Adopt
	}
	if failure == nil {
		labels.Test, labels.Failed, labels.Cause = storage.TestPassed, "", ""
		labels.NewObjects = storage.NoNewObjects
		return labels
	}
	switch {
	case labels.Test == storage.TestDue, labels.Test == storage.TestFailed && labels.Failures > 0:
		labels.Test = storage.TestFailed
	case labels.Test.HasYetToPass():
		labels.Test = storage.TestFailedAgain
	default:
		labels.Test = storage.TestFailedLate
	}
	return labels.WithFailure(model.Test, redact.From(ctx).Message(failure.Error()))
}

func (d *deleter) deleteTests(ctx context.Context, all []*hooks.Hook) error {
	var failures []error
	for _, hook := range all {
		// An object that also serves another event may be in use.
		servesAnother := func(event hooks.Event) bool { return event != hooks.Test }
		if slices.ContainsFunc(hook.Events, servesAnother) || hook.IsCRD() {
			continue
		}
		stated, err := d.op.read(ctx, hook.Manifest, manifest.AlreadyApplied)
		failures = append(failures, err)
		for _, o := range stated {
			failures = append(failures, d.deleteHook(ctx, o))
		}
	}
	return errors.Join(failures...)
}
