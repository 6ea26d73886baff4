package view

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
)

// RolloutState sums up a rollout, or one of its stages.
type RolloutState string

// The states, from the best to the worst.
const (
	RolloutDone RolloutState = "done"
	// RolloutWaiting is for a stage that waits for an earlier one, a person or a window.
	RolloutWaiting     RolloutState = "waiting"
	RolloutSoaking     RolloutState = "soaking"
	RolloutProgressing RolloutState = "progressing"
	RolloutStopped     RolloutState = "stopped"
)

var rolloutStates = []RolloutState{RolloutDone, RolloutWaiting, RolloutSoaking, RolloutProgressing, RolloutStopped}

func worse(a, b RolloutState) RolloutState {
	return rolloutStates[max(slices.Index(rolloutStates, a), slices.Index(rolloutStates, b))]
}

// Rollout is HelmReleases in the order in which a change reaches them. Its JSON is what `rollout status -o json` prints.
type Rollout struct {
	State  RolloutState   `json:"state"`
	Stages []RolloutStage `json:"stages"`
}

// RolloutStage is the HelmReleases that are equally far from the start.
type RolloutStage struct {
	State        RolloutState    `json:"state"`
	HelmReleases []RolloutMember `json:"helmReleases"`
}

// RolloutMember is one HelmRelease of a stage.
type RolloutMember struct {
	HelmRelease string       `json:"helmRelease"`
	State       RolloutState `json:"state"`
	Reason      string       `json:"reason"`
	Message     string       `json:"message"`
	Health      string       `json:"health,omitempty"`
	Revision    string       `json:"revision,omitempty"`
	// SoakEnds is set while the HelmRelease is healthy, but not yet for as long as a later stage asks.
	SoakEnds time.Time `json:"soakEnds,omitzero"`
	// Of is the HelmRelease itself, and DependsOn all that it waits for, with the matches of its selectors.
	Of        *HelmRelease `json:"-"`
	DependsOn []model.Ref  `json:"-"`
}

// RolloutOf orders HelmReleases by their dependencies on each other. It makes no request.
func RolloutOf(helmReleases []*HelmRelease, now time.Time) Rollout {
	match, byRef, soaks := matcherOf(helmReleases), map[model.Ref]*model.Def{}, map[model.Ref]time.Duration{}
	for _, hr := range helmReleases {
		byRef[hr.Ref] = match.Expand(hr.Def)
		for _, stage := range hr.EarlierStages {
			for _, member := range match.Members(hr.Def, stage) {
				soaks[member.Ref] = max(soaks[member.Ref], stage.Soak)
			}
		}
	}
	rollout, depths := Rollout{State: RolloutDone}, map[model.Ref]int{}
	for _, hr := range helmReleases {
		depth := depthOf(hr.Ref, byRef, depths)
		for len(rollout.Stages) <= depth {
			rollout.Stages = append(rollout.Stages, RolloutStage{State: RolloutDone})
		}
		member, stage := memberOf(hr, soaks[hr.Ref], now), &rollout.Stages[depth]
		member.Of, member.DependsOn = hr, byRef[hr.Ref].DependsOn
		stage.HelmReleases, stage.State, rollout.State = append(stage.HelmReleases, member), worse(stage.State, member.State), worse(rollout.State, member.State)
	}
	// Only a cycle leaves a stage empty.
	rollout.Stages = slices.DeleteFunc(rollout.Stages, func(stage RolloutStage) bool { return stage.HelmReleases == nil })
	return rollout
}

// matcherOf looks for the members of each stage once, however many HelmReleases wait for it.
func matcherOf(helmReleases []*HelmRelease) gate.Matcher {
	known := map[string][]*model.Def{}
	return func(stage model.EarlierStage) []*model.Def {
		key := stage.String() + string(stage.Ref.API)
		if _, isKnown := known[key]; !isKnown {
			known[key] = nil
			for _, hr := range helmReleases {
				if stage.Matches(hr.Def) {
					known[key] = append(known[key], hr.Def)
				}
			}
		}
		return known[key]
	}
}

// depthOf is the length of the longest chain of dependencies below a HelmRelease. known has the depths so far.
func depthOf(ref model.Ref, defs map[model.Ref]*model.Def, known map[model.Ref]int) int {
	if _, isKnown := known[ref]; !isKnown {
		// This entry ends the walk round a cycle.
		known[ref] = 0
		var depth int
		for _, dependency := range defs[ref].DependsOn {
			if defs[dependency] != nil {
				depth = max(depth, depthOf(dependency, defs, known)+1)
			}
		}
		known[ref] = depth
	}
	return known[ref]
}

func memberOf(hr *HelmRelease, soak time.Duration, now time.Time) RolloutMember {
	health := hr.Reported.Health
	member := RolloutMember{
		HelmRelease: hr.Ref.String(), State: RolloutDone, Reason: hr.State.Reason, Message: hr.State.Message, Health: hr.Health(), Revision: hr.Reported.Revision,
	}
	if hr.State.Ready == metav1.ConditionTrue && health.Status != "" && health.Status != metav1.ConditionTrue {
		member.Message = health.Message()
	}
	switch end := gate.SoakEnd(hr.Def, soak); {
	case hr.Failing() || hr.RollbackTo != 0:
		member.State = RolloutStopped
	case hr.Waiting():
		member.State = RolloutWaiting
	case hr.State.Ready != metav1.ConditionTrue || health.Status == metav1.ConditionUnknown:
		member.State = RolloutProgressing
	case health.Status == metav1.ConditionTrue && end.After(now):
		member.State, member.SoakEnds = RolloutSoaking, end.UTC()
	}
	return member
}
