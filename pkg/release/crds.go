package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// establishTimeout is Helm's.
const establishTimeout = time.Minute

// kindsDefinedBy returns what a CRD serves, and nothing for another object.
func kindsDefinedBy(document *unstructured.Unstructured) []cluster.Resource {
	if idOf(document).kind != crdKind {
		return nil
	}
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(document.Object, append([]string{"spec"}, path...)...)
		return value
	}
	field, _, _ := unstructured.NestedFieldNoCopy(document.Object, "spec", "versions")
	versions, _ := field.([]any)
	var kinds []cluster.Resource
	for _, entry := range versions {
		version, _ := entry.(map[string]any)
		if name, _ := version["name"].(string); version["served"] == true {
			gvk := schema.GroupVersionKind{Group: text("group"), Version: name, Kind: text("names", "kind")}
			kinds = append(kinds, cluster.NewResource(gvk, text("names", "plural"), text("scope") == string(apiextensionsv1.NamespaceScoped)))
		}
	}
	return kinds
}

// declare lets a manifest use the kinds that its own CRDs define.
func (t *target) declare(documents []*unstructured.Unstructured) {
	for _, document := range documents {
		for _, kind := range kindsDefinedBy(document) {
			t.declared[kind.GroupVersionKind] = kind
		}
	}
}

// awaitServed waits until the kinds of a CRD can be used.
func (s *session) awaitServed(document *unstructured.Unstructured) error {
	kinds := kindsDefinedBy(document)
	if len(kinds) == 0 {
		return nil
	}
	var notBefore time.Time
	err := poll(s.ctx, establishTimeout, func(ctx context.Context) (bool, error) {
		apis, err := s.clients.Discovery.APIs(ctx, notBefore)
		if err != nil {
			return false, unanswered{err}
		}
		notBefore = time.Now()
		for _, kind := range kinds {
			if _, served := apis.Find(kind.GroupVersionKind); !served {
				return false, nil
			}
		}
		return true, nil
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("%s is not served after %s: see its conditions", idOf(document), establishTimeout)
	}
	return err
}

// shippedCRDs returns the objects in the crds/ folders of a chart whose disabled
// subcharts have been removed.
func (s *session) shippedCRDs(enabled *chart.Chart) ([]*object, error) {
	if s.hr.Spec.SkipCRDs {
		return nil, nil
	}
	var shipped []*object
	for _, file := range enabled.CRDObjects() {
		// An old apiVersion is no obstacle as long as the object exists.
		objects, err := s.locate(s.ctx, string(file.File.Data), shippedInCRDs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Filename, err)
		}
		shipped = append(shipped, objects...)
	}
	return shipped, nil
}

// createCRDs creates those of the shipped objects that are missing. Like Helm
// it leaves the others as they are, and unlike Helm it does so on upgrades too.
func (s *session) createCRDs(shipped []*object) error {
	var present []*unstructured.Unstructured
	for _, o := range shipped {
		live, err := s.ensureCRD(o)
		// An upgrade by Helm would not even look.
		if err != nil && (s.action != Upgrade || !apierrors.IsForbidden(err)) {
			return err
		}
		if live != nil {
			present = append(present, live)
		}
	}
	for _, live := range present {
		if err := s.awaitServed(live); err != nil {
			return err
		}
	}
	// From here on it is the cluster that says what these kinds are.
	clear(s.declared)
	return nil
}

func (s *session) ensureCRD(o *object) (*unstructured.Unstructured, error) {
	live, err := s.live(s.ctx, o)
	if err != nil || live != nil {
		return live, err
	}
	if served := o.resource.GroupVersionKind; served != o.GroupVersionKind() {
		return nil, fmt.Errorf("%s in crds/: %w", o.id(), notServed(o.GroupVersionKind(), served))
	}
	live, err = s.post(o)
	if apierrors.IsAlreadyExists(err) {
		return s.live(s.ctx, o)
	}
	return live, requestError(err, "creating %s", o.id())
}
