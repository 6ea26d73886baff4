package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HelmReleaseStatus is what the operator last saw and did.
type HelmReleaseStatus struct {
	// ObservedGeneration is the generation that this status describes, whether
	// it succeeded or failed.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is the latest step of the release's lifecycle.
	Phase Phase `json:"phase,omitempty"`
	// ReleaseName is the release that is installed, whatever the spec now says.
	ReleaseName string `json:"releaseName,omitempty"`
	// ReleaseNamespace is the namespace of that release.
	ReleaseNamespace string `json:"releaseNamespace,omitempty"`
	// ReleaseCluster is the id of that release's cluster, unless it is the operator's own.
	ReleaseCluster string `json:"releaseCluster,omitempty"`
	// ReleaseStatus is Helm's status of the latest revision.
	ReleaseStatus string `json:"releaseStatus,omitempty"`
	// Revision is the commit, or the chart version, that was last released.
	Revision string `json:"revision,omitempty"`
	// LastAttemptedRevision is the commit, or the chart version, last tried.
	LastAttemptedRevision string `json:"lastAttemptedRevision,omitempty"`
	// LastHandledReconcileAt is the reconcile.fluxcd.io/requestedAt that this
	// status answers.
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`
	// LastHandledForceAt is the last reconcile.fluxcd.io/forceAt that was acted on.
	LastHandledForceAt string `json:"lastHandledForceAt,omitempty"`
	// RollbackCount is how often the current chart and values were rolled back.
	RollbackCount int64 `json:"rollbackCount,omitempty"`
	// BoundResources lists the CRDs that the release owns, as plural.group.
	BoundResources []string `json:"boundResources,omitempty"`
	// Plan is the change that is being held, if any.
	Plan *Plan `json:"plan,omitempty"`
	// Renaming is the id of a rename that has begun to remove the old release.
	// Until the new one is there, no window or dependency holds it.
	Renaming string `json:"renaming,omitempty"`
	// Conditions give the outcome of each step.
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is one aspect of a HelmRelease's state.
type Condition struct {
	Type ConditionType `json:"type"`
	// +kubebuilder:validation:Enum=True;False;Unknown
	Status metav1.ConditionStatus `json:"status"`
	// Reason is the phase that set the condition, or a more exact cause.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// LastUpdateTime is when the status, reason or message last changed.
	LastUpdateTime *metav1.Time `json:"lastUpdateTime,omitempty"`
	// LastTransitionTime is when the status last changed.
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
}

// ConditionType names a condition.
type ConditionType string

// The conditions. Ready, Reconciling and Stalled follow kstatus.
const (
	ConditionChartFetched ConditionType = "ChartFetched"
	ConditionDeployed     ConditionType = "Deployed"
	ConditionReleased     ConditionType = "Released"
	ConditionRolledBack   ConditionType = "RolledBack"
	ConditionTested       ConditionType = "Tested"
	ConditionReady        ConditionType = "Ready"
	ConditionReconciling  ConditionType = "Reconciling"
	ConditionStalled      ConditionType = "Stalled"
	ConditionDrifted      ConditionType = "Drifted"
	ConditionHealthy      ConditionType = "Healthy"
)

// Phase is a step of a release's lifecycle.
type Phase string

// The phases.
const (
	PhaseChartFetched     Phase = "ChartFetched"
	PhaseChartFetchFailed Phase = "ChartFetchFailed"
	PhaseInstalling       Phase = "Installing"
	PhaseUpgrading        Phase = "Upgrading"
	PhaseDeployed         Phase = "Deployed"
	PhaseDeployFailed     Phase = "DeployFailed"
	PhaseTesting          Phase = "Testing"
	PhaseTested           Phase = "Tested"
	PhaseTestFailed       Phase = "TestFailed"
	PhaseSucceeded        Phase = "Succeeded"
	PhaseFailed           Phase = "Failed"
	PhaseRollingBack      Phase = "RollingBack"
	PhaseRolledBack       Phase = "RolledBack"
	PhaseRollbackFailed   Phase = "RollbackFailed"
)

// Reasons that say more than a phase does.
const (
	ReasonReleaseClaimConflict   = "ReleaseClaimConflict"
	ReasonChartClaimConflict     = "ChartClaimConflict"
	ReasonResourceConflict       = "ResourceConflict"
	ReasonAccessDenied           = "AccessDenied"
	ReasonInvalidSpec            = "InvalidSpec"
	ReasonHelmVersionUnsupported = "HelmVersionUnsupported"
	ReasonReleaseBusy            = "ReleaseBusy"
	ReasonSuspended              = "Suspended"
	ReasonUninstalling           = "Uninstalling"
	ReasonUninstallFailed        = "UninstallFailed"

	ReasonAwaitingApproval   = "AwaitingApproval"
	ReasonOutsideWindow      = "OutsideWindow"
	ReasonDependencyNotReady = "DependencyNotReady"
	ReasonDependencyCycle    = "DependencyCycle"
	ReasonAwaitingDependants = "AwaitingDependants"
	ReasonSoaking            = "Soaking"
	ReasonManualRollback     = "ManualRollback"
)

// Reasons of the Drifted condition.
const (
	ReasonNoDrift           = "NoDrift"
	ReasonDriftDetected     = "DriftDetected"
	ReasonDriftContested    = "DriftContested"
	ReasonDriftRepairFailed = "DriftRepairFailed"
	ReasonDriftUnknown      = "DriftUnknown"
)

// Condition returns the condition of the given type, or nil.
func (s *HelmReleaseStatus) Condition(kind ConditionType) *Condition {
	for i := range s.Conditions {
		if s.Conditions[i].Type == kind {
			return &s.Conditions[i]
		}
	}
	return nil
}
