package fluxv2

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestActionsThatCouldNeverSucceed(t *testing.T) {
	def := &model.Def{Ref: model.Ref{Name: strings.Repeat("a", 63)}, HealthChecks: []model.HealthCheck{{APIVersion: "v1", Kind: "Pod", Current: "true"}}}
	require.NoError(t, checkActions(def))

	def.HealthChecks[0].Current = "status.("
	failure := Problem{Err: checkActions(def)}.failure()
	require.Equal(t, model.ReasonInvalidCELExpression, failure.Reason)
	require.Contains(t, failure.Message, "spec.healthCheckExprs[0].current")

	def.Ref.Name += "a"
	failure = Problem{Err: checkActions(def)}.failure()
	require.Equal(t, model.ReasonInvalidSpec, failure.Reason)
	require.Contains(t, failure.Message, "has 64 characters")
}
