package release

import (
	"slices"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	// longestPause caps the back-off, which triples with each failure.
	longestPause = time.Hour
	// longestInterruptedPause is shorter: an outage is nobody's bad chart.
	longestInterruptedPause = time.Minute
	// failedDigestsKept is for how many different failed changes a record is kept
	// beyond maxHistory. The objects of older ones stay known as leftovers.
	failedDigestsKept = 3
)

// observed is all that a decision may know about the release.
type observed struct {
	history history
	now     time.Time
	// removed is a failed first revision that was uninstalled, or nil.
	removed *revision
	// fresh is set if this pass made the release from nothing, so that an
	// uninstall can take no older data with it.
	fresh bool
	// mismatch is set once the latest revision is known not to be what is wanted: it
	// is foreign and differs, or its record was copied from another namespace.
	mismatch bool
}

// goal is all that a decision may know about what is wanted.
type goal struct {
	owner   Owner
	digest  string
	series  string
	spec    *model.Def
	backoff time.Duration
}

// move is what to do next.
type move string

const (
	doInstall      move = "install"
	doUpgrade      move = "upgrade"
	doCompare      move = "compare, and adopt if equal"
	doTest         move = "test"
	doRollback     move = "roll back"
	doCleanUp      move = "uninstall"
	doMarkFailed   move = "mark as failed"
	doTidy         move = "tidy the history"
	doCloseSeries  move = "forget the attempts that were rolled back"
	doCheckObjects move = "check that the objects exist"
	doWait         move = "wait"
	doGiveUp       move = "give up"
	doNothing      move = "nothing"
)

// step is a move and the state that called for it.
type step struct {
	move move
	why  string
	// until is when a wait ends.
	until time.Time
}

// decide picks the next step for a release. It does no I/O, so each row of the
// lifecycle table in the docs is a row of its test.
func decide(have observed, want goal) step {
	latest := have.history.latest()
	switch {
	case !have.history.installed():
		return decideAbsent(have, want)
	case !latest.succeeded() && latest.status != helmrelease.StatusFailed:
		return decideUnfinished(have, want)
	case latest.status == helmrelease.StatusSuperseded:
		return step{move: doUpgrade, why: "the latest record is missing"}
	case latest.status == helmrelease.StatusFailed:
		return decideFailed(have, want)
	case !want.made(latest) && !have.mismatch:
		return step{move: doCompare, why: "someone else deployed the latest revision"}
	case !want.made(latest):
		return step{move: doUpgrade, why: "someone else deployed something different"}
	case have.mismatch:
		return step{move: doUpgrade, why: "the latest record was copied from another namespace"}
	case latest.action == Rollback && latest.series == want.series:
		return retryAfterRollback(have, want)
	case latest.digest != want.digest:
		return step{move: doUpgrade, why: "the chart or values changed"}
	case latest.action == Rollback && latest.series != "":
		return step{move: doCloseSeries, why: "the change that was rolled back has been withdrawn"}
	}
	return decideDeployed(have, want)
}

func decideAbsent(have observed, want goal) step {
	if removed := have.removed; removed != nil && removed.series == want.series {
		// Nothing is running that a retry could disturb, so these never run out.
		retry := step{move: doInstall, why: "the first install failed"}
		return after(have, removed.writtenAt, pause(want.backoff, removed.failures), retry)
	}
	return step{move: doInstall, why: "there is no release"}
}

// decideUnfinished covers the pending states, uninstalling and unknown.
func decideUnfinished(have observed, want goal) step {
	latest := have.history.latest()
	// A predecessor's counts too: the operator stopped that when its claim ended.
	ours := latest.action != "" && (latest.status.IsPending() || latest.outcome == outcomeRemoving || latest.outcome == outcomeDeleting)
	if ours {
		return step{move: doMarkFailed, why: "an earlier attempt did not finish"}
	}
	return after(have, latest.writtenAt, want.spec.Timeout, step{move: doMarkFailed, why: "someone else's operation has not finished"})
}

func decideFailed(have observed, want goal) step {
	latest, again := have.history.latest(), doUpgrade
	if repeatsInstall(have.history, want) {
		again = doInstall
	}
	switch {
	case !want.made(latest):
		return step{move: again, why: "another attempt failed"}
	case latest.series != want.series:
		return settle(have, want, step{move: again, why: "another attempt failed"})
	case latest.outcome == outcomeInterrupted:
		if _, possible := rollbackTarget(have.history, want); latest.action == Rollback && possible {
			again = doRollback
		}
		delay := min(pause(want.backoff, latest.interruptions-1), longestInterruptedPause)
		return settle(have, want, after(have, latest.writtenAt, delay, step{move: again, why: "the attempt was interrupted"}))
	case latest.action == Rollback:
		return retryAfterRollback(have, want)
	}
	return remedy(have, want, step{move: again, why: "the attempt failed"})
}

