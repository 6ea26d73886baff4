package release

import (
	"time"

	"github.com/helmoperator/helm-operator/internal/base/backoff"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// This file has the part of decide that a Def's Remediation replaces: what follows a failure.

// longestRetryPause caps the back-off between the retries of a Remediation.
const longestRetryPause = 15 * time.Minute

// remediate answers a failure of the latest revision. retry repeats what has failed.
func remediate(have observed, want goal, retry decision) decision {
	latest := have.history.Latest()
	if latest.Test == storage.TestFailed {
		// The same tests would only fail again, so a retry begins with a new revision.
		retry.do = doUpgrade
	}
	switch undoOf(latest, want) {
	case model.Uninstall:
		return decision{do: doCleanUp, why: retry.why}
	case model.Rollback:
		if lacksRollbackTarget(have.history, want) {
			return tidyFirst(have, want, decision{do: doGiveUp, why: "no earlier revision is fit to roll back to"})
		}
		return decision{do: doRollback, why: retry.why}
	}
	return retryWithinBudget(have, want, latest, retry)
}

// undoOf returns the action that is to undo a failed attempt, or "" if it stays in place.
func undoOf(failed storage.Revision, want goal) model.Action {
	policy := want.def.Remediation.Of(failed.Attempted)
	switch {
	case policy.RetryInterval > 0, failed.Test.HasFailedInService():
	case isSpent(failed, failed.Attempted, want) && !policy.UndoLastFailure:
	case policy.Undo == model.Uninstall && failed.Takeover == storage.TakeoverPending:
		// What an uninstall would delete was running before this HelmRelease came to it.
	default:
		return policy.Undo
	}
	return ""
}

func lacksRollbackTarget(h storage.History, want goal) bool {
	_, found := lastGood(h, want)
	return !found && undoOf(h.Latest(), want) == model.Rollback
}

// isSpent reports whether an action has used up its retries, by the counts of the last attempt.
func isSpent(last storage.Revision, action model.Action, want goal) bool {
	policy := want.def.Remediation.Of(action)
	return policy.RetryInterval == 0 && exceeds(last.FailuresOf(action), policy.Retries)
}

// retryWithinBudget has a failed attempt repeated after its pause, if a retry is left.
func retryWithinBudget(have observed, want goal, failed storage.Revision, retry decision) decision {
	if isSpent(failed, failed.Attempted, want) {
		return tidyFirst(have, want, decision{do: doGiveUp, why: "no retries are left"})
	}
	return tidyFirst(have, want, after(have, failed.WrittenAt, pauseAfter(failed, want), retry))
}

// retryAfterUninstall goes by the retries of an install, even if it was an upgrade that failed.
func retryAfterUninstall(have observed, want goal) decision {
	removed := *have.removed
	switch {
	case want.force != "" && removed.Forced != want.force:
		return decision{do: doInstall, why: "an install was forced"}
	case isSpent(removed, model.Install, want):
		return decision{do: doGiveUp, why: "no retries are left"}
	}
	return after(have, removed.WrittenAt, pauseAfter(removed, want), decision{do: doInstall, why: "the failed release was uninstalled"})
}

func pauseAfter(failed storage.Revision, want goal) time.Duration {
	if interval := want.def.Remediation.Of(failed.Attempted).RetryInterval; interval > 0 {
		return interval
	}
	return min(backoff.Pause(want.backoff, failed.Failures), longestRetryPause)
}

// attemptsOf tells how far the wanted change has used up its retries.
func attemptsOf(have observed, want goal) model.Attempts {
	last, installed := have.history.Latest(), have.history.IsInstalled()
	if !installed && have.removed != nil {
		last = *have.removed
	}
	if !want.made(last) {
		return model.Attempts{}
	}
	attempts := model.Attempts{Action: last.Attempted}
	if last.AttemptKey != want.attemptKey {
		return attempts
	}
	inService := installed && last.Status == storage.Deployed && last.Action != model.Rollback
	testsFailed := inService && last.Test.HasFailed()
	switch {
	case testsFailed && !want.countsTests(last):
		// The record has counted that failure, and the retries must not.
		last.Failures = max(last.Failures-1, 0)
	case inService && !testsFailed && want.def.Remediation.Of(last.Attempted).RetryInterval > 0:
		last.Failures = 0
	case installed && last.Action != model.Rollback && last.Outcome != storage.Interrupted && (testsFailed || last.Status == storage.Failed):
		attempts.NoRollbackTarget = lacksRollbackTarget(have.history, want)
	}
	attempts.InstallFailures, attempts.UpgradeFailures = last.FailuresOf(model.Install), last.FailuresOf(model.Upgrade)
	attempts.Uninstalled = !installed && have.removed != nil
	return attempts
}
