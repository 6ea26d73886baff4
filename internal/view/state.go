package view

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// State sums a HelmRelease up in a word and a sentence. It is the Ready condition,
// unless that describes an older spec or leaves out drift.
type State struct {
	Ready           metav1.ConditionStatus
	Reason, Message string
}

// Reasons that no condition has. They are given only here.
const (
	ReasonPending  = "Pending"
	ReasonDeleting = "Deleting"
	ReasonDeleted  = "Deleted"
	ReasonDrifted  = "Drifted"
)

var pending = State{metav1.ConditionUnknown, ReasonPending, "the operator has yet to act on this spec"}

// Succeeded reports whether the release is as the spec asks.
func (s State) Succeeded() bool { return s.Reason == model.ReasonSucceeded }

// Held reports whether a change waits for a person or for a window, so that waiting for
// it to finish is of no use.
func (s State) Held() bool {
	return s.Reason == model.ReasonSuspended || s.Reason == model.ReasonAwaitingApproval || s.Reason == model.ReasonOutsideWindow ||
		s.Reason == model.ReasonManualRollback
}

// Failing reports whether the release has failed, or is unhealthy.
func (hr *HelmRelease) Failing() bool {
	return (hr.State.Ready == metav1.ConditionFalse && hr.State.Reason != model.ReasonDependencyNotReady) || hr.Reported.Health.Status == metav1.ConditionFalse
}

// Message is that of the State, or that of the condition Healthy if the release has succeeded and is not healthy.
func (hr *HelmRelease) Message() string {
	if health := hr.Reported.Health; hr.State.Succeeded() && health.Status == metav1.ConditionFalse {
		return health.Message()
	}
	return hr.State.Message
}

// Waiting reports whether a gate holds the release. That includes a suspension and a rollback by hand.
func (hr *HelmRelease) Waiting() bool {
	return hr.State.Held() || hr.State.Reason == model.ReasonAwaitingDependants || slices.Contains(model.HoldReasons, hr.State.Reason)
}

// Health is one word for the condition Healthy. It is empty if there is none.
func (hr *HelmRelease) Health() string {
	if reason := hr.Reported.Health.Reason; reason != model.ReasonHealthUnknown {
		return reason
	}
	return string(metav1.ConditionUnknown)
}

func stateOf(def *model.Def) State {
	ready, drifted := def.Reported.Ready, conditionOf(def, conditionDrifted)
	// behind is set while the status does not describe the present spec.
	behind := ready == model.Condition{} || def.Reported.ObservedGeneration != def.Generation
	switch {
	case behind && !def.Deleting && slices.Contains(underWay, ready.Reason):
		// The action began under an older spec. It either serves the new one too or is
		// about to be interrupted, and until then its progress is the best thing to show.
		return State{metav1.ConditionUnknown, ready.Reason, ready.Message}
	case behind && ready.Reason == reasonUninstalling:
		return State{ready.Status, ready.Reason, ready.Message}
	case behind && def.Deleting:
		return State{metav1.ConditionUnknown, ReasonDeleting, "the release is being uninstalled"}
	case behind:
		return pending
	case def.Reported.Succeeded() && drifted.Status == metav1.ConditionTrue:
		return State{ready.Status, ReasonDrifted, drifted.Message}
	}
	return State{ready.Status, ready.Reason, ready.Message}
}

// conditionOf returns the zero value for a condition that the status does not have.
func conditionOf(def *model.Def, kind string) model.Condition {
	for _, condition := range def.Reported.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return model.Condition{}
}
