package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
)

// Options configures a Renderer. Zero values mean the defaults.
type Options struct {
	Timeout time.Duration
	Memory  int64
	// Fetch reads what a $ref in a schema names.
	Fetch func(ctx context.Context, url string) ([]byte, error)
	Clock clock.Clock
}

// Renderer renders charts.
type Renderer struct{ options Options }

// New returns a Renderer.
func New(options Options) *Renderer { return &Renderer{options} }

// Close ends the Renderer's work.
func (r *Renderer) Close() {}

// LimitError says that a chart needs more time or memory than a render may have.
type LimitError struct{ Chart, Limit string }

func (e *LimitError) Error() string { return fmt.Sprintf("chart %s exceeds %s", e.Chart, e.Limit) }

// CheckValues checks the values against the values.schema.json of each enabled chart.
func (r *Renderer) CheckValues(ctx context.Context, resolved *Resolved) error {
	if !hasSchema(resolved.Chart) {
		return nil
	}
	effective, err := chartutil.CoalesceValues(resolved.Chart, resolved.Values)
	if err != nil {
		return err
	}
	return checkAgainstSchemas(resolved.Chart, effective, schemaLoader{ctx, r.options.Fetch})
}

// Render renders one revision.
func (r *Renderer) Render(ctx context.Context, request Request) (*Result, error) {
	resolved, err := Resolve(request.input)
	if err != nil {
		return nil, err
	}
	kube := request.Capabilities.KubeVersion
	capabilities := &chartutil.Capabilities{
		APIVersions: request.Capabilities.APIVersions, HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
		KubeVersion: chartutil.KubeVersion{Version: kube.GitVersion, Major: kube.Major, Minor: kube.Minor},
	}
	needs := resolved.Chart.Metadata.KubeVersion
	if request.Variant == 0 && needs != "" && !chartutil.IsCompatibleRange(needs, kube.GitVersion) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, and the cluster has %s", needs, kube.GitVersion)
	}
	if request.Variant%2 == 1 {
		capabilities = withOtherVersions(capabilities)
	}
	if request.Variant%4 >= 2 {
		convertWholeNumbers(resolved.Values)
	}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(resolved.Chart, resolved.Values, chartutil.ReleaseOptions{
		Name: request.Name, Namespace: request.Namespace, Revision: request.Revision, IsInstall: request.IsInstall, IsUpgrade: !request.IsInstall,
	}, capabilities, true)
	if err != nil {
		return nil, err
	}
	var failure error
	files, err := engine.RenderWithClientProvider(resolved.Chart, scope, lookupProvider(func(q lookupQuery) (map[string]any, error) {
		if request.Lookup == nil {
			return nil, nil
		}
		found, err := request.Lookup(ctx, q.APIVersion, q.Kind, q.Namespace, q.Name)
		failure = cmp.Or(failure, err)
		return found, err
	}))
	if err != nil {
		return nil, cmp.Or(failure, err)
	}
	result := &Result{Notes: files[path.Join(resolved.Chart.Name(), "templates", "NOTES.txt")]}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	found, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	for _, h := range found {
		result.Hooks = append(result.Hooks, &hooks.Hook{
			Name: h.Name, Kind: h.Kind, Path: h.Path, Manifest: h.Manifest, Weight: h.Weight,
			Events: convertStrings[hooks.Event](h.Events), DeletePolicies: convertStrings[hooks.DeletePolicy](h.DeletePolicies),
			OutputLogPolicies: convertStrings[string](h.OutputLogPolicies),
		})
	}
	var text strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", document.Name, document.Content)
	}
	result.Manifest, err = postRender(ctx, text.String(), request.PostRenderers)
	if err != nil {
		return nil, err
	}
	return result, nil
}

func convertStrings[To, From ~string](from []From) (to []To) {
	for _, text := range from {
		to = append(to, To(text))
	}
	return to
}
