package release

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/helmoperator/helm-operator/internal/base/backoff"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// This file is for a Def with RollbackTo. Its goal is one of Helm's records, so no chart and no
// values are needed, and no gate is asked.

// manualRollbackRetries is how often a rollback that a person has asked for is tried again.
const manualRollbackRetries = 3

// RollBack is Sync for a Def with RollbackTo. In the state, Rollback is Passed once the release is
// at that revision. It is Failed if an attempt has failed, or if none can be made.
func (m *Manager) RollBack(ctx context.Context, def *model.Def, observer ActionObserver) (model.ReleaseState, error) {
	history, err := m.index.Observe(ctx, def.Release)
	if err != nil {
		return model.ReleaseState{}, err
	}
	// Unlike that of an upgrade, this key leaves out the generation: git goes on editing the spec.
	key := storage.Hash(fmt.Appendf(nil, "rollback %d %s %s", def.RollbackTo, def.UID, def.ResetAt))
	r := &run{
		target: m.newTarget(def, def.Release, history, observer), request: Request{Def: def, ChartName: def.InstalledChart},
		// No revision has that digest, since it stands for a chart and values that were never read.
		want: goal{owner: storage.OwnerFor(def.Ref), digest: key, attemptKey: key, def: def, backoff: m.options.RetryBackoff, restores: def.RollbackTo},
	}
	obstacle, err := r.whyNoRollback(ctx)
	if err != nil {
		return model.ReleaseState{}, err
	}
	if obstacle != "" {
		state := describe(r.observed(), r.want)
		state.Rollback, state.RollbackCause, state.Why = model.Failed, obstacle, "it is not tried"
		return state, nil
	}
	state, _, err := r.syncWithSnapshots(ctx)
	if err == nil && state.Rollback == model.Passed && state.Restored == "" {
		state.Restored, err = r.restoredVersion(ctx)
	}
	return state, err
}

// restoredVersion returns the chart's version in the latest record. It reads that only if the status may not have it yet.
func (r *run) restoredVersion(ctx context.Context) (string, error) {
	if !r.store.HasChanged() && r.def.Reported.Ready.Reason == model.ReasonManualRollback {
		return r.def.Reported.Revision, nil
	}
	stored, err := r.latestRecord(ctx)
	if err != nil {
		return "", err
	}
	return stored.Release.Chart.Metadata.Version, nil
}

// whyNoRollback makes no request once the release is at the revision.
func (r *run) whyNoRollback(ctx context.Context) (string, error) {
	history := r.store.History
	if r.def.IsMoving() {
		return fmt.Sprintf("release %s is installed, and the spec names another release or namespace", r.def.Installed), nil
	}
	if !history.IsInstalled() {
		return fmt.Sprintf("there is no release %s", r.store.ID), nil
	}
	owner, err := r.owner(ctx)
	switch {
	case err != nil:
		return "", err
	case owner != r.want.owner:
		return fmt.Sprintf("this HelmRelease neither made nor adopted release %s", r.store.ID), nil
	case isRestored(history.Latest(), r.want):
		return "", nil
	}
	if why := WhyNotRestorable(history, r.want.restores); why != "" || r.def.InstalledChart == "" {
		return why, nil
	}
	stored, err := r.store.Load(ctx, r.want.restores)
	if err != nil || stored.Unreadable || stored.Release.Chart.Name() == r.def.InstalledChart {
		return "", err
	}
	// The status would then name that chart, and following the spec again would begin with an uninstall.
	return fmt.Sprintf("revision %d is of another chart, %s", r.want.restores, stored.Release.Chart.Name()), nil
}

// WhyNotRestorable says why a release cannot be rolled back to a revision, or returns "".
func WhyNotRestorable(history storage.History, version int) string {
	var good []string
	for _, each := range history.Current() {
		if each.Succeeded() {
			good = append(good, strconv.Itoa(each.Version))
		}
	}
	choice := "deployed revisions: " + cmp.Or(strings.Join(good, ", "), "none")
	switch revision, found := history.Current().Find(version); {
	case !found:
		return fmt.Sprintf("Helm has no record of revision %d (%s)", version, choice)
	case !revision.Succeeded():
		return fmt.Sprintf("revision %d is %s, and was never in service (%s)", version, revision.Status, choice)
	}
	return ""
}

// isRestored reports whether the latest revision is the one that was asked for, or a rollback to it.
// A record that has come from a backup says nothing of the objects, so it does not count.
func isRestored(latest storage.Revision, want goal) bool {
	fromBackup := latest.RecordUID != "" && latest.RecordUID != latest.UID
	return latest.Status == storage.Deployed && !fromBackup && (latest.Version == want.restores || answers(latest, want))
}

// answers reports whether a revision is an attempt at the rollback that is asked for.
func answers(revision storage.Revision, want goal) bool {
	return want.made(revision) && revision.Restores == want.restores
}

// decideManualRollback is decide for a goal that restores a revision.
func decideManualRollback(have observed, want goal) decision {
	latest, again := have.history.Latest(), decision{do: doManualRollback, why: "the rollback failed"}
	switch {
	case !latest.Succeeded() && latest.Status != storage.Failed:
		return decideUnfinished(have, want)
	case isRestored(latest, want):
		return tidyFirst(have, want, decision{do: doNothing, why: "the revision is restored"})
	case latest.Status != storage.Failed || latest.AttemptKey != want.attemptKey:
		return decision{do: doManualRollback, why: "a rollback was asked for"}
	case latest.Outcome == storage.Interrupted:
		again.why = "the rollback was interrupted"
		return tidyFirst(have, want, after(have, latest.WrittenAt, min(backoff.Pause(want.backoff, latest.Interruptions-1), longestInterruptedPause), again))
	case exceeds(latest.Failures, manualRollbackRetries):
		return tidyFirst(have, want, decision{do: doGiveUp, why: "no retries are left"})
	}
	return tidyFirst(have, want, after(have, latest.WrittenAt, backoff.Pause(want.backoff, latest.Failures), again))
}

func (r *run) manualRollback(ctx context.Context) error {
	restored, _ := r.store.History.Find(r.want.restores)
	labels := manualRollbackLabels(r.store.History.Latest(), restored, r.want)
	takeover, err := r.takeoverOfNext(ctx)
	if err != nil {
		return actionError(model.Rollback, err)
	}
	labels.Takeover = takeover
	return r.rollBackTo(ctx, restored, labels)
}

func manualRollbackLabels(latest, restored storage.Revision, want goal) storage.Labels {
	labels := withContentOf(storage.Labels{
		Owner: want.owner, Action: model.Rollback, Restores: want.restores, AttemptKey: want.attemptKey,
		Attempted: latest.Attempted, Forced: latest.Forced, SecretPaths: joinPaths(latest.SecretPaths, restored.SecretPaths),
		// The change that is undone would otherwise come back under the approval that it had.
		Approvals: latest.Approvals + 1,
	}, restored, want)
	if latest.AttemptKey == want.attemptKey && latest.Status == storage.Failed {
		labels.Failures, labels.Interruptions = latest.Failures, latest.Interruptions
	}
	return labels
}

func noteManualRollback(s *model.ReleaseState, latest storage.Revision, want goal) {
	switch {
	case isRestored(latest, want):
		s.Rollback, s.Restored = model.Passed, latest.Commit
	case answers(latest, want) && latest.Status == storage.Failed:
		s.Rollback, s.RollbackCause = model.Failed, cmp.Or(latest.RollbackCause, causeLost)
	}
}
