package rig

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMissingSeriesIsNotZero(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `# TYPE flux_helm_operator_leader gauge
flux_helm_operator_leader 0
flux_helm_operator_repairs{release_name="web",target_namespace="a"} 2
flux_helm_operator_repairs{release_name="web",target_namespace="b"} 3
`)
	}))
	defer server.Close()
	operator := &Operator{URL: server.URL}

	for want, query := range map[float64][]string{
		0: {"leader"}, 5: {"repairs", `release_name="web"`}, 3: {"repairs", `target_namespace="b"`, `release_name="web"`},
	} {
		got, err := operator.Metric(query[0], query[1:]...)
		require.NoError(t, err, query)
		require.Equal(t, want, got, query)
		require.ErrorContains(t, operator.NoMetric(query[0], query[1:]...), "exists", query)
	}
	for _, query := range [][]string{{"lead"}, {"repairs", `release_name="db"`}, {"repairs", `name="web"`}} {
		_, err := operator.Metric(query[0], query[1:]...)
		require.ErrorIs(t, err, ErrNoSeries, query)
		require.NoError(t, operator.NoMetric(query[0], query[1:]...), query)
	}

	server.Close()
	require.Error(t, operator.NoMetric("lead"), "an operator that does not answer proves no absence")
}
