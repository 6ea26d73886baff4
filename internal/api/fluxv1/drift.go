package fluxv1

import (
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// setDrift sets the Drifted condition, and sends an Event for what is new. checkError is
// why the objects could not be compared.
func (r *Report) setDrift(drift model.Drift, checkError string) {
	if len(drift.Repaired) > 0 {
		r.Event(model.Event{Reason: eventRepaired, Message: "repaired: " + strings.Join(drift.Repaired, "; ")})
	}
	drifted, reason, message := yes, v1.ReasonDriftDetected, strings.Join(drift.Found, "; ")
	switch {
	case drift.Failed:
		reason = v1.ReasonDriftRepairFailed
	case drift.Contested:
		reason, message = v1.ReasonDriftContested, message+": repairs are slowing down; stop that writer, or add the path to spec.driftDetection.ignore"
	case message != "":
	case checkError != "":
		drifted, reason, message = unknown, v1.ReasonDriftUnknown, checkError
	case drift.Checked:
		drifted, reason, message = no, v1.ReasonNoDrift, "the objects are as the deployed manifest says"
	default:
		r.status.remove(v1.ConditionDrifted)
		return
	}
	r.status.set(v1.ConditionDrifted, drifted, reason, message)
	before, after := r.hr.Status.Condition(v1.ConditionDrifted), r.status.Condition(v1.ConditionDrifted)
	if drifted != no && (before == nil || before.Message != after.Message) {
		r.Event(model.Event{Warning: true, Reason: reason, Message: after.Message})
	}
}
