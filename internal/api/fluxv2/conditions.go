package fluxv2

import (
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	yes     = metav1.ConditionTrue
	no      = metav1.ConditionFalse
	unknown = metav1.ConditionUnknown
)

// movingCondition is the operator's own. It is there from when a move begins to uninstall the
// old release until the new one has been tried.
const movingCondition = "Moving"

// The reasons that helm-controller gives and its API does not declare.
const (
	reasonRetriesExceeded       = "RetriesExceeded"
	reasonMissingRollbackTarget = "MissingRollbackTarget"
	reasonAwaitingTests         = "AwaitingTests"
	reasonPendingRelease        = "PendingRelease"
	reasonValuesError           = "ValuesError"
	reasonReconcileError        = "ReconcileError"
	reasonDriftCorrected        = "DriftCorrected"
	reasonDriftCorrectionFailed = "DriftCorrectionFailed"
)

// condition returns nil if the status that is to be written has none of that type.
func (r *Report) condition(conditionType string) *metav1.Condition {
	return apimeta.FindStatusCondition(r.status.Conditions, conditionType)
}

// set sets a condition for the present generation. flush gives it its time.
func (r *Report) set(conditionType string, status metav1.ConditionStatus, reason, message string) {
	apimeta.SetStatusCondition(&r.status.Conditions, metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: redact.Presentable(message), ObservedGeneration: r.hr.Generation,
	})
}

func (r *Report) remove(conditionTypes ...string) {
	for _, conditionType := range conditionTypes {
		apimeta.RemoveStatusCondition(&r.status.Conditions, conditionType)
	}
}

// setReconciling says that work is under way or will follow. That rules Stalled out.
func (r *Report) setReconciling(reason, message string) {
	r.remove(meta.StalledCondition)
	r.set(meta.ReconcilingCondition, yes, reason, message)
}

// setStalled says that nothing more will be tried.
func (r *Report) setStalled(reason, message string) {
	r.remove(meta.ReconcilingCondition)
	r.set(meta.StalledCondition, yes, reason, message)
}

// setTimes gives each condition the time at which its status became what it is.
func (r *Report) setTimes() {
	for i := range r.status.Conditions {
		each := &r.status.Conditions[i]
		each.LastTransitionTime = storedTime(r.adapter.options.Clock.Now())
		if before := apimeta.FindStatusCondition(r.stored.Conditions, each.Type); before != nil && !conditionOf(*each).Transitions(conditionOf(*before)) {
			each.LastTransitionTime = before.LastTransitionTime
		}
	}
}

// isNews reports whether a condition says something that it did not say before the pass.
func (r *Report) isNews(conditionType string) bool {
	before, after := apimeta.FindStatusCondition(r.hr.Status.Conditions, conditionType), r.condition(conditionType)
	return after != nil && (before == nil || before.Status != after.Status || before.Message != after.Message)
}

func conditionOf(stored metav1.Condition) model.Condition {
	return model.Condition{Type: stored.Type, Status: stored.Status, Reason: stored.Reason, Message: stored.Message}
}
