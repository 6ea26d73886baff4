package fluxv2

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// sourcesOver returns Sources whose API server has no ExternalArtifacts, lets nothing be listed, and has the
// objects that are given by "<resource>/<name>". It counts the attempts to list.
func sourcesOver(t *testing.T, options SourcesOptions, objects map[string]string) (*Sources, *atomic.Int64) {
	t.Helper()
	var lists atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, name, named := strings.Cut(r.URL.Path, "/namespaces/shop/")
		switch {
		case strings.Contains(r.URL.Path, "externalartifacts"), named && objects[name] == "":
			http.NotFound(w, r)
		case !named:
			lists.Add(1)
			w.WriteHeader(http.StatusForbidden)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"apiVersion": "source.toolkit.fluxcd.io/v1", "metadata": {"namespace": "shop", "name": "a", "generation": 4}, %s}`, objects[name])
		}
	}))
	t.Cleanup(server.Close)
	clients, err := cluster.NewClients(&rest.Config{Host: server.URL, QPS: -1})
	require.NoError(t, err)
	watches, err := cluster.NewWatches(clients, cluster.WatchScope{})
	require.NoError(t, err)
	options.Clock = clock.RealClock{}
	sources := NewSources(clients, watches, options)
	t.Cleanup(sources.Close)
	return sources, &lists
}

func TestKindsThatAreAbsentOrMayNotBeListed(t *testing.T) {
	sources, lists := sourcesOver(t, SourcesOptions{}, map[string]string{
		"ocirepositories/a": `"kind": "OCIRepository", "status": {"observedGeneration": 4, "artifact": {"url": "u"}}`,
	})
	_, _, err := sources.Locate(t.Context(), model.ChartObject{Kind: kindExternalArtifact, Namespace: "shop", Name: "a"}, func(model.ChartObject) {})
	require.ErrorIs(t, err, errNotServed)
	for range 3 {
		source, watched, err := sources.Locate(t.Context(), model.ChartObject{Kind: kindOCIRepository, Namespace: "shop", Name: "a"}, func(model.ChartObject) {})
		require.NoError(t, err)
		require.False(t, watched)
		require.Equal(t, "u", source.Artifact.URL)
	}
	require.EqualValues(t, 1, lists.Load())
}

func TestSpecChartBesideAHelmChartFromBefore(t *testing.T) {
	objects := map[string]string{
		"helmrepositories/repo": `"kind": "HelmRepository", "spec": {"url": "http://127.0.0.1:1"}`,
		"helmcharts/shop-web": `"kind": "HelmChart", "status": {"observedGeneration": 4, "artifact": {"url": "u"}},
			"spec": {"chart": "a", "interval": "10m", "valuesFiles": ["old"], "sourceRef": {"kind": "HelmRepository", "name": "repo"}}`,
	}
	locate := func(options SourcesOptions, file string) (model.ChartSource, error) {
		sources, _ := sourcesOver(t, options, objects)
		hr := releaseWithSource(t, "chart: {spec: {chart: a, valuesFiles: ["+file+"], sourceRef: {kind: HelmRepository, name: repo}}}")
		source, _, err := sources.Locate(t.Context(), *DefOf(hr, options.Settings).Chart.Object, func(model.ChartObject) {})
		return source, err
	}
	suffix := func(options SourcesOptions, file string) string {
		source, err := locate(options, file)
		require.NoError(t, err)
		return source.Direct.ValuesSuffix
	}
	_, err := locate(SourcesOptions{}, "new")
	require.ErrorContains(t, err, "not yet as spec.chart describes it")

	plan := SourcesOptions{ReadOnly: true}
	source, err := locate(plan, "old")
	require.NoError(t, err)
	require.Equal(t, "u", source.Artifact.URL)
	require.Equal(t, "5", suffix(plan, "new"))

	direct := SourcesOptions{Settings: Settings{DirectSources: true}}
	require.Equal(t, "4", suffix(direct, "old"))
	require.Regexp(t, "^[0-9a-f]{8}$", suffix(direct, "new"))
	require.NotEqual(t, suffix(direct, "new"), suffix(direct, "newer"))
}
