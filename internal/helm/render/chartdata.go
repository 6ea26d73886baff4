package render

import (
	"helm.sh/helm/v3/pkg/chart"
)

// chartData is a loaded chart in the form in which it is sent to a child. Helm's own
// type hides its subcharts from an encoder.
type chartData struct {
	Metadata         metadata3
	Values           map[string]any
	Schema           []byte
	Templates, Files []*chart.File
	Subcharts        []chartData
}

// metadata has the fields of Chart.yaml, and converts to the Metadata of either Helm.
// It lacks their omitempty tags, which would turn `dependencies: []` into no such field.
// Helm processes the dependencies of subcharts in the first case, and not in the second.
type metadata[Maintainer, Dependency any] struct {
	Name, Home                                    string
	Sources                                       []string
	Version, Description                          string
	Keywords                                      []string
	Maintainers                                   []*Maintainer
	Icon, APIVersion, Condition, Tags, AppVersion string
	Deprecated                                    bool
	Annotations                                   map[string]string
	KubeVersion                                   string
	Dependencies                                  []*Dependency
	Type                                          string
}

type metadata3 = metadata[chart.Maintainer, chart.Dependency]

func dataOf(c *chart.Chart) chartData {
	data := chartData{Metadata: metadata3(*c.Metadata), Values: c.Values, Schema: c.Schema, Templates: c.Templates, Files: c.Files}
	for _, subchart := range c.Dependencies() {
		data.Subcharts = append(data.Subcharts, dataOf(subchart))
	}
	return data
}

func (d chartData) chart() *chart.Chart {
	c := &chart.Chart{Metadata: new(chart.Metadata(d.Metadata)), Values: d.Values, Schema: d.Schema, Templates: d.Templates, Files: d.Files}
	for _, subchart := range d.Subcharts {
		c.AddDependency(subchart.chart())
	}
	return c
}
