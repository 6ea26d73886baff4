package v1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"
)

// ApprovalPolicy says who lets a change go ahead.
// +kubebuilder:validation:Enum=Automatic;Manual
type ApprovalPolicy string

// The approval policies.
const (
	ApprovalAutomatic ApprovalPolicy = "Automatic"
	ApprovalManual    ApprovalPolicy = "Manual"
)

// Window is a recurring time in which changes may begin.
type Window struct {
	// Schedule says when it opens, in the five fields of cron.
	Schedule string `json:"schedule"`
	// Duration is how long it stays open, such as 2h or 90m.
	Duration string `json:"duration"`
	// TimeZone is an IANA name, such as Europe/Oslo. It defaults to UTC.
	TimeZone string `json:"timeZone,omitempty"`
}

// DriftDetection compares the live objects with the deployed manifest.
type DriftDetection struct {
	// Mode defaults to disabled. With warn drift is reported, with enabled repaired.
	Mode DriftMode `json:"mode,omitempty"`
	// Ignore lists the fields that others may change.
	Ignore []IgnoreRule `json:"ignore,omitempty"`
}

// Health configures the condition Healthy.
type Health struct {
	// Enable defaults to --watch-health. It is also on for a HelmRelease that the dependsOn of
	// another selects, or gives a soak.
	Enable *bool `json:"enable,omitempty"`
}

// DriftMode says what is done about drift.
// +kubebuilder:validation:Enum=disabled;warn;enabled
type DriftMode string

// The drift modes.
const (
	DriftDisabled DriftMode = "disabled"
	DriftWarn     DriftMode = "warn"
	DriftEnabled  DriftMode = "enabled"
)

// IgnoreRule exempts fields from drift detection.
type IgnoreRule struct {
	// Paths are JSON pointers, such as /spec/replicas. "" is the whole object.
	Paths []string `json:"paths"`
	// Target selects the objects. It defaults to all.
	Target *Selector `json:"target,omitempty"`
}

// Plan is a change that waits for its approval or its window.
type Plan struct {
	// ID is what the annotation helm.fluxcd.io/approve must say to approve it.
	ID string `json:"id"`
	// Summary counts the objects that would change.
	Summary string `json:"summary,omitempty"`
}

// Dependencies returns the HelmReleases that DependsOn names. It leaves out the entries with a selector.
func (hr *HelmRelease) Dependencies() []types.NamespacedName {
	var keys []types.NamespacedName
	for _, ref := range hr.Spec.DependsOn {
		if ref.Selector == nil {
			keys = append(keys, types.NamespacedName{Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name})
		}
	}
	return keys
}
