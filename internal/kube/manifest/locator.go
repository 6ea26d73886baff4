package manifest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Purpose says why a manifest is read, and so what to do about a kind that the cluster lacks.
type Purpose int

const (
	// ToApply is for a manifest that is about to be written. Each of its kinds must be
	// served in the stated version, or be defined by a CRD of the same chart.
	ToApply Purpose = iota
	// AlreadyApplied is for a stored manifest, whose APIs the cluster may have dropped
	// since. A kind is looked for in any version, and one that is gone is left out.
	AlreadyApplied
	// CRDsFolder is as lenient as AlreadyApplied, and its CRDs count as defining their kinds.
	CRDsFolder
)

// Locator finds the place of a release's objects in a cluster's API.
type Locator struct {
	discovery *cluster.Discovery
	// namespace is given to the namespaced objects that name none.
	namespace string
	// declared holds the kinds that the CRDs read so far define. They may not be served yet.
	declared map[schema.GroupVersionKind]cluster.Resource
}

// NewLocator takes the namespace of the release.
func NewLocator(discovery *cluster.Discovery, namespace string) *Locator {
	return &Locator{discovery: discovery, namespace: namespace, declared: map[schema.GroupVersionKind]cluster.Resource{}}
}

// Declared returns the kinds that the CRDs read so far define.
func (l *Locator) Declared() []schema.GroupVersionKind { return slices.Collect(maps.Keys(l.declared)) }

// ForgetDeclared leaves it to the cluster again to say which kinds there are.
func (l *Locator) ForgetDeclared() { clear(l.declared) }

// Locate parses a manifest and places its objects.
func (l *Locator) Locate(ctx context.Context, manifest string, purpose Purpose) ([]*Object, error) {
	documents, err := Parse(ctx, manifest)
	if err != nil {
		return nil, err
	}
	return l.Place(ctx, documents, purpose)
}

// Place finds each document's resource, and sets or clears its namespace to fit.
func (l *Locator) Place(ctx context.Context, documents []*unstructured.Unstructured, purpose Purpose) ([]*Object, error) {
	if purpose != AlreadyApplied {
		l.declare(documents)
	}
	started := time.Now()
	var objects []*Object
	for _, document := range documents {
		resource, found, err := l.resourceFor(ctx, document.GroupVersionKind(), purpose, started)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", IDOf(document), err)
		}
		if !found {
			continue
		}
		if !resource.Namespaced() {
			document.SetNamespace("")
		} else if document.GetNamespace() == "" {
			document.SetNamespace(l.namespace)
		}
		objects = append(objects, &Object{document, resource})
	}
	return objects, nil
}

func (l *Locator) declare(documents []*unstructured.Unstructured) {
	for _, document := range documents {
		for _, kind := range KindsDefinedBy(document) {
			l.declared[kind.GroupVersionKind] = kind
		}
	}
}

// resourceFor first asks the cached discovery. If the kind is not in it, it asks again
// for a discovery made after started, since the kind's CRD may be new.
func (l *Locator) resourceFor(ctx context.Context, gvk schema.GroupVersionKind, purpose Purpose, started time.Time) (cluster.Resource, bool, error) {
	if declared, ok := l.declared[gvk]; ok {
		return declared, true, nil
	}
	var apis *cluster.APIs
	for _, notBefore := range []time.Time{{}, started} {
		var err error
		apis, err = l.discovery.APIs(ctx, notBefore)
		if err != nil {
			return cluster.Resource{}, false, cluster.Unanswered(err)
		}
		if resource, ok := apis.Find(gvk); ok {
			return resource, true, nil
		}
	}
	other, found, err := apis.FindAnyVersion(gvk.GroupKind())
	switch {
	case err != nil || purpose != ToApply:
		return other, found, err
	case found:
		return other, false, notServed(gvk, other.GroupVersionKind)
	}
	return other, false, fmt.Errorf("the cluster has no kind %s in %s: install its CRD first, or correct the apiVersion", gvk.Kind, gvk.GroupVersion())
}

// CheckServed fails for an object that was found under another version than it states.
func (o *Object) CheckServed() error {
	if o.GroupVersionKind() == o.Resource.GroupVersionKind {
		return nil
	}
	return notServed(o.GroupVersionKind(), o.Resource.GroupVersionKind)
}

func notServed(wanted, served schema.GroupVersionKind) error {
	return fmt.Errorf("the cluster does not serve %s: use %s", wanted.GroupVersion(), served.GroupVersion())
}
