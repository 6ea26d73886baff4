package cli

import (
	"regexp"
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

func stateOf(hr *v1.HelmRelease) state {
	ready, drifted := hr.Status.Condition(v1.ConditionReady), hr.Status.Condition(v1.ConditionDrifted)
	behind := ready == nil || hr.Status.ObservedGeneration != hr.Generation
	switch {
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

func age(since time.Time) string { return duration.HumanDuration(time.Since(since)) }
