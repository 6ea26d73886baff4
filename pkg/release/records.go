package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/diff"
	"github.com/helmoperator/helm-operator/internal/model"
)

// recordWords is what Helm's records say of one action. Tools, and the adoption of a release,
// read these descriptions, so they are Helm's to the letter.
type recordWords struct {
	pendingStatus storage.Status
	// pending and deployed are descriptions. An empty one leaves the description as it is.
	pending, deployed string
	// subject begins the description of a failure.
	subject string
}

const (
	installDescription      = "Install complete"
	uninstallingDescription = "Deletion in progress (or silently failed)"
	uninstalledDescription  = "Uninstallation complete"
)

var recordWordsOf = map[model.Action]recordWords{
	model.Install:  {storage.PendingInstall, "Initial install underway", installDescription, "Release"},
	model.Upgrade:  {storage.PendingUpgrade, "Preparing upgrade", "Upgrade complete", "Upgrade"},
	model.Rollback: {storage.PendingRollback, "", "", "Rollback"},
}

// recordPending is the last step at which the action can be stopped with nothing stored.
func (x *liveExecutor) recordPending(ctx context.Context) error {
	a, op := x.attempt, x.attempt.op
	if err := x.completeLabels(ctx); err != nil {
		return err
	}
	if err := x.checkUnapproved(ctx); err != nil {
		return err
	}
	// From here the attempt may wait for minutes, with no memory reserved for its chart.
	a.resolved = nil
	a.release.DropSubcharts()
	draft, err := op.store.Draft(a.release, a.customLabels, x.labels)
	if err != nil {
		return err
	}
	if err := x.writer.binder.Bind(ctx, op.hookCRDs(ctx, a.release.Hooks)); err != nil {
		return err
	}
	x.logDiff(ctx)
	if err := a.run.starting(ctx, op.action); err != nil {
		return err
	}
	if op.action == model.Install && op.def.CreateNamespace {
		if err := x.writer.createNamespace(ctx, a.objects); err != nil {
			return err
		}
	}
	if err := op.store.Create(ctx, draft); err != nil {
		return err
	}
	x.recorded, x.deleter = true, a.newDeleter()
	return nil
}

// completeLabels adds what only the manifest and the live objects tell.
func (x *liveExecutor) completeLabels(ctx context.Context) (err error) {
	a := x.attempt
	if err := x.noteUncheckedObjects(ctx); err != nil {
		return err
	}
	x.labels.Leftovers = leftoversBeside(&a.op.rules.Previous, a.objects)
	x.labels.Redundant = redundantAttempts(a.objects, a.op.earlier)
	x.labels.NewObjects = x.pendingNewObjects().Encode()
	switch {
	case a.op.action == model.Rollback:
	case x.inherits && len(a.op.store.History.Current()) == 0:
		// Its records are gone, but a release is running here that someone else made.
		x.labels.Takeover = storage.TakeoverPending
	default:
		x.labels.Takeover, err = a.run.takeoverOfNext(ctx)
	}
	if err == nil && a.op.action == model.Upgrade {
		x.labels.Trigger, err = a.trigger(ctx, x.labels)
	}
	return err
}

// logDiff logs how an upgrade changes the manifest, if that was asked for.
func (x *liveExecutor) logDiff(ctx context.Context) {
	op, next := x.attempt.op, x.attempt.release
	if !op.manager.options.LogDiffs || op.action != model.Upgrade {
		return
	}
	if previous, err := op.latestRecord(ctx); err == nil {
		_ = level.Info(op.logger).Log("msg", "manifest changes", "revision", next.Version, "diff", diff.Manifests(ctx, previous.Release.Manifest, next.Manifest))
	}
}

// recordDeployed supersedes the revisions that were deployed until now, and then marks the
// new one. The release is in service either way, so a failure of the first does not stop the second.
func (x *liveExecutor) recordDeployed(ctx context.Context) error {
	op, release := x.attempt.op, x.attempt.release
	x.completed = true
	var failure error
	for _, old := range op.store.History {
		if old.Status == storage.Deployed {
			failure = cmp.Or(failure, op.store.SetStatus(ctx, old.Version, storage.Superseded, "", nil))
		}
	}
	labels := x.labels
	labels.RecordUID, labels.NewObjects = op.store.History.Latest().UID, storage.NoNewObjects
	if op.dependsOnTests(labels) {
		labels.NewObjects = x.finalNewObjects()
	}
	if op.action != model.Rollback {
		labels.Takeover = ""
		if op.manager.options.ProtectData && !x.unapproved {
			labels.Approvals++
		}
	}
	release.Info.Status, release.Info.Description = storage.Deployed, cmp.Or(recordWordsOf[op.action].deployed, release.Info.Description)
	return cmp.Or(failure, op.store.Update(ctx, release, &labels))
}

// recordFailed marks the new revision as failed, and says in its labels whether that counts.
func (x *liveExecutor) recordFailed(ctx context.Context, step string, failure error) error {
	op, release, secrets := x.attempt.op, x.attempt.release, redact.From(ctx)
	labels := failedLabels(x.labels, failure, isInterruption(ctx, failure), secrets.Message(failure.Error()))
	labels.NewObjects = x.finalNewObjects()
	release.Info.Status = storage.Failed
	release.Info.Description = secrets.Message(fmt.Sprintf("%s %q failed: %s: %v", recordWordsOf[op.action].subject, release.Name, step, failure))
	return op.store.Update(ctx, release, &labels)
}

// failedLabels returns the labels of an attempt that has failed. cause is the failure as it may be shown.
func failedLabels(labels storage.Labels, failure error, interrupted bool, cause string) storage.Labels {
	switch {
	case interrupted:
		labels = labels.WithInterruption(cause)
		labels.Superseded = errors.Is(failure, worker.ErrSuperseded)
	case labels.Restores != 0:
		labels.RollbackCause, labels.Failures, labels.Interruptions = cause, labels.Failures+1, 0
	case labels.Action == model.Rollback:
		// The failure that it was to undo has been counted already.
		labels.RollbackCause = cause
	default:
		labels = labels.WithFailure(labels.Action, cause)
		if isConflict(failure) {
			labels.Outcome = storage.Conflict
		}
	}
	return labels
}
