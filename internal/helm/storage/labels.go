package storage

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
)

// The labels and annotations that the operator adds to Helm's Secrets. They are a stored
// format, described in docs/records.md, and their names never change.
const (
	prefix = "helm.fluxcd.io/"

	ownerAPILabel        = prefix + "owner-api"
	ownerNamespaceLabel  = prefix + "owner-namespace"
	ownerNameLabel       = prefix + "owner-name"
	revisionLabel        = prefix + "revision"
	actionLabel          = prefix + "action"
	digestLabel          = prefix + "digest"
	attemptKeyLabel      = prefix + "series"
	failuresLabel        = prefix + "failures"
	attemptedLabel       = prefix + "attempted"
	installFailuresLabel = prefix + "install-failures"
	forcedLabel          = prefix + "forced"
	interruptionsLabel   = prefix + "interruptions"
	supersededLabel      = prefix + "superseded"
	outcomeLabel         = prefix + "outcome"
	failedLabel          = prefix + "failed"
	testLabel            = prefix + "test"
	takeoverLabel        = prefix + "takeover"
	approvalsLabel       = prefix + "approvals"
	recordUIDLabel       = prefix + "record-uid"
	restoresLabel        = prefix + "restores"
	commitLabel          = prefix + "commit"
	chartDigestLabel     = prefix + "chart-digest"
	triggerLabel         = prefix + "trigger"
	approvedPlanLabel    = prefix + "approved-plan"

	secretPathsAnnotation   = prefix + "secret-values"
	shippedCRDsAnnotation   = prefix + "ships-crds"
	leftoversAnnotation     = prefix + "leftovers"
	newObjectsAnnotation    = prefix + "new-objects"
	redundantAnnotation     = prefix + "redundant-revisions"
	causeAnnotation         = prefix + "cause"
	rollbackCauseAnnotation = prefix + "rollback-cause"
	approvedByAnnotation    = prefix + "approved-by"
)

// Labels is what the operator knows about one revision. It is stored as labels and
// annotations of the record.
type Labels struct {
	Owner Owner
	// Action made the revision. It is empty for one that was made by other means.
	Action model.Action
	// Digest identifies the chart and values that the revision holds.
	Digest string
	// AttemptKey is the same for all attempts at one change, which share one budget of
	// retries. Failures and Interruptions count those attempts.
	AttemptKey              string
	Failures, Interruptions int
	// Attempted is Install or Upgrade, whichever the last of them was, and InstallFailures counts
	// those of the Failures that were installs. Both are set only under a model.Remediation.
	Attempted       model.Action
	InstallFailures int
	// Forced identifies the request for a forced install or upgrade that the attempt has answered.
	Forced  string
	Outcome Outcome
	// Superseded is set if it was a newer change that interrupted the attempt.
	Superseded bool
	// Failed is the action that failed last among those attempts.
	Failed model.Action
	Test   TestState
	// Cause is why it failed, and RollbackCause why the rollback after it did.
	Cause, RollbackCause string
	// ShippedCRDs lists, with commas, the CRDs in the chart's crds/ folders.
	ShippedCRDs string
	// SecretPaths lists where the values hold secrets.
	SecretPaths string
	// Leftovers lists, as JSON, the objects that are still to be deleted.
	Leftovers string
	// Redundant lists, with commas, the failed revisions before this one that set no
	// field of their own, so that maxHistory may drop their records.
	Redundant string
	Takeover  Takeover
	// NewObjects is the encoded NewObjects. Empty means unknown.
	NewObjects string
	// Approvals counts the approved changes that were deployed under --protect-data, and the rollbacks
	// that people asked for. It is part of a plan's id, so that an earlier approval is spent by then.
	Approvals int
	// RecordUID is the UID that the record had when its objects were known to exist.
	// A record with another UID has been restored or copied.
	RecordUID types.UID
	// Restores is the revision that a person has asked for, on the rollback that answers that.
	Restores int
	Provenance
}

// Provenance says how a revision came about. Only people read it: no decision depends on it.
type Provenance struct {
	// Commit is set for a chart from git. ChartDigest tells one chart from another of the same version.
	Commit, ChartDigest string
	Trigger             Trigger
	// ApprovedPlan is the id under which the change was approved, and ApprovedBy the name that came with it.
	ApprovedPlan, ApprovedBy string
}

