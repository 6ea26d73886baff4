package model

import "time"

// GateVerdict is a gate's answer to a change. The zero value lets the change begin.
// Any other holds it, which is no failure.
type GateVerdict struct {
	// Reason and Message go into the Ready condition.
	Reason, Message string
	// Event is the message without a plan's id, which stays on the HelmRelease.
	Event string
	// Until is when to ask again. If it is zero, only a change of something else lifts the hold.
	Until time.Time
}

// Holds reports whether the change has to wait.
func (v GateVerdict) Holds() bool { return v.Reason != "" }
