package model

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Def is the definition of a release: what one HelmRelease asks for, with the
// defaults of its API filled in. Nothing changes a Def once its adapter has made it.
type Def struct {
	Ref        Ref
	UID        types.UID
	Generation int64
	// ResourceVersion is that of the object from which the Def was made.
	ResourceVersion string
	// Labels decide which shard the HelmRelease belongs to.
	Labels map[string]string
	// Finalizers are all of the object's. HasFinalizer is set if the operator's is among them.
	Finalizers   []string
	HasFinalizer bool
	// Deleting is set once the HelmRelease has been deleted and only finalizers hold it.
	Deleting bool
	// RequestedAt changes whenever someone asks for a sync.
	RequestedAt string
	// ResetAt changes whenever someone asks for the retries to start over.
	ResetAt string
	// ForcedAt is set while someone's request for one more install or upgrade is open.
	ForcedAt string
	// IgnoreWindowsAt is set while someone's request to pass a closed window is open.
	IgnoreWindowsAt string
	// RollbackTo is the revision that a person has asked for in place of the chart and values, or zero.
	RollbackTo int
	// Interval is the longest time between two passes. Zero leaves that to the operator's ticker.
	Interval time.Duration
	// ApprovedPlan is the id of the plan that a person has approved, if any. ApprovedBy is the
	// name that came with that approval.
	ApprovedPlan, ApprovedBy string

	// Invalid is set if the spec has a problem that no retry could mend. The other
	// fields are then filled in as far as they can be.
	Invalid *Failure
	// PartlyRead is set if that problem is a field which the operator does not know or cannot
	// read. The field may say whether or how to uninstall, so a deletion waits too.
	PartlyRead bool

	// Suspend stops everything but a deletion.
	Suspend bool
	// DependsOn, ManualApproval and Windows are what the gates ask of an install or upgrade.
	DependsOn      []Ref
	ManualApproval bool
	Windows        []Window
	// ReadyExprs has the expression that says when a dependency is ready, for those that have one.
	ReadyExprs map[Ref]ReadyExpr
	// EarlierStages are the dependencies that have to be healthy too. Those with a name are also in DependsOn.
	EarlierStages []EarlierStage

	// Release is the release that is wanted, and TargetNamespace the default
	// namespace of its objects.
	Release         ReleaseID
	TargetNamespace string
	CreateNamespace bool
	// ServiceAccount is the account, in the HelmRelease's namespace, that acts on the
	// release. If it is empty the operator's default applies.
	ServiceAccount string
	DeletionPolicy DeletionPolicy
	// KubeConfig is set for a release in another cluster than the operator's.
	KubeConfig *KubeConfig
	Conventions

	// Installed is the release that the HelmRelease's status names, or zero. It differs
	// from Release after an edit of the release's name or namespace.
	Installed ReleaseID
	// InstalledNamespace is the default namespace of that release's objects. It is empty
	// if that is the namespace of its records.
	InstalledNamespace string
	// ReinstallsOtherChart says that a chart of another name is installed afresh, and not as
	// an upgrade. InstalledChart is then the name of the installed release's chart.
	ReinstallsOtherChart bool
	InstalledChart       string
	// BoundCRDs names the CRDs that the status lists as the release's own.
	BoundCRDs []string
	// Reported is the rest of what the status says.
	Reported Reported

	Chart ChartSource
	// ValuesFrom are merged in order, and InlineValues over them.
	ValuesFrom []ValuesSource
	// InlineValues is the JSON of the values that the object itself holds.
	InlineValues []byte
	// HasSecretValues is set if any values come from a Secret.
	HasSecretValues bool
	// ReuseValues merges the values into those of the running revision.
	ReuseValues   bool
	PostRenderers []PostRenderer
	Rendering     Rendering
	// ChartVersionOnly has a chart count as changed only if its name or version has. A change
	// of ReuseValues or of a CRD policy is then no reason for an upgrade either.
	ChartVersionOnly bool

	Helm             HelmVersion
	Install, Upgrade ActionOptions
	Uninstall        UninstallOptions
	WaitStrategy     WaitStrategy
	// HealthChecks replace WaitKStatus for the kinds that they name.
	HealthChecks []HealthCheck
	// MaxHistory is how many records are kept. Zero keeps all.
	MaxHistory int
	// KeepsSnapshots is set if the status lists the latest revisions and their objects.
	KeepsSnapshots bool

	// Remediation, if set, says what follows a failure, in place of Retry and Rollback.Enable.
	Remediation *Remediations
	Retry       RetryPolicy
	Rollback    RollbackPolicy
	Test        TestPolicy
	Drift       DriftDetection
	// WatchHealth is nil if the HelmRelease leaves it to the operator whether to follow its objects' health.
	WatchHealth *bool
}

// Approves reports whether the plan with this id is the approved one.
func (d *Def) Approves(planID string) bool { return planID != "" && d.ApprovedPlan == planID }

// IsMoving reports whether another release is installed than the one that is wanted.
func (d *Def) IsMoving() bool {
	return !d.Installed.IsZero() && (d.Installed != d.Release || (d.InstalledNamespace != "" && d.InstalledNamespace != d.TargetNamespace))
}

// Options returns how an action is done. What is not an install, a rollback or an
// uninstall goes by the options of an upgrade.
func (d *Def) Options(action Action) ActionOptions {
	switch action {
	case Install:
		return d.Install
	case Rollback:
		return d.Rollback.ActionOptions
	case Uninstall:
		return d.Uninstall.ActionOptions
	}
	return d.Upgrade
}

// IsObserved reports whether the status is about the present spec.
func (d *Def) IsObserved() bool { return d.Reported.ObservedGeneration == d.Generation }

// IsFinalized reports whether the HelmRelease is deleted, and only the finalizers of
// others keep the object.
func (d *Def) IsFinalized() bool { return d.Deleting && !d.HasFinalizer }
