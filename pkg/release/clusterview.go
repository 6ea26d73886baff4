package release

import (
	"cmp"
	"context"
	"fmt"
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
	discovery    *cluster.Discovery
	apis         *cluster.APIs
	capabilities render.Capabilities
	madeAt       time.Time
	// hides tells which objects `lookup` does not find.
	hides func(metav1.Object) bool
	// mayLack tells the API versions in which `lookup` finds nothing if the cluster does not
	// serve them. For any other, that fails the render, as it does under Helm.
	mayLack func(schema.GroupVersion) bool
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
		client: t.clients.Dynamic, discovery: t.clients.Discovery, apis: apis, madeAt: time.Now(),
		hides: func(metav1.Object) bool { return false }, mayLack: func(schema.GroupVersion) bool { return false },
		capabilities: render.Capabilities{APIVersions: slices.Clip(apis.Names), KubeVersion: *apis.Version},
	}, nil
}

// renderRequest returns what each render of the release has in common.
func (t *target) renderRequest(resolved *render.Resolved, view *clusterView) render.Request {
	return render.Request{
		Resolved: resolved, Name: t.release.Name, Namespace: t.release.Namespace, PostRenderers: t.def.PostRenderers, Rendering: t.def.Rendering,
		Capabilities: view.capabilities, Lookup: view.lookup,
	}
}

// expect adds kinds that the cluster does not serve yet. They have no objects.
func (v *clusterView) expect(kinds []schema.GroupVersionKind) {
	v.mayLack = func(version schema.GroupVersion) bool {
		return slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind.GroupVersion() == version })
	}
	for _, kind := range kinds {
		v.capabilities.APIVersions = append(v.capabilities.APIVersions, capabilitiesOf(kind)...)
	}
}

// capabilitiesOf returns the two entries that a kind has in .Capabilities.APIVersions.
func capabilitiesOf(kind schema.GroupVersionKind) []string {
	return []string{kind.GroupVersion().String(), kind.GroupVersion().String() + "/" + kind.Kind}
}

// lookup is a render.Lookup. It answers "none" only if the cluster has said so. A chart that
// keeps a password through `lookup` would otherwise generate a new one.
func (v *clusterView) lookup(ctx context.Context, apiVersion, kind, namespace, name string) (found map[string]any, err error) {
	resource, served, err := v.resourceFor(ctx, schema.FromAPIVersionAndKind(apiVersion, kind))
	if served {
		if !resource.Namespaced() {
			namespace = ""
		}
		found, err = v.read(ctx, v.client.Resource(resource.Resource).Namespace(namespace), name)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
	}
	err = cluster.ReadError(err, "reading an object for the chart's lookup")
	v.failure = cmp.Or(v.failure, err)
	return found, err
}

// resourceFor believes that a kind is missing only if a discovery made since the view says so.
func (v *clusterView) resourceFor(ctx context.Context, kind schema.GroupVersionKind) (_ cluster.Resource, served bool, err error) {
	if resource, served := v.apis.Find(kind); served {
		return resource, true, nil
	}
	apis, err := v.discovery.APIs(ctx, v.madeAt)
	if err != nil {
		return cluster.Resource{}, false, cluster.Unanswered(err)
	}
	if resource, served := apis.Find(kind); served {
		return resource, true, nil
	}
	err = apis.CheckAvailable(kind.Group)
	if err == nil && !slices.Contains(apis.Names, kind.GroupVersion().String()) && !v.mayLack(kind.GroupVersion()) {
		err = fmt.Errorf("the cluster does not serve %s: install its CRD first, or have the chart ask .Capabilities.APIVersions", kind.GroupVersion())
	}
	return cluster.Resource{}, false, err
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
