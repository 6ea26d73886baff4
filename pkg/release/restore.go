package release

import (
	"context"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// mayBeRestored reports whether the latest record, which says that the release is
// deployed, may have come from a backup without the objects that it describes.
func (r *run) mayBeRestored() bool {
	latest := r.store.History.Latest()
	if latest.RecordUID != "" {
		return latest.RecordUID != latest.UID
	}
	// It was adopted, or written before records named their UID. An attempt's key covers
	// the UID of the HelmRelease, so the same key means that it was deployed in this very cluster.
	return latest.Action == model.Adopt || latest.AttemptKey != r.want.attemptKey
}

// noticeCopy sets mismatch if the latest record is a copy. Its manifest may name the
// other namespace anywhere, so only a fresh render is of use.
func (r *run) noticeCopy(ctx context.Context) error {
	stored, err := r.latestRecord(ctx)
	if err != nil {
		return actionError(model.Upgrade, err)
	}
	r.mismatch = r.mismatch || r.isCopy(stored)
	return nil
}

// checkObjects makes the objects what a restored record says, and marks the record as
// checked. They come from the stored manifest, with no revision and no hooks: a fresh
// render could give restored data a new random password.
func (r *run) checkObjects(ctx context.Context) error {
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return err
	}
	latest := r.store.History.Latest()
	if err := r.restoreObjects(ctx, latest); err != nil {
		return actionError(model.Install, fmt.Errorf("revision %d is recorded as deployed, but its objects are not as it says: %w", latest.Version, err))
	}
	latest.RecordUID = latest.UID
	return r.store.SetLabels(ctx, latest.Version, latest.Labels)
}

func (r *run) restoreObjects(ctx context.Context, latest storage.Revision) error {
	if latest.RecordUID == "" {
		// That is no proof of a restore, so a release that runs is left as it is.
		if running, err := r.newOperation(repairAction).isRunning(ctx); running || err != nil {
			return err
		}
	}
	a := r.newAttempt(repairAction)
	x := a.newLiveExecutor(latest.Labels)
	defer x.writer.close()
	// Only with crds/ applied can the resources of those kinds be looked for.
	_, err := runSteps(ctx, r.logger, []step{
		{"previous objects", a.op.readPrevious},
		{"values", a.resolveValues},
		{"crds/", x.applyCRDsFolders},
		{"restore", x.writer.restoreLatest},
	})
	return err
}

// restoreLatest creates the latest manifest's missing objects. In the others it undoes what
// drift detection would report.
func (w *writer) restoreLatest(ctx context.Context) error {
	op := w.op
	wanted, err := op.restorable(ctx)
	if err != nil {
		return err
	}
	if err := w.binder.Bind(ctx, crds.Templated(wanted...)); err != nil {
		return err
	}
	applier := applier{writer: w, conflictOver: op.conflictOver}
	pairings, err := applier.pair(ctx, wanted)
	if err != nil {
		return err
	}
	rules, _ := drift.ParseRules(op.def.Drift.Ignore) // The adapter has checked them.
	var restored []*manifest.Object
	for _, each := range pairings {
		changed := true
		if each.live == nil || each.live.GetDeletionTimestamp() != nil {
			_, _, err = applier.applyOne(ctx, each, false)
		} else {
			changed, err = w.driftChecker(rules).Restore(ctx, w.withHelmsMarks(each.wanted), each.live)
		}
		if err != nil {
			return err
		}
		if changed {
			restored = append(restored, each.wanted)
		}
	}
	if len(restored) > 0 {
		op.warn(ctx, EventObjectsRestored, "the record of revision %d is new to this cluster, and these were missing or different and are now as it says: %s",
			op.store.History.Latest().Version, manifest.Names(restored))
	}
	return nil
}

// restorable returns the objects of the latest manifest. It passes over Jobs, which may have
// been cleared away after their one run, and over the objects of APIs that the cluster has dropped.
func (op *operation) restorable(ctx context.Context) ([]*manifest.Object, error) {
	stored, err := op.latestRecord(ctx)
	if err != nil {
		return nil, err
	}
	stated, err := op.locator.Locate(ctx, stored.Release.Manifest, manifest.CRDsFolder)
	return manifest.Filter(stated, func(o *manifest.Object) bool {
		return !o.Is(manifest.Job) && o.GetName() != "" && o.CheckServed() == nil
	}), err
}

// isRunning reports whether any object of the latest manifest exists. One outside all
// namespaces counts only if there are no others, since it may have outlived the rest.
func (op *operation) isRunning(ctx context.Context) (bool, error) {
	stated, err := op.restorable(ctx)
	if err != nil {
		return false, err
	}
	if namespaced := manifest.Filter(stated, func(o *manifest.Object) bool { return o.GetNamespace() != "" }); len(namespaced) > 0 {
		stated = namespaced
	}
	for _, o := range stated {
		if live, err := op.objects.Get(ctx, o); live != nil || err != nil {
			return live != nil, err
		}
	}
	return false, nil
}
