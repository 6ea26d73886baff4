package release

import (
	"cmp"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// describe reads the state from what was observed.
func describe(have observed, want goal) model.ReleaseState {
	latest := have.history.Latest()
	state := model.ReleaseState{
		Revision: latest.Version, Status: string(latest.Status),
		Owned: have.history.IsInstalled() && latest.Owner == want.owner,
	}
	if want.restores != 0 {
		noteManualRollback(&state, latest, want)
		return state
	}
	if want.def.Remediation != nil {
		state.Attempts = attemptsOf(have, want)
	}
	switch {
	case !have.history.IsInstalled():
		if have.removed != nil && have.removed.AttemptKey == want.attemptKey {
			noteFailure(&state, have.removed.Labels)
		}
	case !want.made(latest):
	case latest.AttemptKey == want.attemptKey && latest.Action == model.Rollback:
		noteFailure(&state, latest.Labels)
		noteRollback(&state, latest)
	case latest.AttemptKey == want.attemptKey && latest.Status == storage.Failed:
		noteFailure(&state, latest.Labels)
		state.Rollbacks = rollbacksBefore(have.history, want)
	case latest.Digest == want.digest && latest.Status == storage.Deployed:
		state.Deploy = model.Passed
		noteTests(&state, latest, want)
		state.Rollbacks = rollbacksBefore(have.history, want)
	}
	return state
}

// causeLost stands in for the annotation, which the Helm CLI drops when it
// rewrites a record.
const causeLost = "see helm history for the cause"

func noteFailure(s *model.ReleaseState, from storage.Labels) {
	s.Deploy, s.Cause, s.Conflict = model.Failed, cmp.Or(from.Cause, causeLost), from.Outcome == storage.Conflict
	if from.Failed == model.Test {
		s.Deploy, s.Tests = model.Passed, model.Failed
	}
}

func noteRollback(s *model.ReleaseState, latest storage.Revision) {
	s.Rollback, s.Rollbacks = model.Passed, latest.Failures
	if latest.Status != storage.Deployed {
		s.Rollback, s.Rollbacks, s.RollbackCause = model.Failed, latest.Failures-1, cmp.Or(latest.RollbackCause, causeLost)
	}
}

func noteTests(s *model.ReleaseState, latest storage.Revision, want goal) {
	switch {
	case !want.def.Test.Enable:
	case latest.Test == storage.TestPassed:
		s.Tests = model.Passed
	case latest.Test.HasFailed():
		s.Tests, s.Cause = model.Failed, cmp.Or(latest.Cause, causeLost)
	}
}

// rollbacksBefore finds the count that the last rollback of the wanted change has left.
func rollbacksBefore(h storage.History, want goal) (rollbacks int) {
	for _, r := range h {
		if r.Action == model.Rollback && r.AttemptKey == want.attemptKey && r.Succeeded() {
			rollbacks = r.Failures
		}
	}
	return rollbacks
}
