package release

import (
	"cmp"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
)

// Result is how something turned out.
type Result int

// The results.
const (
	NotRun Result = iota
	Passed
	Failed
)

// State is where a release stands against what is desired. It comes from
// Helm's records, so a restart does not change it.
type State struct {
	// Revision and Status are those of Helm's latest record, if there is one.
	Revision int
	Status   string
	// Owned is set if the release exists and belongs to the HelmRelease.
	Owned bool

	// Deploy, Tests and Rollback tell of the latest attempt at what is desired.
	Deploy, Tests, Rollback Result
	// Cause is why Deploy or Tests failed, and RollbackCause why Rollback did.
	Cause, RollbackCause string
	// Conflict is set if the cause is an object that another release has.
	Conflict bool
	// Rollbacks counts those of the present chart, values and spec.
	Rollbacks int

	// UpToDate is set if nothing is left to do. Otherwise Why says what holds
	// the release up, and RetryAt when Sync should run again. It is zero once
	// the operator has given up.
	UpToDate bool
	Why      string
	RetryAt  time.Time
	// PruneAt is when Sync should run again to retry a refused deletion, if there is one.
	PruneAt time.Time
	// Bound lists the CRDs that Sync found or made the release's own.
	Bound []string
}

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
			state.noteFailure(have.removed.stamp)
		}
	case !want.made(latest):
	case latest.series == want.series && latest.action == Rollback:
		state.noteFailure(latest.stamp)
		state.noteRollback(latest)
	case latest.series == want.series && latest.status == helmrelease.StatusFailed:
		state.noteFailure(latest.stamp)
		state.Rollbacks = rollbacksBefore(have.history, want)
	case latest.digest == want.digest && latest.status == helmrelease.StatusDeployed:
		state.Deploy = Passed
		state.noteTests(latest, want)
		state.Rollbacks = rollbacksBefore(have.history, want)
	}
	return state
}

// causeLost stands in for the annotation, which the Helm CLI drops when it
// rewrites a record.
const causeLost = "see helm history for the cause"

func (s *State) noteFailure(from stamp) {
	s.Deploy, s.Cause, s.Conflict = Failed, cmp.Or(from.cause, causeLost), from.outcome == outcomeConflict
	if from.failed == Test {
		s.Deploy, s.Tests = Passed, Failed
	}
}

func (s *State) noteRollback(latest revision) {
	s.Rollback, s.Rollbacks = Passed, latest.failures
	if latest.status != helmrelease.StatusDeployed {
		s.Rollback, s.Rollbacks, s.RollbackCause = Failed, latest.failures-1, cmp.Or(latest.rollbackCause, causeLost)
	}
}

func (s *State) noteTests(latest revision, want goal) {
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