// repeatsInstall reports whether a failed attempt is to be repeated as an install.
// One over what is there deletes as little as an upgrade would, and an upgrade would
// skip the chart's install hooks for good.
func repeatsInstall(h history, want goal) bool {
	return want.made(h.latest()) && h.latest().action == Install && !slices.ContainsFunc(h.current(), revision.succeeded)
}

// decideDeployed covers a deployed revision with the wanted digest.
func decideDeployed(have observed, want goal) step {
	latest, tests := have.history.latest(), want.spec.Test
	switch {
	case !tests.Enable:
	case latest.test == testDue || latest.test == testNotAsked:
		return step{move: doTest, why: "the tests have not run"}
	case latest.test.failed() && tests.IgnoreFailures:
	case latest.test.failed() && latest.series != want.series:
		return step{move: doTest, why: "the tests failed under an earlier spec"}
	case latest.test.failed():
		return remedy(have, want, step{move: doTest, why: "the tests failed"})
	}
	return settle(have, want, step{move: doNothing, why: "the release is up to date"})
}

// remedy answers a failure of the latest revision: undo it if that is safe and
// wanted, or else retry.
func remedy(have observed, want goal, retry step) step {
	latest := have.history.latest()
	_, canRollBack := rollbackTarget(have.history, want)
	switch {
	case have.fresh:
		return step{move: doCleanUp, why: "the first install failed"}
	case canRollBack && latest.test != testFailedLate:
		return step{move: doRollback, why: retry.why}
	case exceeds(latest.failures, want.spec.Retry.InPlace):
		return settle(have, want, step{move: doGiveUp, why: "no retries are left"})
	}
	return settle(have, want, after(have, latest.writtenAt, pause(want.backoff, latest.failures), retry))
}

func retryAfterRollback(have observed, want goal) step {
	latest, limit := have.history.latest(), want.spec.Retry.AfterRollback
	switch {
	case limit == 0:
		return settle(have, want, step{move: doGiveUp, why: "spec.rollback.retry is off"})
	case exceeds(latest.failures, limit):
		return settle(have, want, step{move: doGiveUp, why: "no retries are left"})
	}
	retry := step{move: doUpgrade, why: "the attempt was rolled back"}
	return settle(have, want, after(have, latest.writtenAt, pause(want.backoff, latest.failures), retry))
}

// settle puts the history in order before the next step is taken.
func settle(have observed, want goal, next step) step {
	if len(surplus(have.history, want)) > 0 || len(stillDeployed(have.history)) > 0 {
		return step{move: doTidy, why: "there are too many revisions, or two deployed ones"}
	}
	return next
}

// after holds a step back until a pause has passed.
func after(have observed, since time.Time, pause time.Duration, next step) step {
	if until := since.Add(pause); pause > 0 && have.now.Before(until) {
		return step{move: doWait, why: next.why, until: until}
	}
	return next
}

// pause is the back-off after so many failures in a row.
func pause(first time.Duration, failures int) time.Duration {
	if failures < 1 {
		return 0
	}
	for ; failures > 1 && first < longestPause; failures-- {
		first *= 3
	}
	return min(first, longestPause)
}

// made reports whether the operator made or adopted the revision for this owner.
func (g goal) made(r revision) bool { return r.action != "" && r.owner == g.owner }

// lastGood is the newest revision that was deployed and that no test speaks
// against, leaving out the latest.
func lastGood(h history, want goal) (revision, bool) {
	earlier := h.current().without(h.latest().version)
	tested := want.spec.Test.Enable && !want.spec.Test.IgnoreFailures
	for _, r := range slices.Backward(earlier) {
		if r.succeeded() && (!tested || (r.test != testFailed && r.test != testDue)) {
			return r, true
		}
	}
	return revision{}, false
}

func rollbackTarget(h history, want goal) (revision, bool) {
	target, found := lastGood(h, want)
	return target, found && want.spec.Rollback.Enable
}

// surplus lists the revisions beyond maxHistory that can be spared.
func surplus(h history, want goal) []revision {
	limit := want.spec.MaxHistory
	if limit == 0 || len(h) <= limit {
		return nil
	}
	latest := h.latest()
	candidates := h.without(latest.version)
	if good, found := lastGood(h, want); found && (!latest.succeeded() || latest.test == testDue || latest.test == testFailed) {
		candidates = candidates.without(good.version)
	}
	// Until an attempt succeeds, only these tell which fields the others have set.
	seen := map[string]bool{}
	for _, r := range slices.Backward(h.current()) {
		if (!seen[r.digest] && len(seen) < failedDigestsKept) || r.succeeded() {
			candidates, seen[r.digest] = candidates.without(r.version), true
		}
		if r.succeeded() {
			break
		}
	}
	return candidates[:min(len(h)-limit, len(candidates))]
}

// stillDeployed lists the revisions that a crash kept from being superseded.
func stillDeployed(h history) []revision {
	if h.latest().status != helmrelease.StatusDeployed {
		return nil
	}
	return slices.DeleteFunc(h.without(h.latest().version), func(r revision) bool { return r.status != helmrelease.StatusDeployed })
}

func exceeds(failures, retries int) bool { return retries != model.Unlimited && failures > retries }
