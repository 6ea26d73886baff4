package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/kube/diff"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// offlineSide is one side of an offline plan: a request, and what it renders to.
type offlineSide struct {
	renderer *render.Renderer
	def      *model.Def
	request  render.Request
	// shipped holds the objects of the crds/ folders.
	shipped []*unstructured.Unstructured

	// first and second are the objects of two renders. second is nil until renderAgain.
	first, second []*unstructured.Unstructured
	hooks         []*hooks.Hook
	// lookups names what the templates have asked the cluster for.
	lookups []string
}

// renderSide renders a request as the given revision. reused is the side before it, or nil.
func (o *Offline) renderSide(ctx context.Context, request *Request, revision int, reused *offlineSide) (*offlineSide, error) {
	def := request.Def
	input := render.Input{Helm: def.Helm, Chart: request.Chart, Values: request.Values}
	if def.ReuseValues && reused != nil {
		input.Reuse = &render.Reused{Chart: reused.request.Chart, Values: reused.request.Values}
	}
	resolved, err := render.Resolve(input)
	if err != nil {
		return nil, err
	}
	side := &offlineSide{renderer: o.renderer, def: def}
	side.request = render.Request{
		Resolved: resolved, Name: def.Release.Name, Namespace: def.Marked().Namespace, Revision: revision, IsInstall: revision == 1,
		PostRenderers: def.PostRenderers, Rendering: def.Rendering, Capabilities: o.capabilities, Lookup: side.lookup,
	}
	if err := side.readCRDsFolders(ctx); err != nil {
		return nil, err
	}
	side.first, err = side.render(ctx)
	if err != nil && len(side.lookups) > 0 && !side.request.IsInstall {
		// Many a chart refuses an upgrade if it does not find the password that it has generated.
		side.request.IsInstall = true
		side.first, err = side.render(ctx)
	}
	return side, err
}

// lookup is a render.Lookup that finds nothing.
func (s *offlineSide) lookup(_ context.Context, _, kind, namespace, name string) (map[string]any, error) {
	asked := strings.TrimSpace(kind + " " + strings.Trim(namespace+"/"+name, "/"))
	if !slices.Contains(s.lookups, asked) {
		s.lookups = append(s.lookups, asked)
	}
	return nil, nil
}

// readCRDsFolders also has the templates find the kinds that the folders define.
func (s *offlineSide) readCRDsFolders(ctx context.Context) error {
	known := &s.request.Capabilities.APIVersions
	*known = slices.Clip(*known)
	for _, file := range s.request.CRDFiles() {
		documents, err := manifest.Parse(ctx, string(file.Data))
		if err != nil && s.def.Install.CRDs != model.CRDsSkip {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		for _, document := range documents {
			for _, kind := range manifest.KindsDefinedBy(document) {
				*known = append(*known, capabilitiesOf(kind.GroupVersionKind)...)
			}
			if manifest.IDOf(document).Kind == manifest.CRD {
				s.shipped = append(s.shipped, document)
			}
		}
	}
	return nil
}

func (s *offlineSide) render(ctx context.Context) ([]*unstructured.Unstructured, error) {
	rendered, err := s.renderer.Render(ctx, s.request)
	if err != nil {
		return nil, err
	}
	s.hooks = rendered.Hooks
	return parseWithoutCluster(ctx, rendered.Manifest, s.request.Namespace)
}

// parseWithoutCluster returns a manifest's objects, with the release's namespace where they name none.
func parseWithoutCluster(ctx context.Context, text, namespace string) ([]*unstructured.Unstructured, error) {
	documents, err := manifest.Parse(ctx, text)
	for _, document := range documents {
		// With no cluster to ask, a custom resource counts as namespaced.
		if openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: document.GetAPIVersion(), Kind: document.GetKind()}) {
			document.SetNamespace("")
		} else {
			document.SetNamespace(cmp.Or(document.GetNamespace(), namespace))
		}
	}
	return documents, err
}

// renderAgain reports whether the second render differs from the first.
func (s *offlineSide) renderAgain(ctx context.Context) (varies bool, err error) {
	s.second, err = s.render(ctx)
	return slices.ContainsFunc(s.samples(), diff.Sample.Varies), err
}

func (s *offlineSide) samples() []diff.Sample { return diff.Samples(s.first, s.second) }
