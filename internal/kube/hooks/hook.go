package hooks

import (
	"slices"
	"time"
)

// Hook is a template with the annotation helm.sh/hook. Its JSON is that of Helm's
// records, which is the same in Helm 3 and Helm 4.
type Hook struct {
	Name string `json:"name,omitempty"`
	Kind string `json:"kind,omitempty"`
	// Path is that of the template in its chart.
	Path           string         `json:"path,omitempty"`
	Manifest       string         `json:"manifest,omitempty"`
	Events         []Event        `json:"events,omitempty"`
	LastRun        Execution      `json:"last_run"`
	Weight         int            `json:"weight,omitempty"`
	DeletePolicies []DeletePolicy `json:"delete_policies,omitempty"`
	// OutputLogPolicies is only carried through to the record, for the Helm CLI.
	OutputLogPolicies []string `json:"output_log_policies,omitempty"`
}

// Event is a point in an action at which hooks run.
type Event string

// The events.
const (
	PreInstall   Event = "pre-install"
	PostInstall  Event = "post-install"
	PreUpgrade   Event = "pre-upgrade"
	PostUpgrade  Event = "post-upgrade"
	PreRollback  Event = "pre-rollback"
	PostRollback Event = "post-rollback"
	PreDelete    Event = "pre-delete"
	PostDelete   Event = "post-delete"
	Test         Event = "test"
)

// RunsOn reports whether the hook runs on any of the events.
func (h *Hook) RunsOn(events ...Event) bool {
	return slices.ContainsFunc(h.Events, func(event Event) bool { return slices.Contains(events, event) })
}

// Execution tells of a hook's last run. It is zero for one that has not run.
type Execution struct {
	StartedAt   Time  `json:"started_at,omitzero"`
	CompletedAt Time  `json:"completed_at,omitzero"`
	Phase       Phase `json:"phase"`
}

// Phase is how far a hook's run has come.
type Phase string

// The phases.
const (
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
)

// Time is a time in one of Helm's records.
type Time struct{ time.Time }

// UnmarshalJSON also accepts "", which is how Helm 3 writes a time that is not set.
func (t *Time) UnmarshalJSON(text []byte) error {
	if string(text) == `""` {
		return nil
	}
	return t.Time.UnmarshalJSON(text)
}
