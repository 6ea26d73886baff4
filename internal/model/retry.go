package model

import "time"

// Unlimited is the number of retries that never runs out.
const Unlimited = -1

// RetryPolicy says how often an attempt is repeated with the same chart, values and spec.
type RetryPolicy struct {
	// InPlace counts the retries of an upgrade or test that is not rolled back.
	InPlace int
	// AfterRollback counts those of one that is.
	AfterRollback int
}

// Remediations say what follows a failed install and a failed upgrade. A failed test
// counts as a failure of whichever of the two made its revision.
type Remediations struct {
	Install, Upgrade Remediation
}

// Of returns the Remediation of an install, or else that of an upgrade.
func (r *Remediations) Of(action Action) Remediation {
	if action == Install {
		return r.Install
	}
	return r.Upgrade
}

// Remediation says what follows the failure of one kind of action.
type Remediation struct {
	// Retries counts the attempts after the first.
	Retries int
	// Undo is Rollback or Uninstall, and is done before each retry. UndoLastFailure has it
	// done after the last attempt too.
	Undo            Action
	UndoLastFailure bool
	// IgnoreTestFailures has a failed test cause neither an undoing nor a retry.
	IgnoreTestFailures bool
	// RetryInterval, if set, replaces Retries and Undo. Nothing is undone, and an upgrade
	// is tried again at this interval without end.
	RetryInterval time.Duration
}
