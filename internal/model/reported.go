package model

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Reported is what a HelmRelease's status says of earlier passes, as far as the
// claims, the gates and the metrics depend on it.
type Reported struct {
	// ObservedGeneration is the generation that the status is about.
	ObservedGeneration int64
	// Ready is zero if the status has no such condition yet. Its reason is one of the
	// Reason constants wherever one of those applies.
	Ready Condition
	// Conditions are all of them, Ready included.
	Conditions []Condition
	// Health is zero if there is no ConditionHealthy.
	Health Health
	// Revision is the commit, or the chart's version, that was last released.
	Revision string
	// Plan and BegunMove are those of the last Outcome.
	Plan      *HeldPlan
	BegunMove string
	// History, newest first, and Attempt are set for a Def that KeepsSnapshots. Another
	// controller may have written them.
	History []Snapshot
	Attempt Attempt
}

// Condition is a condition of the status, without its times.
type Condition struct {
	Type            string
	Status          metav1.ConditionStatus
	Reason, Message string
}

// Succeeded reports whether the release was found to be as desired.
func (r Reported) Succeeded() bool { return r.Ready.Reason == ReasonSucceeded }

// The reasons that the core gives for a failure or a hold, or looks for in a status.
const (
	ReasonSucceeded = "Succeeded"
	ReasonSuspended = "Suspended"

	ReasonInvalidSpec            = "InvalidSpec"
	ReasonHelmVersionUnsupported = "HelmVersionUnsupported"
	ReasonAccessDenied           = "AccessDenied"
	ReasonReleaseClaimConflict   = "ReleaseClaimConflict"
	ReasonChartClaimConflict     = "ChartClaimConflict"
	ReasonResourceConflict       = "ResourceConflict"
	ReasonUninstallFailed        = "UninstallFailed"
	ReasonDependencyCycle        = "DependencyCycle"
	ReasonInvalidCELExpression   = "InvalidCELExpression"
	ReasonSourceNotReady         = "SourceNotReady"
	ReasonChartMutateError       = "ChartMutateError"
	// ReasonClusterUnreachable is for a remote cluster whose kubeconfig is unusable, or that does not answer.
	ReasonClusterUnreachable = "RESTClientError"

	ReasonAwaitingApproval   = "AwaitingApproval"
	ReasonOutsideWindow      = "OutsideWindow"
	ReasonDependencyNotReady = "DependencyNotReady"
	ReasonAwaitingDependants = "AwaitingDependants"
)

// The reasons of the holds that go on although nothing is wrong.
const (
	// ReasonSoaking is for a change whose earlier stages are healthy, but not yet for long enough.
	ReasonSoaking = "Soaking"
	// ReasonManualRollback is for a release that is at Def.RollbackTo.
	ReasonManualRollback = "ManualRollback"
)

// HoldReasons are the reasons of Ready while a gate holds a release that is not suspended.
var HoldReasons = []string{ReasonAwaitingApproval, ReasonOutsideWindow, ReasonDependencyNotReady, ReasonSoaking, ReasonManualRollback}
