package model

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HelmVersion says whose rules render a chart.
type HelmVersion string

// The versions of Helm.
const (
	Helm3 HelmVersion = "v3"
	Helm4 HelmVersion = "v4"
)

// DeletionPolicy says what becomes of a release that its HelmRelease no longer names.
// The values are part of a plan's id, so they must not change.
type DeletionPolicy string

const (
	// DeletionDefault uninstalls the release of a deleted HelmRelease, and leaves the
	// old release of a move running.
	DeletionDefault DeletionPolicy = ""
	// DeletionUninstall uninstalls in both cases.
	DeletionUninstall DeletionPolicy = "Uninstall"
	// DeletionOrphan uninstalls in neither.
	DeletionOrphan DeletionPolicy = "Orphan"
)

// CRDPolicy says what is done with a chart's crds/ folders.
type CRDPolicy string

// The policies. None of them deletes a CRD.
const (
	CRDsSkip          CRDPolicy = "Skip"
	CRDsCreate        CRDPolicy = "Create"
	CRDsCreateReplace CRDPolicy = "CreateReplace"
)

// ApplyMethod says how objects are written. The values are those of a record's apply_method.
type ApplyMethod string

const (
	// ClientSideApply creates objects, and changes them with a three-way patch.
	ClientSideApply ApplyMethod = "csa"
	// ServerSideApply sends each object whole, and the API server merges it.
	ServerSideApply ApplyMethod = "ssa"
	// ApplyAsBefore is the method of the latest record, or for a rollback that of the
	// revision which it restores. No record has this value.
	ApplyAsBefore ApplyMethod = "auto"
)

// ActionOptions say how an install, upgrade, rollback or uninstall is done.
type ActionOptions struct {
	// Timeout bounds each hook and each wait.
	Timeout time.Duration
	// Wait has the action wait until its objects are ready, or for an uninstall, gone.
	Wait bool
	// WaitForJobs also waits until the Jobs among them are complete.
	WaitForJobs  bool
	DisableHooks bool
	Apply        Apply
	CRDs         CRDPolicy
	// AppliesCRDs has the crds/ folders written by Apply.Method, so that under ServerSideApply
	// CRDsCreate updates too. A CRD that no release has is then taken over for that, and the
	// folders' other objects are left out.
	AppliesCRDs bool
	// SkipSchemaValidation leaves out the check of the values against the chart's schema.
	SkipSchemaValidation bool
	// TakeOwnership takes over objects that exist, unless they are another live HelmRelease's.
	TakeOwnership bool
	// CleanupOnFail deletes the objects that a failed attempt has created.
	CleanupOnFail bool
	// RecreateImmutable deletes and creates an object whose immutable field changes, unless it may hold data.
	RecreateImmutable bool
	// SpecPrefix is for messages. It stands between "spec." and the name of one of the action's fields.
	SpecPrefix string
}

// UpdatesCRDs reports whether a CRD of the crds/ folders is written although it exists.
// method is the one that the action has come to.
func (o ActionOptions) UpdatesCRDs(method ApplyMethod) bool {
	return o.CRDs == CRDsCreateReplace || (o.CRDs == CRDsCreate && o.AppliesCRDs && method == ServerSideApply)
}

// UninstallOptions say how a release is uninstalled.
type UninstallOptions struct {
	ActionOptions
	// KeepHistory leaves the records, with the latest marked as uninstalled.
	KeepHistory bool
	// Propagation says what becomes of the dependents of a deleted object. Empty means background.
	Propagation metav1.DeletionPropagation
}

// Apply says how an action writes its objects.
type Apply struct {
	Method ApplyMethod
	// FieldManager is the name under which ServerSideApply owns fields.
	FieldManager string
	// UpdateManager is the name under which all other writes do. Empty means the program's.
	UpdateManager string
	// Force replaces objects whole. It goes with ClientSideApply only.
	Force bool
	// MethodOutranksForce has Force go unheeded where ApplyAsBefore comes to ServerSideApply.
	// Without it, Force makes that ClientSideApply.
	MethodOutranksForce bool
	// SkipValidation leaves out the check against the cluster's OpenAPI schemas.
	SkipValidation bool
}

// WaitStrategy says when an object counts as ready.
type WaitStrategy string

const (
	// WaitLegacy is Helm 3's checks, which know workloads, Services, claims and CRDs.
	WaitLegacy WaitStrategy = "legacy"
	// WaitKStatus is Helm 4's, which also reads the conditions of custom resources.
	WaitKStatus WaitStrategy = "kstatus"
)

// HealthCheck has the CEL expressions that tell the state of the objects of one kind.
type HealthCheck struct {
	// Kind is empty for all kinds of the APIVersion's group.
	APIVersion, Kind            string
	InProgress, Failed, Current string
}

// RollbackPolicy says whether and how a failed upgrade is undone.
type RollbackPolicy struct {
	Enable       bool
	RecreatePods bool
	ActionOptions
}

// TestPolicy says whether and how a chart's tests are run.
type TestPolicy struct {
	Enable         bool
	IgnoreFailures bool
	// Cleanup deletes the tests' objects afterwards.
	Cleanup bool
	Timeout time.Duration
	// Only, if it names any, has the tests that are run. Except has those that never are.
	Only, Except []string
}

// Runs reports whether the test hook of that name is among those that are run.
func (t TestPolicy) Runs(name string) bool {
	return !slices.Contains(t.Except, name) && (len(t.Only) == 0 || slices.Contains(t.Only, name))
}

// Counts reports whether a failed test makes a revision a failed one.
func (t TestPolicy) Counts() bool { return t.Enable && !t.IgnoreFailures }

// DriftDetection says whether live objects are compared with the deployed manifest.
type DriftDetection struct {
	Detect bool
	// Repair also undoes the differences.
	Repair bool
	Ignore []IgnoreRule
	// ExemptBy, if set, is the label or annotation that exempts an object with the value "disabled".
	ExemptBy string
	// OverrideManagers has the beginnings of the names of field managers. A field that only
	// those have set is drift even if the manifest does not have it.
	OverrideManagers []string
}

// IgnoreRule names fields whose drift does not count.
type IgnoreRule struct {
	// Paths are JSON pointers.
	Paths []string
	// Target is nil for all objects.
	Target *Selector
}
