package release

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// uninstall is one removal of a release. Its methods are the steps of uninstallSteps.
type uninstall struct {
	op        *operation
	purpose   objects.Purpose
	withHooks bool
	// before is the latest revision as the uninstall found it.
	before storage.Revision

	// release is the content of that revision's record, and stated the objects of its manifest.
	release *storage.Release
	stated  []*manifest.Object
	hooks   hookCluster
	// waitFailure is that of the wait for the objects to go, and hookFailure that of a
	// post-delete hook. As under Helm, neither keeps the uninstall from ending.
	waitFailure, hookFailure error
}

// uninstall removes the release. If it fails and has set isUninstalled, only the wait or a
// post-delete hook has failed.
func (t *target) uninstall(ctx context.Context, purpose objects.Purpose, withHooks bool) error {
	op := t.newOperation(model.Uninstall)
	u := &uninstall{op: op, purpose: purpose, withHooks: withHooks && !op.options.DisableHooks, before: t.store.History.Latest()}
	u.hooks = hookCluster{op: op, writer: op.newWriter(), resumed: u.before.Outcome.IsUninstall()}
	defer u.hooks.writer.close()
	steps := uninstallSteps(u)
	if !t.store.History.IsInstalled() {
		// `helm uninstall --keep-history` has left nothing but the records.
		steps = steps[len(steps)-1:]
	}
	started := t.now()
	_, err := runSteps(ctx, t.logger, steps)
	t.isUninstalled = err == nil
	err = cmp.Or(u.hookFailure, err, u.waitFailure)
	if u.hooks.deleter != nil {
		u.hooks.deleter.warnOfKept(ctx)
	}
	op.warnOfUnknownFields(ctx)
	t.observer.Finished(model.Uninstall, t.now().Sub(started), err)
	return err
}

func (u *uninstall) readRelease(ctx context.Context) error {
	op := u.op
	if err := op.readPrevious(ctx); err != nil {
		return err
	}
	stored, err := op.latestRecord(ctx)
	if err != nil {
		return err
	}
	u.release = stored.Release.Copy()
	u.release.Info.Status, u.release.Info.Description, u.release.Info.Deleted = storage.Uninstalling, uninstallingDescription, hooks.Time{Time: op.now()}
	u.stated, err = op.read(ctx, u.release.Manifest, manifest.AlreadyApplied)
	u.hooks.deleter = op.newDeleter(u.purpose, u.stated, nil)
	return err
}

func (u *uninstall) awaitInterruptedHooks(ctx context.Context) error {
	if !u.hooks.resumed {
		return nil
	}
	return u.op.awaitRunningHooks(ctx)
}

// runPreDeleteHooks does not run them again in a resumed uninstall that had got past them.
// What they need may be gone by now.
func (u *uninstall) runPreDeleteHooks(ctx context.Context, event hooks.Event) error {
	if !u.withHooks || u.before.Outcome == storage.Deleting {
		return nil
	}
	return u.hooks.run(ctx, u.release.Hooks, event, func(ctx context.Context) error { return u.record(ctx, storage.Removing) })
}

func (u *uninstall) recordDeleting(ctx context.Context) error {
	if u.before.Status == storage.Uninstalling && u.before.Outcome == storage.Deleting {
		return nil
	}
	return u.record(ctx, storage.Deleting)
}

// record also names the HelmRelease as the owner. Until now only the objects may have told
// that, and they are about to go.
func (u *uninstall) record(ctx context.Context, outcome storage.Outcome) error {
	labels := u.before.Labels
	labels.Owner, labels.Action, labels.Outcome = storage.OwnerFor(u.op.def.Ref), cmp.Or(labels.Action, model.Adopt), outcome
	return u.op.store.Update(ctx, u.release, &labels)
}

// deleteObjects tries all objects, and returns the first failure. Helm deletes only those of
// the latest manifest. This also deletes what failed attempts dropped from it and never pruned.
func (u *uninstall) deleteObjects(ctx context.Context) error {
	var all strings.Builder
	all.WriteString(u.release.Manifest)
	for _, o := range u.op.rules.Previous.DroppedBy(u.stated) {
		fmt.Fprintf(&all, "\n---\n# Source: an earlier revision\n%s\n", manifest.EncodeJSON(o.Object))
	}
	ordered, err := storage.ToUninstall(all.String())
	if err != nil {
		return err
	}
	doomed, err := u.op.read(ctx, ordered, manifest.AlreadyApplied)
	deleter := u.hooks.deleter
	deletedByHooks := len(deleter.gone)
	for _, o := range doomed {
		err = cmp.Or(err, deleter.deleteOwned(ctx, o))
	}
	if err != nil || !u.op.options.Wait {
		return err
	}
	return u.awaitGone(ctx, deleter.gone[deletedByHooks:])
}

// awaitGone fails only if the wait is interrupted. It leaves out the namespaces of the
// HelmRelease and of the records: the one cannot go before this uninstall has ended, and the other must not.
func (u *uninstall) awaitGone(ctx context.Context, deleted []*manifest.Object) error {
	op := u.op
	awaited := manifest.Filter(deleted, func(o *manifest.Object) bool {
		return !o.Is(manifest.Namespace) || (o.GetName() != op.def.Ref.Namespace && o.GetName() != op.store.ID.Namespace)
	})
	err := op.waiter().AllGone(ctx, awaited, op.timeout)
	if err != nil && isInterruption(ctx, err) {
		return err
	}
	u.waitFailure = err
	return nil
}

// runPostDeleteHooks lets the uninstall go on after a hook that fails, as Helm does. After one
// that was interrupted it does not: without the records the hook could never be run again.
func (u *uninstall) runPostDeleteHooks(ctx context.Context, event hooks.Event) error {
	if !u.withHooks {
		return nil
	}
	u.hookFailure = u.hooks.run(ctx, u.release.Hooks, event, func(ctx context.Context) error { return u.record(ctx, storage.Deleting) })
	if u.hookFailure != nil && (isInterruption(ctx, u.hookFailure) || u.op.store.HasLostTrack()) {
		return u.hookFailure
	}
	return nil
}

// deleteRecords deletes the latest record last, since it says how far the uninstall has come.
func (u *uninstall) deleteRecords(ctx context.Context) error {
	if u.op.def.Uninstall.KeepHistory {
		return u.recordUninstalled(ctx)
	}
	for _, revision := range u.op.store.History {
		if err := u.op.store.Delete(ctx, revision); err != nil {
			return err
		}
	}
	return nil
}

// recordUninstalled leaves the records as `helm uninstall --keep-history` does.
func (u *uninstall) recordUninstalled(ctx context.Context) error {
	store := u.op.store
	if !store.History.IsInstalled() {
		return nil
	}
	for _, old := range store.History {
		if old.Status != storage.Deployed {
			continue
		}
		if err := store.SetStatus(ctx, old.Version, storage.Superseded, "", nil); err != nil {
			return err
		}
	}
	// The next install starts afresh, and has the plan id that it would have with no records.
	labels := store.History.Latest().Labels
	labels.Outcome, labels.Leftovers, labels.Approvals = "", "", 0
	u.release.Info.Status, u.release.Info.Description = storage.Uninstalled, uninstalledDescription
	return store.Update(ctx, u.release, &labels)
}
