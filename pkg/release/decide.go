package release

import (
	"slices"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/backoff"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// longestInterruptedPause caps the back-off after interruptions, which is no sign of a bad chart.
const longestInterruptedPause = time.Minute

// observed is all that a decision may know about the release.
type observed struct {
	history storage.History
	now     time.Time
	// removed is a failed first revision that was uninstalled, or nil.
	removed *storage.Revision
	// mayCleanUp is set if this sync made the release from nothing, so that an
	// uninstall can take no older data with it.
	mayCleanUp bool
	// mismatch is set once the latest revision is known not to be what is wanted: it
	// is foreign and differs, or its record was copied from another namespace.
	mismatch bool
	// mayBeWanted is set if another controller rendered the latest revision from the wanted chart
	// and values, and its labels were written while something else was wanted.
	mayBeWanted bool
}

// goal is all that a decision may know about what is wanted.
type goal struct {
	owner  storage.Owner
	digest string
	// attemptKey is the same for all attempts that share one budget of retries.
	attemptKey string
	// force identifies an open request for one more install or upgrade. It is empty if there is none.
	force string
	def   *model.Def
	// backoff is the pause after the first failure.
	backoff time.Duration
	// restores is the revision that is wanted in place of a chart and values, or zero.
	restores int
}

// task is what to do next. Its value is what the log calls it.
type task string

const (
	doInstall        task = "install"
	doUpgrade        task = "upgrade"
	doCompare        task = "compare, and adopt if equal"
	doTest           task = "test"
	doRollback       task = "roll back"
	doManualRollback task = "roll back on request"
	doCleanUp        task = "uninstall"
	doMarkFailed     task = "mark as failed"
	doTidy           task = "tidy the history"
	doForgetAttempts task = "forget the attempts that were rolled back"
	doCheckObjects   task = "check that the objects exist"
	doWait           task = "wait"
	doGiveUp         task = "give up"
	doNothing        task = "nothing"
)

// decision is a task, and the state that calls for it.
type decision struct {
	do  task
	why string
	// until is when a wait ends.
	until time.Time
}

// decide picks the next task for a release. It does no I/O, so each row of the
// lifecycle table in the docs is a row of its test.
func decide(have observed, want goal) decision {
	latest := have.history.Latest()
	switch {
	case want.restores != 0:
		return decideManualRollback(have, want)
	case !have.history.IsInstalled():
		return decideAbsent(have, want)
	case !latest.Succeeded() && latest.Status != storage.Failed:
		return decideUnfinished(have, want)
	case latest.Status == storage.Superseded:
		return decision{do: doUpgrade, why: "the latest record is missing"}
	case want.isForced(have.history):
		return decision{do: doUpgrade, why: "an upgrade was forced"}
	case latest.Status == storage.Failed:
		return decideFailed(have, want)
	case !want.made(latest) && !have.mismatch:
		return decision{do: doCompare, why: "someone else deployed the latest revision"}
	case !want.made(latest):
		return decision{do: doUpgrade, why: "someone else deployed something different"}
	case have.mayBeWanted && !have.mismatch:
		return decision{do: doCompare, why: "the spec has come back to what someone else deployed"}
	case have.mismatch && !have.mayBeWanted:
		return decision{do: doUpgrade, why: "the latest record was copied from another namespace"}
	case latest.Action == model.Rollback && latest.AttemptKey == want.attemptKey && (want.def.Remediation == nil || latest.Digest != want.digest):
		return retryAfterRollback(have, want)
	case latest.Digest != want.digest:
		return decision{do: doUpgrade, why: "the chart or values changed"}
	case latest.Action == model.Rollback && latest.AttemptKey != "":
		return decision{do: doForgetAttempts, why: "the change that was rolled back has been withdrawn"}
	}
	return decideDeployed(have, want)
}

func decideAbsent(have observed, want goal) decision {
	if removed := have.removed; removed != nil && removed.AttemptKey == want.attemptKey {
		if want.def.Remediation != nil {
			return retryAfterUninstall(have, want)
		}
		// Nothing is running that a retry could disturb, so these never run out.
		retry := decision{do: doInstall, why: "the first install failed"}
		return after(have, removed.WrittenAt, backoff.Pause(want.backoff, removed.Failures), retry)
	}
	return decision{do: doInstall, why: "there is no release"}
}

// decideUnfinished covers the pending states, uninstalling and unknown.
func decideUnfinished(have observed, want goal) decision {
	latest := have.history.Latest()
	// An attempt for an earlier owner counts too: the operator stopped it when that owner's claim ended.
	ours := latest.Action != "" && (latest.Status.IsPending() || latest.Outcome.IsUninstall())
	if ours {
		return decision{do: doMarkFailed, why: "an earlier attempt did not finish"}
	}
	return after(have, latest.WrittenAt, want.def.Upgrade.Timeout, decision{do: doMarkFailed, why: "someone else's operation has not finished"})
}

func decideFailed(have observed, want goal) decision {
	latest, again := have.history.Latest(), doUpgrade
	if repeatsInstall(have.history, want) {
		again = doInstall
	}
	switch {
	case !want.made(latest):
		return decision{do: again, why: "another attempt failed"}
	case latest.AttemptKey != want.attemptKey:
		return tidyFirst(have, want, decision{do: again, why: "another attempt failed"})
	case latest.Outcome == storage.Interrupted:
		if _, possible := rollbackTarget(have.history, want); latest.Action == model.Rollback && possible {
			again = doRollback
		}
		delay := min(backoff.Pause(want.backoff, latest.Interruptions-1), longestInterruptedPause)
		return tidyFirst(have, want, after(have, latest.WrittenAt, delay, decision{do: again, why: "the attempt was interrupted"}))
	case latest.Action == model.Rollback:
		return retryAfterRollback(have, want)
	}
	return remedy(have, want, decision{do: again, why: "the attempt failed"})
}

// repeatsInstall reports whether a failed attempt is to be repeated as an install.
// That is so if the release has never been deployed. An upgrade would then skip the chart's
// install hooks for good, and an install over existing objects deletes no more than it.
func repeatsInstall(h storage.History, want goal) bool {
	latest := h.Latest()
	if want.def.Remediation != nil && (latest.Outcome != storage.Interrupted || want.isForced(h)) {
		// A Remediation says itself when an install is repeated: after an uninstall.
		return false
	}
	return want.made(latest) && latest.Action == model.Install && !slices.ContainsFunc(h.Current(), storage.Revision.Succeeded)
}

// decideDeployed covers a deployed revision with the wanted digest.
func decideDeployed(have observed, want goal) decision {
	latest, tests := have.history.Latest(), want.def.Test
	switch {
	case !tests.Enable:
	case latest.Test == storage.TestDue || latest.Test == storage.TestNotAsked:
		return decision{do: doTest, why: "the tests have not run"}
	case latest.Test.HasFailed() && !want.countsTests(latest):
	case latest.Test == storage.TestFailed && latest.AttemptKey != want.attemptKey && want.def.Remediation != nil:
		return decision{do: doUpgrade, why: "the tests failed under an earlier spec"}
	case latest.Test.HasFailed() && latest.AttemptKey != want.attemptKey:
		return decision{do: doTest, why: "the tests failed under an earlier spec"}
	case latest.Test.HasFailed():
		return remedy(have, want, decision{do: doTest, why: "the tests failed"})
	}
	return tidyFirst(have, want, decision{do: doNothing, why: "the release is up to date"})
}

// remedy answers a failure of the latest revision: undo it if that is safe and
// wanted, or else retry.
func remedy(have observed, want goal, retry decision) decision {
	if want.def.Remediation != nil {
		return remediate(have, want, retry)
	}
	latest := have.history.Latest()
	_, canRollBack := rollbackTarget(have.history, want)
	switch {
	case have.mayCleanUp:
		return decision{do: doCleanUp, why: "the first install failed"}
	case canRollBack && !latest.Test.HasFailedInService():
		return decision{do: doRollback, why: retry.why}
	case exceeds(latest.Failures, want.def.Retry.InPlace):
		return tidyFirst(have, want, decision{do: doGiveUp, why: "no retries are left"})
	}
	return tidyFirst(have, want, after(have, latest.WrittenAt, backoff.Pause(want.backoff, latest.Failures), retry))
}

func retryAfterRollback(have observed, want goal) decision {
	if want.def.Remediation != nil {
		return retryWithinBudget(have, want, have.history.Latest(), decision{do: doUpgrade, why: "the attempt was rolled back"})
	}
	latest, limit := have.history.Latest(), want.def.Retry.AfterRollback
	switch {
	case limit == 0:
		return tidyFirst(have, want, decision{do: doGiveUp, why: "spec.rollback.retry is off"})
	case exceeds(latest.Failures, limit):
		return tidyFirst(have, want, decision{do: doGiveUp, why: "no retries are left"})
	}
	retry := decision{do: doUpgrade, why: "the attempt was rolled back"}
	return tidyFirst(have, want, after(have, latest.WrittenAt, backoff.Pause(want.backoff, latest.Failures), retry))
}

func exceeds(failures, retries int) bool { return retries != model.Unlimited && failures > retries }

// tidyFirst has the history put in order, if it needs that, before the next task.
func tidyFirst(have observed, want goal, next decision) decision {
	if len(surplus(have.history, want)) > 0 || len(stillDeployed(have.history)) > 0 {
		return decision{do: doTidy, why: "there are too many revisions, or two deployed ones"}
	}
	return next
}

// after holds a task back until a pause has passed.
func after(have observed, since time.Time, pause time.Duration, next decision) decision {
	if until := since.Add(pause); pause > 0 && have.now.Before(until) {
		return decision{do: doWait, why: next.why, until: until}
	}
	return next
}

// made reports whether the operator made or adopted the revision for this owner.
func (g goal) made(r storage.Revision) bool { return r.IsMadeBy(g.owner) }

// isForced reports whether a request for one more install or upgrade has yet to be answered.
func (g goal) isForced(h storage.History) bool { return g.force != "" && h.Latest().Forced != g.force }

// countsTests reports whether a failed test makes a failure of an attempt.
func (g goal) countsTests(attempt storage.Revision) bool {
	if g.def.Remediation == nil {
		return g.def.Test.Counts()
	}
	return g.def.Test.Enable && !g.def.Remediation.Of(attempt.Attempted).IgnoreTestFailures
}

// lastGood is the newest revision that was deployed and that no test speaks
// against, leaving out the latest.
func lastGood(h storage.History, want goal) (storage.Revision, bool) {
	earlier := h.Current().Without(h.Latest().Version)
	for _, r := range slices.Backward(earlier) {
		// Only its snapshot tells how the tests of another controller's revision went.
		snapshot, _ := snapshotOf(want.def, r.Version)
		untrusted := r.Test.HasYetToPass() || (r.Action == "" && snapshot.HasFailedTest())
		if r.Succeeded() && (!untrusted || !want.countsTests(h.Latest())) {
			return r, true
		}
	}
	return storage.Revision{}, false
}

func rollbackTarget(h storage.History, want goal) (storage.Revision, bool) {
	target, found := lastGood(h, want)
	if want.def.Remediation != nil {
		return target, found && undoOf(h.Latest(), want) == model.Rollback
	}
	return target, found && want.def.Rollback.Enable
}
