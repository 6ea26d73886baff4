package model

import "time"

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
)

// Apply says how an install or upgrade writes its objects.
type Apply struct {
	Method ApplyMethod
	// FieldManager is the name under which ServerSideApply owns fields.
	FieldManager string
	// Force replaces objects whole. It goes with ClientSideApply only.
	Force bool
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

// Unlimited is the number of retries that never runs out.
const Unlimited = -1

// RetryPolicy says how often an attempt is repeated with the same chart, values and spec.
type RetryPolicy struct {
	// InPlace counts the retries of an upgrade or test that is not rolled back.
	InPlace int
	// AfterRollback counts those of one that is.
	AfterRollback int
}

// RollbackPolicy says whether and how a failed upgrade is undone.
type RollbackPolicy struct {
	Enable       bool
	Force        bool
	RecreatePods bool
	DisableHooks bool
	Wait         bool
	Timeout      time.Duration
}

// TestPolicy says whether and how a chart's tests are run.
type TestPolicy struct {
	Enable         bool
	IgnoreFailures bool
	// Cleanup deletes the tests' objects afterwards.
	Cleanup bool
	Timeout time.Duration
}

// Counts reports whether a failed test makes a revision a failed one.
func (t TestPolicy) Counts() bool { return t.Enable && !t.IgnoreFailures }

// DriftDetection says whether live objects are compared with the deployed manifest.
type DriftDetection struct {
	Detect bool
	// Repair also undoes the differences.
	Repair bool
	Ignore []IgnoreRule
}

// IgnoreRule names fields whose drift does not count.
type IgnoreRule struct {
	// Paths are JSON pointers.
	Paths []string
	// Target is nil for all objects.
	Target *Selector
}

// Window is a recurring time in which an install or upgrade may begin.
type Window struct {
	// Schedule says when it opens, in the five fields of cron.
	Schedule string
	// Duration is how long it stays open, such as 2h.
	Duration string
	// TimeZone is an IANA name. Empty means UTC.
	TimeZone string
}
