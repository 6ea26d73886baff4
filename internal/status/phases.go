package status

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
