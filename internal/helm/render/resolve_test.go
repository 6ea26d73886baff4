package render

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
)

func TestResolveTakesOutDisabledSubcharts(t *testing.T) {
	shop := chartOf(files{
		"Chart.yaml": chartYAML("shop", "dependencies: [{name: db, version: 1.0.0, alias: main, import-values: [ports]}, "+
			"{name: cache, version: 1.0.0, condition: cache.enabled}]"),
		"Chart.lock":               "digest: locked",
		"charts/db/Chart.yaml":     chartYAML("db", ""),
		"charts/db/values.yaml":    "exports: {ports: {port: 5432}}",
		"charts/db/crds/db.yaml":   "of db",
		"charts/cache/Chart.yaml":  chartYAML("cache", ""),
		"charts/cache/crds/c.yaml": "of cache",
	})
	for _, helm := range bothHelms {
		values := map[string]any{"cache": map[string]any{"enabled": false}}
		resolved := install(t, Input{Helm: helm, Chart: shop, Values: values}).Resolved
		assert.Equal(t, []File{{"shop/charts/main/crds/db.yaml", []byte("of db")}}, resolved.CRDFiles())
		assert.Equal(t, map[string]any{"cache": map[string]any{"enabled": false}}, resolved.Values)
		assert.Equal(t, 5432.0, resolved.Chart.Values["port"])
		assert.Equal(t, "locked", resolved.Chart.Lock.Digest)
		require.Len(t, resolved.Chart.Metadata.Dependencies, 1)
		assert.Equal(t, "main", resolved.Chart.Metadata.Dependencies[0].Name)
	}
}

func TestReusedValuesIncludeTheOldDefaults(t *testing.T) {
	shop := chartOf(files{"values.yaml": "tag: new\nadded: true", "templates/NOTES.txt": "{{ toJson .Values }}"})
	for _, helm := range bothHelms {
		values, stored := map[string]any{"size": 2.0}, map[string]any{"size": 1.0, "zone": "a"}
		running := &chart.Chart{Metadata: &chart.Metadata{Name: "shop"}, Values: map[string]any{"tag": "old"}}
		request := install(t, Input{Helm: helm, Chart: shop, Values: values, Reuse: &Reused{running, stored}})

		assert.Equal(t, map[string]any{"size": 2.0, "zone": "a"}, request.Values)
		assert.Equal(t, `{"size":2,"tag":"old","zone":"a"}`, mustRender(t, shared, request).Notes)
		assert.Equal(t, map[string]any{"size": 2.0}, values)
		assert.Equal(t, map[string]any{"size": 1.0, "zone": "a"}, stored)
	}
}