// Trigger says what an upgrade was for.
type Trigger string

// The triggers.
const (
	TriggerChart          Trigger = "chart"
	TriggerValues         Trigger = "values"
	TriggerChartAndValues Trigger = "chart-and-values"
	// TriggerSpec is for any other part of the digest, such as a post-renderer.
	TriggerSpec  Trigger = "spec"
	TriggerForce Trigger = "force"
	// TriggerRepair is for the same inputs again, as after a failed change that was withdrawn.
	TriggerRepair Trigger = "repair"
)

// TriggerOf names a change of the chart, the values or both. It is empty for neither.
func TriggerOf(chartChanged, valuesChanged bool) Trigger {
	switch {
	case chartChanged && valuesChanged:
		return TriggerChartAndValues
	case chartChanged:
		return TriggerChart
	case valuesChanged:
		return TriggerValues
	}
	return ""
}

// Outcome refines Helm's status of a revision.
type Outcome string

const (
	// Interrupted is a failure that says nothing about the chart.
	Interrupted Outcome = "interrupted"
	// Conflict is a failure over an object that another release has.
	Conflict Outcome = "conflict"
	// Removing is an uninstall that the operator itself began.
	Removing Outcome = "removing"
	// Deleting is such an uninstall once its pre-delete hooks have passed.
	Deleting Outcome = "deleting"
)

// IsUninstall reports whether the operator has begun to uninstall the revision.
func (o Outcome) IsUninstall() bool { return o == Removing || o == Deleting }

// TestState is where a revision stands with the chart's tests.
type TestState string

// The states.
const (
	TestNotAsked TestState = ""
	TestDue      TestState = "due"
	TestPassed   TestState = "passed"
	TestFailed   TestState = "failed"
	// TestFailedLate is a failure on a revision that was not deployed subject
	// to the tests. It has been in service, so it is never rolled back for it.
	TestFailedLate TestState = "failed-late"
	// TestFailedAgain is a failure under a later spec or request than that of TestFailed. The revision has been
	// in service since, so it is not rolled back for it either. But it has never passed.
	TestFailedAgain TestState = "failed-again"
	// TestSkipped spares an adopted revision, whose workload must not change.
	TestSkipped TestState = "skipped"
)

// HasFailed reports whether the tests ran and failed.
func (t TestState) HasFailed() bool { return t == TestFailed || t.HasFailedInService() }

// HasFailedInService reports whether the tests have failed too late for the revision to be undone.
func (t TestState) HasFailedInService() bool { return t == TestFailedLate || t == TestFailedAgain }

// HasYetToPass reports whether the revision was deployed subject to tests that it has not passed.
func (t TestState) HasYetToPass() bool {
	return t == TestDue || t == TestFailed || t == TestFailedAgain
}

// Takeover says, on an attempt that has not succeeded, whose release it began on.
// It is empty for a release that the HelmRelease has deployed or adopted before.
type Takeover string

const (
	// TakeoverPending is for a release that someone else made. The HelmRelease
	// does not uninstall it until an attempt has succeeded.
	TakeoverPending Takeover = "pending"
	// TakeoverFromFlux is for a release that was the same HelmRelease's under one of Flux's own controllers.
	TakeoverFromFlux Takeover = "flux"
)

// WithFailure counts a failed action against the budget of retries.
func (l Labels) WithFailure(action model.Action, cause string) Labels {
	l.Failures, l.Interruptions, l.Failed, l.Cause = l.Failures+1, 0, action, cause
	if l.Attempted == model.Install {
		l.InstallFailures++
	}
	return l
}

// FailuresOf counts the failed installs, or else the failed upgrades.
func (l Labels) FailuresOf(action model.Action) int {
	installs := min(l.InstallFailures, l.Failures)
	if action == model.Install {
		return installs
	}
	return l.Failures - installs
}

// WithInterruption notes an attempt that ended without a verdict. It costs no retry.
func (l Labels) WithInterruption(cause string) Labels {
	l.Interruptions, l.Outcome = l.Interruptions+1, Interrupted
	if l.Action == model.Rollback {
		l.RollbackCause = cause
	} else {
		l.Cause = cause
	}
	return l
}

