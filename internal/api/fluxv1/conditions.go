package fluxv1

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const (
	yes     = metav1.ConditionTrue
	no      = metav1.ConditionFalse
	unknown = metav1.ConditionUnknown
)

type setting struct {
	condition v1.ConditionType
	status    metav1.ConditionStatus
}

// conditionsOf gives the conditions that each phase sets, as in Flux v1.
var conditionsOf = map[v1.Phase][]setting{
	v1.PhaseChartFetched:     {{v1.ConditionChartFetched, yes}},
	v1.PhaseChartFetchFailed: {{v1.ConditionChartFetched, no}, {v1.ConditionReleased, no}},
	v1.PhaseInstalling:       {{v1.ConditionDeployed, unknown}},
	v1.PhaseUpgrading:        {{v1.ConditionDeployed, unknown}},
	v1.PhaseDeployed:         {{v1.ConditionDeployed, yes}},
	v1.PhaseDeployFailed:     {{v1.ConditionDeployed, no}, {v1.ConditionReleased, no}},
	v1.PhaseTesting:          {{v1.ConditionTested, unknown}},
	v1.PhaseTested:           {{v1.ConditionTested, yes}},
	v1.PhaseTestFailed:       {{v1.ConditionTested, no}, {v1.ConditionReleased, no}},
	v1.PhaseSucceeded:        {{v1.ConditionReleased, yes}},
	v1.PhaseFailed:           {{v1.ConditionReleased, no}},
	v1.PhaseRollingBack:      {{v1.ConditionRolledBack, unknown}},
	v1.PhaseRolledBack:       {{v1.ConditionRolledBack, yes}},
	v1.PhaseRollbackFailed:   {{v1.ConditionRolledBack, no}},
}

// status is a HelmRelease's status with the means to set its conditions.
type status struct{ v1.HelmReleaseStatus }

// enter moves to a phase and sets its conditions.
func (s *status) enter(phase v1.Phase, message string) { s.enterBecause(phase, string(phase), message) }

// enterBecause is enter with a reason that is more exact than the phase.
func (s *status) enterBecause(phase v1.Phase, reason, message string) {
	s.Phase = phase
	for _, setting := range conditionsOf[phase] {
		s.set(setting.condition, setting.status, reason, message)
	}
}

// progressing says that work is under way.
func (s *status) progressing(reason, message string) {
	s.setReady(unknown, v1.ConditionReconciling, reason, message)
}

// retrying says that something failed and will be tried again.
func (s *status) retrying(reason, message string) {
	s.setReady(no, v1.ConditionReconciling, reason, message)
}

// stalled says that something failed and needs someone to act.
func (s *status) stalled(reason, message string) {
	s.setReady(no, v1.ConditionStalled, reason, message)
}

// setReady sets Ready, and with it Reconciling, Stalled or neither. kstatus expects those
// two to be present only while they are true.
func (s *status) setReady(ready metav1.ConditionStatus, also v1.ConditionType, reason, message string) {
	s.set(v1.ConditionReady, ready, reason, message)
	for _, kind := range []v1.ConditionType{v1.ConditionReconciling, v1.ConditionStalled} {
		if kind == also {
			s.set(kind, yes, reason, message)
		} else {
			s.remove(kind)
		}
	}
}

func (s *status) set(kind v1.ConditionType, value metav1.ConditionStatus, reason, message string) {
	condition := v1.Condition{Type: kind, Status: value, Reason: reason, Message: redact.Presentable(message)}
	if existing := s.Condition(kind); existing != nil {
		*existing = condition
	} else {
		s.Conditions = append(s.Conditions, condition)
	}
}

func (s *status) remove(kind v1.ConditionType) {
	s.Conditions = slices.DeleteFunc(s.Conditions, func(c v1.Condition) bool { return c.Type == kind })
}

// setTimes dates the conditions that differ from the stored ones, gives the others their
// stored times, and sorts them.
func (s *status) setTimes(stored *v1.HelmReleaseStatus, now time.Time) {
	changedAt := new(metav1.NewTime(now).Rfc3339Copy())
	for i := range s.Conditions {
		next := &s.Conditions[i]
		next.LastTransitionTime, next.LastUpdateTime = changedAt, changedAt
		if before := stored.Condition(next.Type); before != nil && !conditionOf(*next).Transitions(conditionOf(*before)) {
			next.LastTransitionTime = before.LastTransitionTime
			if before.Reason == next.Reason && before.Message == next.Message {
				next.LastUpdateTime = before.LastUpdateTime
			}
		}
	}
	slices.SortStableFunc(s.Conditions, func(a, b v1.Condition) int { return cmp.Compare(a.Type, b.Type) })
}

func conditionOf(stored v1.Condition) model.Condition {
	return model.Condition{Type: string(stored.Type), Status: stored.Status, Reason: stored.Reason, Message: stored.Message}
}
