package release

import (
	"cmp"

	helmrelease "helm.sh/helm/v3/pkg/release"
)

// describe reads the state from what was observed.
func describe(have observed, want goal) State {
	latest := have.history.latest()
	state := State{
		Revision: latest.version, Status: string(latest.status),
		Owned: have.history.installed() && latest.owner == want.owner,
	}
	switch {
	case !have.history.installed():
		if have.removed != nil && have.removed.series == want.series {
			noteFailure(&state, have.removed.stamp)
		}
	case !want.made(latest):
	case latest.series == want.series && latest.action == Rollback:
		noteFailure(&state, latest.stamp)
		noteRollback(&state, latest)
	case latest.series == want.series && latest.status == helmrelease.StatusFailed:
		noteFailure(&state, latest.stamp)
		state.Rollbacks = rollbacksBefore(have.history, want)
	case latest.digest == want.digest && latest.status == helmrelease.StatusDeployed:
		state.Deploy = Passed
		noteTests(&state, latest, want)
		state.Rollbacks = rollbacksBefore(have.history, want)
	}
	return state
}

// causeLost stands in for the annotation, which the Helm CLI drops when it
// rewrites a record.
const causeLost = "see helm history for the cause"

func noteFailure(s *State, from stamp) {
	s.Deploy, s.Cause, s.Conflict = Failed, cmp.Or(from.cause, causeLost), from.outcome == outcomeConflict
	if from.failed == Test {
		s.Deploy, s.Tests = Passed, Failed
	}
}

func noteRollback(s *State, latest revision) {
	s.Rollback, s.Rollbacks = Passed, latest.failures
	if latest.status != helmrelease.StatusDeployed {
		s.Rollback, s.Rollbacks, s.RollbackCause = Failed, latest.failures-1, cmp.Or(latest.rollbackCause, causeLost)
	}
}

func noteTests(s *State, latest revision, want goal) {
	switch {
	case !want.spec.Test.Enable:
	case latest.test == testPassed:
		s.Tests = Passed
	case latest.test.failed():
		s.Tests, s.Cause = Failed, cmp.Or(latest.cause, causeLost)
	}
}

// rollbacksBefore finds the count that the series' last rollback left.
func rollbacksBefore(h history, want goal) (rollbacks int) {
	for _, r := range h {
		if r.action == Rollback && r.series == want.series && r.succeeded() {
			rollbacks = r.failures
		}
	}
	return rollbacks
}
