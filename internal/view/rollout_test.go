package view

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestStagesFollowTheLongestChainOfDependencies(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	healthy := func(name, stage string, after ...string) *HelmRelease {
		def := &model.Def{Ref: model.Ref{Namespace: "shop", Name: name}, Labels: map[string]string{"stage": stage}}
		def.Reported.Health = model.Health{Status: metav1.ConditionTrue, Since: now.Add(-time.Minute)}
		for _, earlier := range after {
			def.EarlierStages = append(def.EarlierStages, model.EarlierStage{
				Ref: model.Ref{Namespace: "shop"}, Selector: labels.SelectorFromSet(labels.Set{"stage": earlier}), Soak: map[string]time.Duration{"two": time.Hour}[earlier],
			})
		}
		return &HelmRelease{Def: def, State: State{Ready: metav1.ConditionTrue, Reason: model.ReasonSucceeded}}
	}
	describe := func(helmReleases ...*HelmRelease) string {
		rollout := RolloutOf(helmReleases, now)
		text := string(rollout.State) + ":"
		for _, stage := range rollout.Stages {
			text += " " + string(stage.State)
			for _, member := range stage.HelmReleases {
				text += strings.TrimPrefix(member.HelmRelease, "shop")
			}
		}
		return text
	}
	a, b, c, d := healthy("a", "one"), healthy("b", "one"), healthy("c", "two", "one"), healthy("d", "three", "one", "two")
	require.Equal(t, "done: done/a/b done/c", describe(c, a, b))
	d.State = State{Ready: metav1.ConditionUnknown, Reason: model.ReasonSoaking}
	require.Equal(t, "soaking: done/a/b soaking/c waiting/d", describe(d, c, a, b))
	b.Reported.Health.Status = metav1.ConditionFalse
	require.Equal(t, "stopped: stopped/a/b soaking/c waiting/d", describe(a, b, c, d))
	require.Equal(t, "done: done/y done/x", describe(healthy("x", "left", "right"), healthy("y", "right", "left")), "a cycle")
}
