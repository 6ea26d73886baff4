package render

import (
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
)

// helm3 follows the install and upgrade actions of Helm 3.
type helm3 struct{}

func (helm3) load(c Chart) (*chart.Chart, error) { return c.Load() }

func (helm3) reuse(values map[string]any, running Reused) (defaults, merged map[string]any, err error) {
	defaults, err = chartutil.CoalesceValues(running.Chart, running.Values)
	return defaults, ReuseValues(values, running.Values), err
}

func (helm3) processDependencies(c *chart.Chart, values map[string]any) (processedChart, error) {
	return helm3Chart{c}, chartutil.ProcessDependenciesWithMerge(c, values)
}

type helm3Chart struct{ chart *chart.Chart }

func (c helm3Chart) stored() (*chart.Chart, error) { return c.chart, nil }

func (c helm3Chart) coalesce(values map[string]any) (map[string]any, error) {
	return chartutil.CoalesceValues(c.chart, values)
}

func (c helm3Chart) render(ctx context.Context, in inputs, r revision, lookup lookupProvider) (*Result, error) {
	const skipSchemas = true // CheckValues does that.
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(c.chart, in.Values, chartutil.ReleaseOptions{
		Name: r.Name, Namespace: r.Namespace, Revision: r.Number, IsInstall: r.IsInstall, IsUpgrade: !r.IsInstall,
	}, helm3Capabilities(r), skipSchemas)
	if err != nil {
		return nil, err
	}
	files, err := engine.RenderWithClientProvider(c.chart, scope, lookup)
	if err != nil {
		return nil, err
	}
	notes := takeNotes(files, c.chart.Name())
	result, err := sortAsHelm3(files)
	if err != nil {
		return nil, err
	}
	result.Notes = notes
	// Helm 3 post-renders the sorted manifest, and no hooks.
	result.Manifest, err = postRender(ctx, result.Manifest, in.PostRenderers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", postRenderFailed, err)
	}
	return result, nil
}

func helm3Capabilities(r revision) *chartutil.Capabilities {
	kube, build := r.Capabilities.KubeVersion, chartutil.DefaultCapabilities.HelmVersion
	if r.hasOtherVersions() {
		kube = previousMinorVersion(kube)
		build.Version, build.GitCommit, build.GitTreeState, build.GoVersion = "v3.18.0", "0000000", "dirty", "go1.24"
	}
	return &chartutil.Capabilities{
		APIVersions: r.Capabilities.APIVersions, HelmVersion: build,
		KubeVersion: chartutil.KubeVersion{Version: kube.GitVersion, Major: kube.Major, Minor: kube.Minor},
	}
}

// sortAsHelm3 parts rendered files into hooks and a manifest, in the order of installation.
func sortAsHelm3(files map[string]string) (*Result, error) {
	found, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, document := range documents {
		writeDocument(&text, document.Name, document.Content)
	}
	result := &Result{Manifest: text.String()}
	for _, h := range found {
		result.Hooks = append(result.Hooks, &hooks.Hook{
			Name: h.Name, Kind: h.Kind, Path: h.Path, Manifest: h.Manifest, Weight: h.Weight,
			Events:            convertStrings[hooks.Event](h.Events),
			DeletePolicies:    convertStrings[hooks.DeletePolicy](h.DeletePolicies),
			OutputLogPolicies: convertStrings[string](h.OutputLogPolicies),
		})
	}
	return result, nil
}
