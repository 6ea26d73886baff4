package release

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Another controller may have acted for a HelmRelease until now. It puts no labels on Helm's
// records, and keeps what it knows in the status. This file turns that into the labels which the
// operator would have written, so that the release goes on from where it is, with no revision.

// inherit labels the latest revision, in memory only, if a snapshot in the status shows that
// it was made for this HelmRelease and has not been changed since.
func (r *run) inherit(ctx context.Context) error {
	latest := r.store.History.Latest()
	snapshot, listed := snapshotOf(r.def, latest.Version)
	if !listed || r.want.made(latest) || (latest.Status != storage.Deployed && latest.Status != storage.Failed) {
		return nil
	}
	stored, err := r.latestRecord(ctx)
	if err != nil || stored.Unreadable || !stored.Release.Fits(snapshot) {
		return err
	}
	if strings.HasPrefix(stored.Release.Info.Description, storage.RollbackDescription) {
		// Older snapshots name no action, and none does once its revision has been superseded.
		snapshot.Action = model.Rollback
	}
	labels := inheritedLabels(snapshot, r.holdsWanted(snapshot), r.reportedAttempt(), r.want)
	labels.RecordUID, labels.Approvals, labels.SecretPaths = latest.UID, latest.Approvals, r.secretPaths(ctx)
	if labels.Digest != r.want.digest && r.def.HasSecretValues {
		labels.SecretPaths = allValues
	}
	latest.Labels, r.inherited = labels, true
	r.store.History = r.store.History.With(latest)
	return nil
}

// storeInherited writes the labels that inherit has worked out.
func (r *run) storeInherited(ctx context.Context) (err error) {
	latest := r.store.History.Latest()
	if latest.Digest == r.want.digest {
		latest.ShippedCRDs, err = r.shippedCRDs(ctx)
		if err != nil {
			return actionError(model.Upgrade, err)
		}
	}
	return r.store.SetLabels(ctx, latest.Version, latest.Labels)
}

// snapshotOf returns what the status says of a revision of the wanted release.
func snapshotOf(def *model.Def, version int) (model.Snapshot, bool) {
	history := def.Reported.History
	i := slices.IndexFunc(history, func(s model.Snapshot) bool { return s.Version == version })
	if i < 0 || history[i].Name != def.Release.Name || (!def.Installed.IsZero() && def.Installed.Key() != def.Release.Key()) {
		return model.Snapshot{}, false
	}
	return history[i], true
}

// holdsWanted reports whether a snapshot is of the requested chart, values and post-rendering.
func (r *run) holdsWanted(s model.Snapshot) bool {
	if s.ChartName != r.request.ChartName || s.ChartVersion != r.request.ChartVersion || r.def.Reported.Attempt.PostRenderingChanged {
		return false
	}
	if r.def.ReuseValues && s.Action != model.Rollback && r.def.Reported.Succeeded() && r.reportedAttempt() != nil {
		// The record also has the values of earlier revisions, so its digest cannot tell.
		return true
	}
	return storage.HasValuesDigest(r.request.Values, s.ValuesDigest)
}

// standInDigest labels a revision that is not what is wanted. The real digest covers the
// post-renderers, which no snapshot tells.
func standInDigest(s model.Snapshot) string {
	return storage.Hash([]byte(s.Digest + s.ValuesDigest + s.ChartVersion))
}

// mayBeWanted is for observed. A rollback to another controller's revision has no digest at all.
func (r *run) mayBeWanted() bool {
	latest := r.store.History.Latest()
	snapshot, listed := snapshotOf(r.def, latest.Version)
	if !listed || latest.AttemptKey == r.want.attemptKey || (latest.Digest != "" && latest.Digest != standInDigest(snapshot)) {
		return false
	}
	return snapshot.ChartName == r.request.ChartName && snapshot.ChartVersion == r.request.ChartVersion && storage.HasValuesDigest(r.request.Values, snapshot.ValuesDigest)
}

// reportedAttempt returns the status's last attempt if that was at the requested change, or else nil.
func (r *run) reportedAttempt() *model.Attempt {
	attempt := &r.def.Reported.Attempt
	if attempt.Generation != r.def.Generation || attempt.ChartVersion != r.request.ChartVersion || !storage.HasValuesDigest(r.request.Values, attempt.ValuesDigest) {
		return nil
	}
	return attempt
}

// inheritedLabels are those of the revision that a snapshot tells of. isWanted is set if it
// holds what is wanted, and attempt is the last attempt at that, or nil.
func inheritedLabels(s model.Snapshot, isWanted bool, attempt *model.Attempt, want goal) storage.Labels {
	labels := storage.Labels{
		Owner: want.owner, Action: model.Adopt, Attempted: want.def.Reported.Attempt.Action, Takeover: storage.TakeoverFromFlux,
		Digest: standInDigest(s),
	}
	if isWanted {
		labels.Digest = want.digest
	}
	if s.Action == model.Rollback {
		labels.Action = model.Rollback
	}
	switch {
	case s.HasFailedTest():
		labels.Test = storage.TestFailed
	case s.HasPassedTests():
		labels.Test = storage.TestPassed
	}
	// Without a count, the retries have started over. The attempt key then stays empty, which has a failure retried.
	if attempt == nil || attempt.InstallFailures+attempt.UpgradeFailures == 0 {
		return labels
	}
	labels = withCounts(labels, attempt, want)
	if labels.Test == storage.TestFailed {
		labels.Failed = model.Test
	}
	return labels
}

func withCounts(labels storage.Labels, attempt *model.Attempt, want goal) storage.Labels {
	labels.AttemptKey, labels.Attempted, labels.Failed, labels.Cause = want.attemptKey, attempt.Action, attempt.Action, attempt.Cause
	labels.Failures, labels.InstallFailures = attempt.InstallFailures+attempt.UpgradeFailures, attempt.InstallFailures
	if attempt.FailedItsTests {
		labels.Failed = model.Test
	}
	return labels
}

// removed returns the failed revision that was uninstalled, or nil. No record is left of
// it, so after a restart only a status that counts the failures can tell.
func (r *run) removed() *storage.Revision {
	remembered := r.manager.memoryOf(r.store.ID).removed
	if r.def.Remediation == nil || r.store.History.IsInstalled() || r.store.HasChanged() {
		return remembered
	}
	attempt, history := r.reportedAttempt(), r.def.Reported.History
	// The failure may still be listed if the operator stopped right after the uninstall.
	undone := len(history) > 0 && (history[0].Status != string(storage.Deployed) || history[0].HasFailedTest())
	if attempt == nil || !undone || attempt.InstallFailures+attempt.UpgradeFailures == 0 {
		return remembered
	}
	reported := &storage.Revision{Labels: withCounts(storage.Labels{Owner: r.want.owner, Action: cmp.Or(attempt.Action, model.Install)}, attempt, r.want)}
	if remembered != nil && remembered.AttemptKey == reported.AttemptKey && remembered.Failures >= reported.Failures {
		return remembered
	}
	return reported
}
