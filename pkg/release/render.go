package release

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/runtime"
)

// values returns a copy for Helm, which writes into what it is given.
func (r *run) values() map[string]any {
	if r.desired.Values == nil {
		return map[string]any{}
	}
	return runtime.DeepCopyJSON(r.desired.Values)
}

// resolve returns the chart and values as the next install or upgrade would use
// them: with reused values merged in and disabled subcharts taken out.
func (r *run) resolve(ctx context.Context) (*chart.Chart, map[string]any, error) {
	loaded, err := r.desired.Chart.Load()
	if err != nil {
		return nil, nil, err
	}
	values := r.values()
	if r.nextAction() == Upgrade && r.want.spec.ReuseValues {
		stored, err := r.load(ctx, r.history.inService().version)
		if err != nil {
			return nil, nil, err
		}
		if loaded.Values, err = chartutil.CoalesceValues(stored.release.Chart, stored.release.Config); err != nil {
			return nil, nil, err
		}
		values = chartutil.CoalesceTables(values, runtime.DeepCopyJSON(stored.release.Config))
	}
	return loaded, values, chartutil.ProcessDependenciesWithMerge(loaded, values)
}

// render returns what the desired chart and values give as the given revision.
// It stores and applies nothing.
func (r *run) render(ctx context.Context, version int, asInstall bool) (*helmrelease.Release, error) {
	loaded, values, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	}
	capabilities, err := r.capabilities(ctx)
	if err != nil {
		return nil, err
	}
	if needs := loaded.Metadata.KubeVersion; needs != "" && !chartutil.IsCompatibleRange(needs, capabilities.KubeVersion.Version) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, and the cluster has %s", needs, capabilities.KubeVersion.Version)
	}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(loaded, values, chartutil.ReleaseOptions{
		Name: r.release.Name, Namespace: r.release.Namespace, Revision: version, IsInstall: asInstall, IsUpgrade: !asInstall,
	}, capabilities, true)
	if err != nil {
		return nil, err
	}
	files, err := engine.New(r.clients.Config).Render(loaded, scope)
	if err != nil {
		return nil, err
	}
	rendered, err := r.assembleManifest(ctx, files)
	if err != nil {
		return nil, err
	}
	rendered.Chart, rendered.Config = loaded, values
	return rendered, nil
}

// assembleManifest makes a release's manifest and hooks of rendered templates, as Helm does.
func (r *run) assembleManifest(ctx context.Context, files map[string]string) (*helmrelease.Release, error) {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	manifest := &bytes.Buffer{}
	for _, document := range documents {
		fmt.Fprintf(manifest, "---\n# Source: %s\n%s\n", document.Name, document.Content)
	}
	if postRenderer := postRendererFor(ctx, r.want.spec.PostRenderers); postRenderer != nil {
		if manifest, err = postRenderer.Run(manifest); err != nil {
			return nil, err
		}
	}
	return &helmrelease.Release{Manifest: manifest.String(), Hooks: hooks}, nil
}

// rehearse renders the next revision and makes every check that precedes its writes.
func (r *run) rehearse(s *session) (rendered *helmrelease.Release, shipped, objects []*object, err error) {
	enabled, _, err := r.resolve(s.ctx)
	if err == nil {
		shipped, err = s.shippedCRDs(enabled)
	}
	// The action applies crds/ before it renders, so its templates find these.
	r.foreseen = slices.Collect(maps.Keys(r.declared))
	defer func() { r.foreseen = nil }()
	if err == nil {
		rendered, err = r.render(s.ctx, r.history.latest().version+1, s.action == Install)
	}
	if err == nil {
		s.hooks = rendered.Hooks
		err = r.checkValues(s.ctx, rendered.Chart, rendered.Config)
	}
	if err == nil {
		objects, err = s.read(rendered.Manifest, toApply)
	}
	if err == nil {
		err = r.checkNamespace(s.ctx)
	}
	return rendered, shipped, objects, err
}

func (r *run) checkNamespace(ctx context.Context) error {
	if r.want.spec.CreateNamespace || r.release.Namespace == r.hr.Ref.Namespace {
		return nil
	}
	ending, err := r.client.clients.NamespaceEnding(ctx, r.release.Namespace)
	if ending {
		return fmt.Errorf("namespace %s does not exist, or is being deleted: create it, or set spec.createNamespace", r.release.Namespace)
	}
	return err
}
