package fluxv1

import (
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// setHealth sets the condition Healthy, and sends an Event when it turns false.
func (r *Report) setHealth(health model.Health) {
	if health.Status == "" {
		r.status.remove(v1.ConditionHealthy)
		return
	}
	r.status.set(v1.ConditionHealthy, health.Status, health.Reason, health.Message())
	if before := r.hr.Status.Condition(v1.ConditionHealthy); health.Status == no && (before == nil || before.Status != no) {
		r.Event(model.Event{Warning: true, Reason: model.EventUnhealthy, Message: health.Message()})
	}
}
