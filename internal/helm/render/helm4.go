package render

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
)

// helm4 follows the install and upgrade actions of Helm 4.
type helm4 struct{}

func (helm4) load(c Chart) (*chart.Chart, error) {
	loaded, err := c.Load()
	if err != nil {
		return nil, err
	}
	return loaded, rereadValues(loaded)
}

// rereadValues reads each values.yaml with Helm 4's loader, which merges all the
// documents in the file. Helm 3's has read only the first.
func rereadValues(c *chart.Chart) error {
	for _, file := range c.Raw {
		if file.Name != chartutil.ValuesfileName || (c.Values != nil && isOnePlainDocument(file.Data)) {
			continue
		}
		values, err := loader.LoadValues(bytes.NewReader(file.Data))
		if err != nil {
			return fmt.Errorf("cannot load values.yaml of %s: %w", c.ChartFullPath(), err)
		}
		c.Values = values
	}
	for _, subchart := range c.Dependencies() {
		if err := rereadValues(subchart); err != nil {
			return err
		}
	}
	return nil
}

// isOnePlainDocument reports whether both loaders surely read a file alike, which spares parsing it
// twice. Helm 4's also ends the last line, and changes the line breaks.
func isOnePlainDocument(text []byte) bool {
	return bytes.HasSuffix(text, []byte("\n")) && !bytes.HasPrefix(text, []byte("---")) && !bytes.Contains(text, []byte("\n---")) && !bytes.Contains(text, []byte("\r"))
}

func (helm4) reuse(values map[string]any, running Reused) (defaults, merged map[string]any, err error) {
	converted, err := toHelm4(running.Chart)
	if err != nil {
		return nil, nil, err
	}
	defaults, err = commonutil.CoalesceValues(converted, running.Values)
	return defaults, commonutil.CoalesceTables(copyValues(values), copyValues(running.Values)), err
}

func (helm4) processDependencies(c *chart.Chart, values map[string]any) (processedChart, error) {
	converted, err := toHelm4(c)
	if err != nil {
		return nil, err
	}
	return helm4Chart{converted, c.Lock}, chartutil.ProcessDependencies(converted, values)
}

type helm4Chart struct {
	chart *chart4.Chart
	// lock is only carried through to the record.
	lock *chart.Lock
}

func (c helm4Chart) stored() (*chart.Chart, error) {
	converted, err := toHelm3(c.chart)
	if err != nil {
		return nil, err
	}
	converted.Lock = c.lock
	return converted, nil
}

func (c helm4Chart) coalesce(values map[string]any) (map[string]any, error) {
	return commonutil.CoalesceValues(c.chart, values)
}

func (c helm4Chart) render(ctx context.Context, in inputs, r revision, lookup lookupProvider) (*Result, error) {
	const skipSchemas = true // CheckValues does that.
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(c.chart, in.Values, common.ReleaseOptions{
		Name: r.Name, Namespace: r.Namespace, Revision: r.Number, IsInstall: r.IsInstall, IsUpgrade: !r.IsInstall,
	}, helm4Capabilities(r), skipSchemas)
	if err != nil {
		return nil, err
	}
	files, err := c.runTemplates(ctx, scope, lookup, r.Rendering.AllowDNSLookups)
	if err != nil {
		return nil, err
	}
	notes := takeNotes(files, c.chart.Name())
	// Helm 4 post-renders before it sorts, so hooks can be post-rendered too.
	post := postRendering{specs: in.PostRenderers, Rendering: r.Rendering, abridged: abridged{}}
	files, err = post.run(ctx, files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", postRenderFailed, err)
	}
	result, err := sortAsHelm4(files, post.abridged)
	if err != nil {
		return nil, err
	}
	result.Notes = notes
	return result, nil
}

func (c helm4Chart) runTemplates(ctx context.Context, scope common.Values, lookup lookupProvider, allowDNS bool) (map[string]string, error) {
	if !allowDNS {
		return engine.RenderWithClientProvider(c.chart, scope, lookup)
	}
	// An Engine whose options are set cannot be given clients, so it gets the whole function.
	return engine.Engine{EnableDNS: true, CustomTemplateFuncs: map[string]any{"lookup": lookup.templateFunc}}.RenderWithContext(ctx, c.chart, scope)
}

func helm4Capabilities(r revision) *common.Capabilities {
	kube, build := r.Capabilities.KubeVersion, common.DefaultCapabilities.HelmVersion
	if r.hasOtherVersions() {
		kube = previousMinorVersion(kube)
		build.Version, build.GitCommit, build.GitTreeState, build.GoVersion = "v4.0.0", "0000000", "dirty", "go1.25"
		build.KubeClientVersion = "v1.34"
	}
	return &common.Capabilities{
		APIVersions: r.Capabilities.APIVersions, HelmVersion: build,
		KubeVersion: common.KubeVersion{Version: kube.GitVersion, Major: kube.Major, Minor: kube.Minor},
	}
}

// sortAsHelm4 parts rendered files into hooks and a manifest, in the order of installation.
func sortAsHelm4(files map[string]string, short abridged) (*Result, error) {
	found, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, document := range documents {
		writeDocument(&text, document.Name, short.whole(document.Content))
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
