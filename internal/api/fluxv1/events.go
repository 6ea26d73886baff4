package fluxv1

import (
	"github.com/go-kit/log/level"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// The reasons of the Events that follow from an Outcome, beside model.EventSynced.
const (
	eventFailed     = "FailedReleaseSync"
	eventSourceDown = "SourceUnavailable"
	eventRepaired   = "DriftRepaired"
)

// Event sends an Event about the HelmRelease, and logs it.
func (r *Report) Event(event model.Event) {
	eventType, logger := corev1.EventTypeNormal, level.Info(r.writer.Logger)
	if event.Warning {
		eventType, logger = corev1.EventTypeWarning, level.Warn(r.writer.Logger)
	}
	message := redact.Presentable(event.Message)
	r.writer.Events.Event(r.hr, eventType, event.Reason, message)
	_ = logger.Log("helmrelease", r.hr.Key().String(), "event", event.Reason, "msg", message)
}

// announceReady sends an Event for a new success or failure. A held plan has had its own.
func (r *Report) announceReady() {
	ready := r.status.Condition(v1.ConditionReady)
	if !r.readyChanged() || ready.Status == unknown || ready.Reason == v1.ReasonSuspended || r.status.Plan != nil {
		return
	}
	if ready.Status == yes {
		r.Event(model.Event{Reason: model.EventSynced, Message: ready.Message})
	} else {
		r.Event(model.Event{Warning: true, Reason: eventFailed, Message: ready.Message})
	}
}

// readyChanged reports whether Ready says something that it did not say before the pass.
func (r *Report) readyChanged() bool {
	before, after := r.hr.Status.Condition(v1.ConditionReady), r.status.Condition(v1.ConditionReady)
	return after != nil && (before == nil || before.Status != after.Status || before.Message != after.Message)
}
