package model

import "time"

// GateVerdict is a gate's answer to a change. The zero value lets the change begin.
// Any other holds it, which is no failure.
type GateVerdict struct {
	// Reason and Message go into the Ready condition.
	Reason, Message string
	// Event, if set, is sent when the hold is new. It leaves out the id of the plan,
	// which only those who can read the HelmRelease are to see.
	Event string
	// Summary is what `plan` says of the hold. It completes "the change ...".
	Summary string
	// ShowsPlan is set if the status is to say what the held change would do.
	ShowsPlan bool
	// Until is when to ask again. If it is zero, only a change of something else lifts the hold.
	Until time.Time
}

// Holds reports whether the change has to wait.
func (v GateVerdict) Holds() bool { return v.Reason != "" }

// HeldPlan is a change that waits for its approval or its window.
type HeldPlan struct {
	// ID is what an approval has to name.
	ID string
	// Summary counts the objects that would change.
	Summary string
}
