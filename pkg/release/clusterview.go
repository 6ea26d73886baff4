package release

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

var apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

// clusterView is the cluster as templates see it, through .Capabilities and
// `lookup`. It carries the context that Helm's engine lacks.
type clusterView struct {
	ctx          context.Context
	client       dynamic.Interface
	apis         *cluster.APIs
	capabilities *chartutil.Capabilities
	// hides tells which objects `lookup` does not find.
	hides func(metav1.Object) bool
	// failure is the first error of a `lookup`, which the engine turns into text.
	failure error
}

// currentView shows the cluster as it is.
func (r *run) currentView(ctx context.Context) (*clusterView, error) {
	apis, err := r.clients.Discovery.APIs(ctx, time.Time{})
	if err != nil {
		return nil, unanswered{err}
	}
	capabilities, err := r.capabilities(ctx)
	return &clusterView{
		ctx: ctx, client: r.clients.Dynamic, apis: apis, capabilities: capabilities,
		hides: func(metav1.Object) bool { return false },
	}, err
}

// originalView shows the cluster without the objects and APIs that have been
// created since the original render, whose result is stored.
func (r *run) originalView(ctx context.Context, original originalRender, stored []*unstructured.Unstructured) (*clusterView, error) {
	view, err := r.currentView(ctx)
	if err != nil {
		return nil, err
	}
	view.hides = func(live metav1.Object) bool {
		// An install precedes its own objects, whatever a restore has made of their times.
		return original.precedes(live) || (original.isInstall && markedRelease(live) == r.release)
	}
	newer, err := r.newerAPIs(ctx, original, view.apis)
	if err != nil {
		return nil, err
	}
	if original.isInstall {
		// These are known even to an operator that may not list CRDs.
		for _, document := range stored {
			for _, defined := range kindsDefinedBy(document) {
				groupVersion := defined.GroupVersionKind.GroupVersion().String()
				newer.Insert(groupVersion, groupVersion+"/"+defined.GroupVersionKind.Kind)
			}
		}
	}
	view.capabilities.APIVersions = slices.DeleteFunc(slices.Clone(view.capabilities.APIVersions), newer.Has)
	return view, nil
}

// precedes reports whether the object was created after the render. The times
// are in whole seconds, and a release creates objects within its record's second.
func (o originalRender) precedes(live metav1.Object) bool {
	return !live.GetCreationTimestamp().Time.Before(o.at)
}

// newerAPIs returns the entries of .Capabilities.APIVersions that have appeared
// since the original render. A kind is as old as its CRD, and a group's version as
// old as its APIService.
func (r *run) newerAPIs(ctx context.Context, original originalRender, apis *cluster.APIs) (sets.Set[string], error) {
	crds, err := r.createdSince(ctx, original, cluster.CRDs)
	if err != nil {
		return nil, err
	}
	services, err := r.createdSince(ctx, original, apiServices)
	if err != nil {
		return nil, err
	}
	// Helm applies crds/ just before it renders, often within the same second.
	shipped, err := r.ships(ctx)
	if err != nil {
		return nil, err
	}
	shippedGroups := sets.New[string]()
	for name := range strings.SplitSeq(shipped, ",") {
		crds.Delete(name)
		shippedGroups.Insert(schema.ParseGroupResource(name).Group)
	}
	newer := sets.New[string]()
	for _, name := range apis.Names {
		parts := strings.Split(name, "/")
		if len(parts) > 1 && services.Has(parts[1]+"."+parts[0]) && !shippedGroups.Has(parts[0]) {
			newer.Insert(name)
		} else if len(parts) == 3 {
			resource, found := apis.Find(schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]})
			if found && crds.Has(resource.Resource.GroupResource().String()) {
				newer.Insert(name)
			}
		}
	}
	return newer, nil
}

// createdSince names the objects of a cluster-wide resource that are newer than
// the original render. It names none if the operator may not list them.
func (r *run) createdSince(ctx context.Context, original originalRender, resource schema.GroupVersionResource) (sets.Set[string], error) {
	names := sets.New[string]()
	list, err := r.client.clients.Metadata.Resource(resource).List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) {
		return names, nil
	} else if err != nil {
		return nil, readError(err, "listing %s", resource.Resource)
	}
	for _, item := range list.Items {
		if original.precedes(&item) {
			names.Insert(item.Name)
		}
	}
	return names, nil
}

// GetClientFor serves `lookup`. A kind that the cluster lacks has no objects.
func (v *clusterView) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	resource, served := v.apis.Find(schema.FromAPIVersionAndKind(apiVersion, kind))
	if !served {
		return lookupClient{view: v}, false, nil
	}
	client := v.client.Resource(resource.Resource)
	return lookupClient{NamespaceableResourceInterface: client, view: v, scoped: client}, resource.Namespaced(), nil
}

// lookupClient filters the two calls that `lookup` makes, Get and List.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	view *clusterView
	// scoped is the client for the namespace that was asked for, or nil for an unknown kind.
	scoped dynamic.ResourceInterface
}

var errNotInView = apierrors.NewNotFound(schema.GroupResource{}, "")

func (c lookupClient) Namespace(name string) dynamic.ResourceInterface {
	c.scoped = c.NamespaceableResourceInterface.Namespace(name)
	return c
}

func (c lookupClient) Get(_ context.Context, name string, options metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	if c.scoped == nil {
		return nil, errNotInView
	}
	live, err := c.scoped.Get(c.view.ctx, name, options)
	if err != nil {
		return nil, c.view.note(err)
	}
	if c.view.hides(live) {
		return nil, errNotInView
	}
	return live, nil
}

func (c lookupClient) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	if c.scoped == nil {
		return nil, errNotInView
	}
	list, err := c.scoped.List(c.view.ctx, options)
	if err != nil {
		return nil, c.view.note(err)
	}
	list.Items = slices.DeleteFunc(list.Items, func(live unstructured.Unstructured) bool { return c.view.hides(&live) })
	return list, nil
}

func (v *clusterView) note(err error) error {
	if !apierrors.IsNotFound(err) {
		v.failure = cmp.Or(v.failure, readError(err, "reading an object for the chart's lookup"))
	}
	return err
}
