package render

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestDifferencesBetweenHelm3AndHelm4(t *testing.T) {
	const values = "{{ toJson .Values }}"
	for name, c := range map[string]struct {
		notes  string
		files  files
		v3, v4 string
	}{
		"the version":          {notes: `{{ substr 0 3 .Capabilities.HelmVersion.Version }}`, v3: "v3.", v4: "v4."},
		"a default of null":    {notes: values, files: files{"values.yaml": "a: null\nb: {c: null}"}, v3: `{"a":null,"b":{"c":null}}`, v4: `{"b":{}}`},
		"several documents":    {notes: values, files: files{"values.yaml": "a: 1\n---\nb: 2"}, v3: `{"a":1}`, v4: `{"a":1,"b":2}`},
		"the type of .Chart":   {notes: `{{ kindOf .Chart }}`, v3: "struct", v4: "map"},
		"a subchart's default": {notes: "{{ toJson .Values.db.b }}", files: files{"charts/db/Chart.yaml": chartYAML("db", ""), "charts/db/values.yaml": "a: 1\n---\nb: 2"}, v3: "null", v4: "2"},
	} {
		for helm, want := range map[model.HelmVersion]string{model.Helm3: c.v3, model.Helm4: c.v4} {
			shop := chartOf(c.files)
			shop.files["templates/NOTES.txt"] = c.notes
			assert.Equal(t, want, mustRender(t, shared, install(t, Input{Helm: helm, Chart: shop})).Notes, "%s, %s", name, helm)
		}
	}
}

func TestOnlyHelm4HasItsFunctions(t *testing.T) {
	shop := notes(`{{ mustToYaml (list 1) }}`)
	_, err := shared.Render(t.Context(), install(t, Input{Helm: model.Helm3, Chart: shop}))
	require.ErrorContains(t, err, `function "mustToYaml" not defined`)
	require.Equal(t, "- 1", mustRender(t, shared, install(t, Input{Helm: model.Helm4, Chart: shop})).Notes)
}

func TestOnlyHelm4KeepsTheSpaceAtTheEndOfADocument(t *testing.T) {
	const source = "---\n# Source: shop/templates/a.yaml\n"
	document := configMap("a", "data:\n  text: |+\n    line")
	shop := chartOf(files{"templates/a.yaml": document + "\n\n"})
	assert.Equal(t, source+document+"\n", mustRender(t, shared, install(t, Input{Helm: model.Helm3, Chart: shop})).Manifest)
	assert.Equal(t, source+document+"\n\n\n", mustRender(t, shared, install(t, Input{Helm: model.Helm4, Chart: shop})).Manifest)
}

func TestHelm4GivesEachAliasItsOwnSubcharts(t *testing.T) {
	shop := chartOf(files{
		"Chart.yaml":                               chartYAML("shop", "dependencies: [{name: db, version: 1.0.0, alias: one}, {name: db, version: 1.0.0, alias: two}]"),
		"charts/db/Chart.yaml":                     chartYAML("db", ""),
		"charts/db/charts/backup/Chart.yaml":       chartYAML("backup", ""),
		"charts/db/charts/backup/templates/a.yaml": configMap("a", ""),
	})
	const first = "# Source: shop/charts/one/charts/backup/templates/a.yaml"
	assert.NotContains(t, mustRender(t, shared, install(t, Input{Helm: model.Helm3, Chart: shop})).Manifest, first)
	assert.Contains(t, mustRender(t, shared, install(t, Input{Helm: model.Helm4, Chart: shop})).Manifest, first)
}
