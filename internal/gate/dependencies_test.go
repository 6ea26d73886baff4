package gate

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestAReadyExprJudgesItsDependency(t *testing.T) {
	const ready, unready = metav1.ConditionTrue, metav1.ConditionUnknown
	alone, additive := &model.ReadyExpr{}, &model.ReadyExpr{Additive: true}
	holds, fails := model.ReadyExprResult{Holds: true}, model.ReadyExprResult{Problem: "no such key: x"}
	for name, row := range map[string]struct {
		expression *model.ReadyExpr
		status     metav1.ConditionStatus
		result     model.ReadyExprResult
		namespace  string
		why        string
	}{
		"none":                       {status: ready},
		"none, and not ready":        {status: unready, result: holds, why: NotReadyYet},
		"true, and not ready":        {expression: alone, status: unready, result: holds},
		"false, and ready":           {expression: alone, status: ready, why: "does not meet its readyExpr"},
		"additive, and not ready":    {expression: additive, status: unready, result: holds, why: NotReadyYet},
		"additive, and false":        {expression: additive, status: ready, why: "does not meet its readyExpr"},
		"an error":                   {expression: alone, result: fails, why: "has a readyExpr that cannot be evaluated: no such key: x"},
		"an error in another tenant": {expression: alone, result: fails, namespace: "other", why: "has a readyExpr that cannot be evaluated"},
	} {
		def, dependency := &model.Def{}, &model.Def{Ref: model.Ref{Namespace: row.namespace, Name: "db"}}
		dependency.Reported.Ready.Status = row.status
		if row.expression != nil {
			def.ReadyExprs = map[model.Ref]model.ReadyExpr{dependency.Ref: *row.expression}
		}
		require.Equal(t, row.why, WhyNotReadyFor(def, dependency, func() model.ReadyExprResult { return row.result }), name)
	}
}

func TestADependencyWithAReadyExprOfItsOwnNeedNotBeReady(t *testing.T) {
	plain, alone, additive := model.Ref{Name: "plain"}, model.Ref{Name: "alone"}, model.Ref{Name: "additive"}
	def := &model.Def{DependsOn: []model.Ref{alone, plain, additive}, ReadyExprs: map[model.Ref]model.ReadyExpr{alone: {}, additive: {Additive: true}}}
	require.Equal(t, []model.Ref{plain, additive}, NeedingReady(def).DependsOn)
	require.Equal(t, []model.Ref{alone, plain, additive}, def.DependsOn)
}
