package release

import (
	"maps"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/model"
)

// The labels and annotations that the operator adds to Helm's Secrets. They
// are a stored format, described in docs/architecture.md.
const (
	stampPrefix = "helm.fluxcd.io/"

	ownerNamespaceLabel = stampPrefix + "owner-namespace"
	ownerNameLabel      = stampPrefix + "owner-name"
	revisionLabel       = stampPrefix + "revision"
	actionLabel         = stampPrefix + "action"
	digestLabel         = stampPrefix + "digest"
	seriesLabel         = stampPrefix + "series"
	failuresLabel       = stampPrefix + "failures"
	interruptionsLabel  = stampPrefix + "interruptions"
	supersededLabel     = stampPrefix + "superseded"
	outcomeLabel        = stampPrefix + "outcome"
	failedLabel         = stampPrefix + "failed"
	testLabel           = stampPrefix + "test"
	takeoverLabel       = stampPrefix + "takeover"
	approvalsLabel      = stampPrefix + "approvals"
	recordUIDLabel      = stampPrefix + "record-uid"

	secretsAnnotation       = stampPrefix + "secret-values"
	shipsAnnotation         = stampPrefix + "ships-crds"
	leftoversAnnotation     = stampPrefix + "leftovers"
	causeAnnotation         = stampPrefix + "cause"
	rollbackCauseAnnotation = stampPrefix + "rollback-cause"
)

// adopted marks a revision that someone else made and that fits the spec.
const adopted Action = "adopt"

// outcome refines Helm's status of a revision.
type outcome string

const (
	// outcomeInterrupted is a failure that says nothing about the chart.
	outcomeInterrupted outcome = "interrupted"
	// outcomeConflict is a failure over an object that another release has.
	outcomeConflict outcome = "conflict"
	// outcomeRemoving is an uninstall that the operator itself began.
	outcomeRemoving outcome = "removing"
	// outcomeDeleting is such an uninstall once its pre-delete hooks have passed.
	outcomeDeleting outcome = "deleting"
)

// testState is where a revision stands with the chart's tests.
type testState string

const (
	testNotAsked testState = ""
	testDue      testState = "due"
	testPassed   testState = "passed"
	testFailed   testState = "failed"
	// testFailedLate is a failure on a revision that was not deployed subject
	// to the tests. It has been in service, so it is never rolled back for it.
	testFailedLate testState = "failed-late"
	// testSkipped spares an adopted revision, whose workload must not change.
	testSkipped testState = "skipped"
)

func (t testState) failed() bool { return t == testFailed || t == testFailedLate }

// stamp is what the operator knows about one revision.
type stamp struct {
	owner  Owner
	action Action
	// digest identifies what the revision holds.
	digest string
	// series identifies the attempts that share one budget of retries.
	series        string
	failures      int
	interruptions int
	outcome       outcome
	// superseded is set if it was a change that interrupted the attempt.
	superseded bool
	// failed is the action that failed last in the series.
	failed Action
	test   testState
	// cause is why it failed, and rollbackCause why the rollback after it did.
	cause, rollbackCause string
	// ships lists, with commas, the CRDs in the chart's crds/ folders.
	ships string
	// secrets lists where its values hold secrets.
	secrets string
	// leftovers lists, as JSON, the objects that are still to be deleted.
	leftovers string
	takeover  takeover
	// approvals counts the approved changes that were deployed under ProtectData. It is
	// part of a plan's id, so that an approval is spent once its change has been made.
	approvals int
	// recordUID is the UID that the record had when its objects were known to exist.
	// A record with another UID has been restored or copied.
	recordUID types.UID
}

// failedIn counts a failure against the series.
func (s stamp) failedIn(action Action, cause string) stamp {
	s.failures, s.interruptions, s.failed, s.cause = s.failures+1, 0, action, cause
	return s
}

// interrupted notes an attempt that ended without a verdict. It costs no retry.
func (s stamp) interrupted(cause string) stamp {
	s.interruptions, s.outcome = s.interruptions+1, outcomeInterrupted
	if s.action == Rollback {
		s.rollbackCause = cause
	} else {
		s.cause = cause
	}
	return s
}

