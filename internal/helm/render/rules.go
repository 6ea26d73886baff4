package render

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmoperator/helm-operator/internal/model"
)

// rules is what differs between Helm 3 and Helm 4. Charts come and go in Helm 3's type.
type rules interface {
	// load returns a copy of a chart, with its values.yaml read as this Helm reads it.
	load(Chart) (*chart.Chart, error)
	// reuse returns the defaults and the values of `helm upgrade --reuse-values`.
	reuse(values map[string]any, running Reused) (defaults, merged map[string]any, err error)
	// processDependencies applies aliases, conditions, tags and import-values. It may change the chart.
	processDependencies(c *chart.Chart, values map[string]any) (processedChart, error)
}

// processedChart is a chart that has only its enabled subcharts.
type processedChart interface {
	// stored returns the chart for a release's record.
	stored() (*chart.Chart, error)
	// coalesce lays values over those of the chart and its subcharts.
	coalesce(values map[string]any) (map[string]any, error)
	// render runs the templates and the post-renderers. Only a child may call it.
	render(context.Context, inputs, revision, lookupProvider) (*Result, error)
}

func rulesOf(version model.HelmVersion) rules {
	if version == model.Helm4 {
		return helm4{}
	}
	return helm3{}
}

// process returns a loaded chart with the inputs' defaults, and its dependencies processed.
func (in inputs) process(loaded *chart.Chart) (processedChart, error) {
	if in.Defaults != nil {
		loaded.Values = in.Defaults
	}
	return rulesOf(in.Helm).processDependencies(loaded, in.Values)
}

// takeNotes removes the notes of all charts from rendered files, and returns those of the top chart.
func takeNotes(files map[string]string, chartName string) string {
	const notesFile = "NOTES.txt"
	notes := files[path.Join(chartName, "templates", notesFile)]
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, notesFile) })
	return notes
}

// writeDocument adds a document to a manifest, with the name of its template.
func writeDocument(text *strings.Builder, template, content string) {
	fmt.Fprintf(text, "---\n# Source: %s\n%s\n", template, content)
}

func convertStrings[To, From ~string](from []From) (to []To) {
	for _, text := range from {
		to = append(to, To(text))
	}
	return to
}
