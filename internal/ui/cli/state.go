package cli

import (
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// state is a HelmRelease's standing in a word and a sentence.
type state struct {
	ready           metav1.ConditionStatus
	reason, message string
}

// Reasons that only the commands give.
const (
	reasonPending  = "Pending"
	reasonDeleting = "Deleting"
	reasonDrifted  = "Drifted"
)

// underWay holds the reasons of Ready during an action.
var underWay = []string{string(v1.PhaseInstalling), string(v1.PhaseUpgrading), string(v1.PhaseRollingBack), string(v1.PhaseTesting)}

// needsApproval reports whether changes wait for a person. The operator also holds some
// whatever spec.approval says, such as one that would lose data.
func needsApproval(hr *v1.HelmRelease) bool {
	ready := hr.Status.Condition(v1.ConditionReady)
	return hr.Spec.Approval == v1.ApprovalManual || (ready != nil && ready.Reason == v1.ReasonAwaitingApproval)
}

func stateOf(hr *v1.HelmRelease) state {
	ready, drifted := hr.Status.Condition(v1.ConditionReady), hr.Status.Condition(v1.ConditionDrifted)
	behind := ready == nil || hr.Status.ObservedGeneration != hr.Generation
	switch {
	case behind && hr.DeletionTimestamp == nil && ready != nil && slices.Contains(underWay, ready.Reason):
		// The newer spec has joined this attempt, or is about to end it.
		return state{metav1.ConditionUnknown, ready.Reason, ready.Message}
	case behind && ready != nil && ready.Reason == v1.ReasonUninstalling:
		return state{ready.Status, ready.Reason, ready.Message}
	case behind && hr.DeletionTimestamp != nil:
		return state{metav1.ConditionUnknown, reasonDeleting, "the release is being uninstalled"}
	case behind:
		return state{metav1.ConditionUnknown, reasonPending, "the operator has yet to act on this spec"}
	case ready.Reason == string(v1.PhaseSucceeded) && drifted != nil && drifted.Status == metav1.ConditionTrue:
		return state{ready.Status, reasonDrifted, drifted.Message}
	}
	return state{ready.Status, ready.Reason, ready.Message}
}

func (s state) colour() colour {
	switch {
	case s.ready == metav1.ConditionFalse:
		return red
	case s.reason == string(v1.PhaseSucceeded):
		return green
	}
	return yellow
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40,}$`)

// short abbreviates a commit, and leaves a chart's version whole.
func short(revision string) string {
	if commitHash.MatchString(revision) {
		return revision[:7]
	}
	return revision
}

// age allows for a cluster whose clock is ahead of this machine's.
func age(since time.Time) string { return duration.HumanDuration(max(0, time.Since(since))) }
