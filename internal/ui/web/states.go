package web

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// state is how the fleet sorts and counts a HelmRelease. Each has a word and a sign beside its colour.
type state struct {
	// Name is for URLs and for the style sheet.
	Name, Label, Sign string
	NeedsPerson       bool
}

var (
	stateFailing     = &state{"failing", "Failing", "✕", true}
	stateApproval    = &state{"approval", "Needs approval", "!", true}
	stateRolledBack  = &state{"rolled-back", "Rolled back", "↶", true}
	stateDrifted     = &state{"drifted", "Drifted", "≠", true}
	stateProgressing = &state{"progressing", "In progress", "↻", false}
	stateWaiting     = &state{"waiting", "Waiting", "…", false}
	stateSuspended   = &state{"suspended", "Suspended", "‖", false}
	stateReady       = &state{"ready", "Ready", "✓", false}

	// states are in the order of the fleet.
	states = []*state{stateFailing, stateApproval, stateRolledBack, stateDrifted, stateProgressing, stateWaiting, stateSuspended, stateReady}
)

func stateOf(hr *view.HelmRelease) *state {
	switch reason := hr.State.Reason; {
	case hr.AwaitsApproval():
		return stateApproval
	case reason == model.ReasonSuspended:
		return stateSuspended
	case hr.Failing():
		return stateFailing
	case reason == model.ReasonManualRollback:
		return stateRolledBack
	case reason == view.ReasonDrifted:
		return stateDrifted
	case hr.Waiting():
		return stateWaiting
	case hr.State.Ready != metav1.ConditionTrue || hr.Reported.Health.Reason == model.ReasonProgressing:
		return stateProgressing
	}
	return stateReady
}

// localCluster is the name of the cluster that has the HelmReleases.
const localCluster = "in-cluster"

// clusterOf names a remote cluster after the Secret that has its kubeconfig.
func clusterOf(hr *view.HelmRelease) string {
	if hr.KubeConfig == nil {
		return localCluster
	}
	return cmp.Or(hr.KubeConfig.Secret, "unknown")
}