// readLabels returns the Labels of a record. Helm copies labels to the revisions
// that are made by hand, so all but the owner, the takeover and the approvals count
// only on the revision that they name.
func readLabels(record *metav1.ObjectMeta) Labels {
	labels, annotations := record.Labels, record.Annotations
	read := Labels{
		Owner:    Owner{api: model.API(labels[ownerAPILabel]), Namespace: labels[ownerNamespaceLabel], name: labels[ownerNameLabel]},
		Takeover: Takeover(labels[takeoverLabel]), Approvals: parseCount(labels[approvalsLabel]),
	}
	if labels[revisionLabel] != labels["version"] {
		return read
	}
	read.Action, read.Digest, read.AttemptKey = model.Action(labels[actionLabel]), labels[digestLabel], labels[attemptKeyLabel]
	read.Failures, read.Interruptions = parseCount(labels[failuresLabel]), parseCount(labels[interruptionsLabel])
	read.Outcome, read.Failed, read.Test = Outcome(labels[outcomeLabel]), model.Action(labels[failedLabel]), TestState(labels[testLabel])
	read.Superseded, read.RecordUID = labels[supersededLabel] != "", types.UID(labels[recordUIDLabel])
	read.Cause, read.RollbackCause = annotations[causeAnnotation], annotations[rollbackCauseAnnotation]
	read.ShippedCRDs, read.SecretPaths, read.Leftovers = annotations[shippedCRDsAnnotation], annotations[secretPathsAnnotation], annotations[leftoversAnnotation]
	read.Attempted, read.InstallFailures, read.Forced = model.Action(labels[attemptedLabel]), parseCount(labels[installFailuresLabel]), labels[forcedLabel]
	read.Redundant, read.NewObjects = annotations[redundantAnnotation], annotations[newObjectsAnnotation]
	read.Restores = parseCount(labels[restoresLabel])
	read.Provenance = Provenance{
		Commit: labels[commitLabel], ChartDigest: labels[chartDigestLabel], Trigger: Trigger(labels[triggerLabel]),
		ApprovedPlan: labels[approvedPlanLabel], ApprovedBy: annotations[approvedByAnnotation],
	}
	return read
}

// asLabels returns the part that is stored as labels. An empty value removes its label.
func (l Labels) asLabels(version int) map[string]string {
	return map[string]string{
		ownerAPILabel:        string(l.Owner.api),
		ownerNamespaceLabel:  l.Owner.Namespace,
		ownerNameLabel:       l.Owner.name,
		revisionLabel:        strconv.Itoa(version),
		actionLabel:          string(l.Action),
		digestLabel:          l.Digest,
		attemptKeyLabel:      l.AttemptKey,
		failuresLabel:        formatCount(l.Failures),
		attemptedLabel:       string(l.Attempted),
		installFailuresLabel: formatCount(l.InstallFailures),
		forcedLabel:          l.Forced,
		interruptionsLabel:   formatCount(l.Interruptions),
		outcomeLabel:         string(l.Outcome),
		supersededLabel:      map[bool]string{true: "true"}[l.Superseded],
		failedLabel:          string(l.Failed),
		testLabel:            string(l.Test),
		takeoverLabel:        string(l.Takeover),
		approvalsLabel:       formatCount(l.Approvals),
		recordUIDLabel:       string(l.RecordUID),
		restoresLabel:        formatCount(l.Restores),
		commitLabel:          l.Commit,
		chartDigestLabel:     l.ChartDigest,
		triggerLabel:         string(l.Trigger),
		approvedPlanLabel:    l.ApprovedPlan,
	}
}

// asAnnotations returns the part that is too long or too free in form for labels.
func (l Labels) asAnnotations() map[string]string {
	return map[string]string{
		causeAnnotation: l.Cause, rollbackCauseAnnotation: l.RollbackCause,
		shippedCRDsAnnotation: l.ShippedCRDs, secretPathsAnnotation: l.SecretPaths, leftoversAnnotation: l.Leftovers,
		redundantAnnotation: l.Redundant, newObjectsAnnotation: l.NewObjects, approvedByAnnotation: l.ApprovedBy,
	}
}

// formatCount gives "" for zero, which is stored as no label.
func formatCount(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func parseCount(text string) int {
	n, _ := strconv.Atoi(text) // No label means zero.
	return n
}
