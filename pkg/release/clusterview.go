package release

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
)

// clusterView is the cluster as templates see it, through .Capabilities and `lookup`.
type clusterView struct {
	client       dynamic.Interface
	apis         *cluster.APIs
	capabilities render.Capabilities
	// hides tells which objects `lookup` does not find.
	hides func(metav1.Object) bool
	// failure is the first error of a `lookup`.
	failure error
}

// currentView shows the cluster as it is, to the release's account.
func (t *target) currentView(ctx context.Context) (*clusterView, error) {
	apis, err := t.clients.Discovery.APIs(ctx, time.Time{})
	if err != nil {
		return nil, cluster.Unanswered(err)
	}
	return &clusterView{
		client: t.clients.Dynamic, apis: apis, hides: func(metav1.Object) bool { return false },
		capabilities: render.Capabilities{APIVersions: slices.Clip(apis.Names), KubeVersion: *apis.Version},
	}, nil
}

// renderRequest returns what each render of the release has in common.
func (t *target) renderRequest(resolved *render.Resolved, view *clusterView) render.Request {
	return render.Request{
		Resolved: resolved, Name: t.release.Name, Namespace: t.release.Namespace, PostRenderers: t.def.PostRenderers,
		Capabilities: view.capabilities, Lookup: view.lookup,
	}
}

// expect adds kinds to .Capabilities that the cluster does not serve yet.
func (v *clusterView) expect(kinds []schema.GroupVersionKind) {
	for _, kind := range kinds {
		v.capabilities.APIVersions = append(v.capabilities.APIVersions, capabilitiesOf(kind)...)
	}
}

// capabilitiesOf returns the two entries that a kind has in .Capabilities.APIVersions.
func capabilitiesOf(kind schema.GroupVersionKind) []string {
	return []string{kind.GroupVersion().String(), kind.GroupVersion().String() + "/" + kind.Kind}
}

// lookup is a render.Lookup. A kind that the cluster lacks has no objects.
func (v *clusterView) lookup(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	resource, served := v.apis.Find(schema.FromAPIVersionAndKind(apiVersion, kind))
	if !served {
		return nil, nil
	}
	if !resource.Namespaced() {
		namespace = ""
	}
	found, err := v.read(ctx, v.client.Resource(resource.Resource).Namespace(namespace), name)
	if err == nil || apierrors.IsNotFound(err) {
		return found, nil
	}
	err = cluster.ReadError(err, "reading an object for the chart's lookup")
	v.failure = cmp.Or(v.failure, err)
	return nil, err
}

// read returns one object, or a list of all if the name is empty.
func (v *clusterView) read(ctx context.Context, client dynamic.ResourceInterface, name string) (map[string]any, error) {
	if name != "" {
		live, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil || v.hides(live) {
			return nil, err
		}
		return live.Object, nil
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	list.Items = slices.DeleteFunc(list.Items, func(live unstructured.Unstructured) bool { return v.hides(&live) })
	return list.UnstructuredContent(), nil
}