// readStamp returns the stamp of a record. Helm copies labels to the revisions
// that are made by hand, so all but the owner, the takeover and the approvals count
// only on the revision that they name.
func readStamp(record *metav1.ObjectMeta) stamp {
	labels := record.Labels
	read := stamp{owner: Owner{Namespace: labels[ownerNamespaceLabel], name: labels[ownerNameLabel]}, takeover: takeover(labels[takeoverLabel])}
	read.approvals, _ = strconv.Atoi(labels[approvalsLabel])
	if labels[revisionLabel] != labels["version"] {
		return read
	}
	read.action, read.digest, read.series = Action(labels[actionLabel]), labels[digestLabel], labels[seriesLabel]
	read.failures, _ = strconv.Atoi(labels[failuresLabel])
	read.interruptions, _ = strconv.Atoi(labels[interruptionsLabel])
	read.outcome, read.failed, read.test = outcome(labels[outcomeLabel]), Action(labels[failedLabel]), testState(labels[testLabel])
	read.superseded = labels[supersededLabel] != ""
	read.cause, read.rollbackCause = record.Annotations[causeAnnotation], record.Annotations[rollbackCauseAnnotation]
	read.ships, read.secrets = record.Annotations[shipsAnnotation], record.Annotations[secretsAnnotation]
	read.leftovers, read.recordUID = record.Annotations[leftoversAnnotation], types.UID(labels[recordUIDLabel])
	return read
}

// labels returns the stamp's labels. An empty value means none.
func (s stamp) labels(version int) map[string]string {
	return map[string]string{
		ownerNamespaceLabel: s.owner.Namespace,
		ownerNameLabel:      s.owner.name,
		revisionLabel:       strconv.Itoa(version),
		actionLabel:         string(s.action),
		digestLabel:         s.digest,
		seriesLabel:         s.series,
		failuresLabel:       count(s.failures),
		interruptionsLabel:  count(s.interruptions),
		outcomeLabel:        string(s.outcome),
		supersededLabel:     map[bool]string{true: "true"}[s.superseded],
		failedLabel:         string(s.failed),
		testLabel:           string(s.test),
		takeoverLabel:       string(s.takeover),
		approvalsLabel:      count(s.approvals),
		recordUIDLabel:      string(s.recordUID),
	}
}

func (s stamp) annotations() map[string]string {
	return map[string]string{
		causeAnnotation: s.cause, rollbackCauseAnnotation: s.rollbackCause, shipsAnnotation: s.ships, secretsAnnotation: s.secrets,
		leftoversAnnotation: s.leftovers,
	}
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// overlay returns base with the given entries set, or removed where empty.
func overlay(base, entries map[string]string) map[string]string {
	merged := maps.Clone(base)
	if merged == nil {
		merged = map[string]string{}
	}
	for key, value := range entries {
		if merged[key] = value; value == "" {
			delete(merged, key)
		}
	}
	return merged
}

// Owner is the HelmRelease that a release belongs to. The zero value is nobody.
type Owner struct {
	Namespace string
	// name is shortened where it does not fit a label.
	name string
}

// shortenedMark cannot occur in the name of a HelmRelease.
const shortenedMark = "_"

func ownerFor(helmRelease types.NamespacedName) Owner {
	name := helmRelease.Name
	if len(name) > validation.LabelValueMaxLength {
		hash := shortHash([]byte(name))
		name = name[:validation.LabelValueMaxLength-len(hash)-len(shortenedMark)] + shortenedMark + hash
	}
	return Owner{Namespace: helmRelease.Namespace, name: name}
}

// Is reports whether the owner is that HelmRelease.
func (o Owner) Is(helmRelease types.NamespacedName) bool { return o == ownerFor(helmRelease) }

// Key names the HelmRelease, unless the name was too long to be stored whole.
func (o Owner) Key() (types.NamespacedName, bool) {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.name}, !strings.Contains(o.name, shortenedMark)
}

// IsRef reports whether the owner is that HelmRelease.
func (o Owner) IsRef(helmRelease model.Ref) bool { return o.Is(helmRelease.Key()) }

// Ref names the HelmRelease, unless the name was too long to be stored whole.
func (o Owner) Ref() (ref model.Ref, whole bool) {
	key, whole := o.Key()
	return model.Ref{Namespace: key.Namespace, Name: key.Name}, whole
}
