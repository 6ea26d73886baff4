package render

import (
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Chart is a chart with all its subcharts.
type Chart interface {
	// Digest differs for charts whose files differ.
	Digest() string
	// Load returns a copy that the caller may change.
	Load() (*chart.Chart, error)
}

// Input is what a release is made from.
type Input struct {
	Helm  model.HelmVersion
	Chart Chart
	// Values is never changed.
	Values map[string]any
	// Reuse is nil unless the values of the running revision are reused.
	Reuse *Reused
}

// Reused is the chart and the values in the record of the running revision.
type Reused struct {
	Chart  *chart.Chart
	Values map[string]any
}

// Resolved is a chart and values as an install or upgrade stores them in its record:
// with reused values merged in, and disabled subcharts taken out. It may be rendered
// any number of times, and must not be changed.
type Resolved struct {
	Chart  *chart.Chart
	Values map[string]any

	// source and inputs are what a child needs to arrive at the same chart.
	source Chart
	inputs inputs
}

// Resolve does what Helm does with a chart and values before it renders them.
func Resolve(input Input) (*Resolved, error) {
	helm := rulesOf(input.Helm)
	loaded, err := helm.load(input.Chart)
	if err != nil {
		return nil, err
	}
	in := inputs{Helm: input.Helm, Values: copyValues(input.Values)}
	if input.Reuse != nil {
		in.Defaults, in.Values, err = helm.reuse(in.Values, *input.Reuse)
		if err != nil {
			return nil, fmt.Errorf("failed to rebuild old values: %w", err)
		}
	}
	if err := checkExpansion(loaded, in); err != nil {
		return nil, err
	}
	processed, err := in.process(loaded)
	if err != nil {
		return nil, err
	}
	stored, err := processed.stored()
	if err != nil {
		return nil, err
	}
	return &Resolved{Chart: stored, Values: in.Values, source: input.Chart, inputs: in}, nil
}

// ReuseValues returns values laid over the stored values of the running revision, as
// `helm upgrade --reuse-values` does. It changes neither.
func ReuseValues(values, stored map[string]any) map[string]any {
	return chartutil.CoalesceTables(copyValues(values), copyValues(stored))
}

func copyValues(values map[string]any) map[string]any {
	if values == nil {
		return map[string]any{}
	}
	return runtime.DeepCopyJSON(values)
}

// File is a file of a chart.
type File struct {
	Name string
	Data []byte
}

// CRDFiles returns the files in the crds/ folders of the chart and its enabled
// subcharts. Their names begin with the chart's, as in "shop/charts/db/crds/a.yaml".
func (r *Resolved) CRDFiles() []File {
	var files []File
	for _, crd := range r.Chart.CRDObjects() {
		files = append(files, File{crd.Filename, crd.File.Data})
	}
	return files
}
