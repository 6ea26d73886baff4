package release

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// originalRender tells when and how Helm rendered a stored manifest.
type originalRender struct {
	revision  int
	isInstall bool
	// at is when the revision's record was created, by the API server's clock.
	// Helm does that after it renders and before it applies.
	at time.Time
}

// originalRenderOf finds the install or upgrade that rendered a record's manifest.
// A rollback renders nothing: it copies the revision that its description names.
func (r *run) originalRenderOf(ctx context.Context, stored *storage.Record) (originalRender, error) {
	revision, description := stored.Release.Version, stored.Release.Info.Description
	target := stored.Release.Restored()
	if target == 0 {
		// `helm install --replace` continues the history of an uninstalled release.
		isInstall := revision == 1 || description == installDescription
		if isInstall {
			revision = 1
		}
		return originalRender{revision, isInstall, stored.Meta.CreationTimestamp.Time}, nil
	}
	if _, kept := r.store.History.Find(target); !kept {
		return originalRender{target, target == 1, stored.Meta.CreationTimestamp.Time}, nil
	}
	copied, err := r.store.Load(ctx, target)
	if err != nil {
		return originalRender{}, err
	}
	return r.originalRenderOf(ctx, copied)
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
		return original.precedes(live) || (original.isInstall && manifest.MarkedRelease(live) == r.release)
	}
	newer, err := r.newerAPIs(ctx, original, view.apis)
	if err != nil {
		return nil, err
	}
	if original.isInstall {
		// These are known even to an operator that may not list CRDs.
		for _, document := range stored {
			for _, defined := range manifest.KindsDefinedBy(document) {
				newer.Insert(capabilitiesOf(defined.GroupVersionKind)...)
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

var apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

// newerAPIs returns the entries of .Capabilities.APIVersions that have appeared
// since the original render. A kind is as old as its CRD, and a group's version as
// old as its APIService.
func (r *run) newerAPIs(ctx context.Context, original originalRender, apis *cluster.APIs) (sets.Set[string], error) {
	newCRDs, err := r.createdSince(ctx, original, cluster.CRDs)
	if err != nil {
		return nil, err
	}
	services, err := r.createdSince(ctx, original, apiServices)
	if err != nil {
		return nil, err
	}
	// Helm applies crds/ just before it renders, often within the same second.
	shipped, err := r.shippedCRDs(ctx)
	if err != nil {
		return nil, err
	}
	shippedGroups := sets.New[string]()
	for name := range strings.SplitSeq(shipped, ",") {
		newCRDs.Delete(name)
		shippedGroups.Insert(schema.ParseGroupResource(name).Group)
	}
	newer := sets.New[string]()
	for _, name := range apis.Names {
		parts := strings.Split(name, "/")
		if len(parts) > 1 && services.Has(parts[1]+"."+parts[0]) && !shippedGroups.Has(parts[0]) {
			newer.Insert(name)
		} else if len(parts) == 3 {
			resource, found := apis.Find(schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]})
			if found && newCRDs.Has(resource.Resource.GroupResource().String()) {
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
	list, err := r.manager.clients.Metadata.Resource(resource).List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) {
		return names, nil
	} else if err != nil {
		return nil, cluster.ReadError(err, "listing %s", resource.Resource)
	}
	for _, item := range list.Items {
		if original.precedes(&item) {
			names.Insert(item.Name)
		}
	}
	return names, nil
}
