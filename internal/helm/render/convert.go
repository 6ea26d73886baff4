package render

import (
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
)

type metadata4 = metadata[chart4.Maintainer, chart4.Dependency]

// toHelm4 returns a chart in Helm 4's type. The two share their values and file contents.
func toHelm4(c *chart.Chart) (*chart4.Chart, error) {
	fields, err := recode[metadata4](metadata3(*c.Metadata))
	if err != nil {
		return nil, err
	}
	converted := &chart4.Chart{
		Metadata: new(chart4.Metadata(fields)), Values: c.Values, Schema: c.Schema,
		Templates: filesToHelm4(c.Templates), Files: filesToHelm4(c.Files),
	}
	for _, subchart := range c.Dependencies() {
		dependency, err := toHelm4(subchart)
		if err != nil {
			return nil, err
		}
		converted.AddDependency(dependency)
	}
	return converted, nil
}

// toHelm3 is the reverse of toHelm4.
func toHelm3(c *chart4.Chart) (*chart.Chart, error) {
	fields, err := recode[metadata3](metadata4(*c.Metadata))
	if err != nil {
		return nil, err
	}
	converted := &chart.Chart{
		Metadata: new(chart.Metadata(fields)), Values: c.Values, Schema: c.Schema,
		Templates: filesToHelm3(c.Templates), Files: filesToHelm3(c.Files),
	}
	for _, subchart := range c.Dependencies() {
		dependency, err := toHelm3(subchart)
		if err != nil {
			return nil, err
		}
		converted.AddDependency(dependency)
	}
	return converted, nil
}

// recode copies a value into another type that has the same fields.
func recode[To any](from any) (to To, err error) {
	encoded, err := encoding.Marshal(from)
	if err == nil {
		err = decoding.Unmarshal(encoded, &to)
	}
	return to, err
}

func filesToHelm4(files []*chart.File) (converted []*common.File) {
	for _, file := range files {
		converted = append(converted, &common.File{Name: file.Name, Data: file.Data})
	}
	return converted
}

func filesToHelm3(files []*common.File) (converted []*chart.File) {
	for _, file := range files {
		converted = append(converted, &chart.File{Name: file.Name, Data: file.Data})
	}
	return converted
}
