package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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

// awaitServed waits until the kinds of the CRDs written so far can be used. One
// wait for all of them saves a discovery for each.
func (s *session) awaitServed() error {
	var kinds []cluster.Resource
	for _, document := range s.unserved {
		kinds = append(kinds, kindsDefinedBy(document)...)
	}
	if s.unserved = nil; len(kinds) == 0 {
		return nil
	}
	var notBefore time.Time
	err := poll(s.ctx, establishTimeout, func(ctx context.Context) (bool, error) {
		apis, err := s.clients.Discovery.APIs(ctx, notBefore)
		if err != nil {
			return false, unanswered{err}
		}
		notBefore = time.Now()
		kinds = slices.DeleteFunc(kinds, func(kind cluster.Resource) bool {
			_, served := apis.Find(kind.GroupVersionKind)
			return served
		})
		return len(kinds) == 0, nil
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("the CRD %s is not served after %s: see its conditions", kinds[0].Resource.GroupResource(), establishTimeout)
	}
	return err
}

// wroteObject follows each write of an object, for the sake of CRDs.
func (s *session) wroteObject(live *unstructured.Unstructured) {
	if idOf(live).kind == crdKind {
		s.unserved = append(s.unserved, live)
		s.settled(live)
	}
}
