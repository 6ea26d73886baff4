package status

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// EventRepaired is the reason of the Event about a repair of drift.
const EventRepaired = "DriftRepaired"

// Drift sets the Drifted condition, and sends an Event for what is new.
func (r *Report) Drift(found release.Drift, err error, secrets *redact.Secrets) {
	if len(found.Repaired) > 0 {
		r.Event(corev1.EventTypeNormal, EventRepaired, secrets.Scrub("repaired: "+strings.Join(found.Repaired, "; ")))
	}
	status, reason, message := yes, v1.ReasonDriftDetected, strings.Join(found.Found, "; ")
	switch {
	case found.Failed:
		reason = v1.ReasonDriftRepairFailed
	case found.Contested:
		reason, message = v1.ReasonDriftContested, message+": repairs are slowing down; stop that writer, or add the path to spec.driftDetection.ignore"
	case message != "":
	case err != nil:
		status, reason, message = unknown, v1.ReasonDriftUnknown, err.Error()
	case found.Checked:
		status, reason, message = no, v1.ReasonNoDrift, "the objects are as the deployed manifest says"
	default:
		r.Remove(v1.ConditionDrifted)
		return
	}
	r.set(v1.ConditionDrifted, status, reason, secrets.Scrub(message))
	before, after := r.hr.Status.Condition(v1.ConditionDrifted), r.Condition(v1.ConditionDrifted)
	if status != no && (before == nil || before.Message != after.Message) {
		r.Event(corev1.EventTypeWarning, reason, after.Message)
	}
}
