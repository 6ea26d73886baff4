package release

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

const (
	// establishTimeout is how long a new CRD may take to be served. It is Helm's.
	establishTimeout = time.Minute
	// changeTimeout is the same for a version that is added to an older CRD.
	changeTimeout = 10 * time.Second
)

// EventCRDNotServed is the reason of the warning that a chart's CRD cannot be used.
const EventCRDNotServed = "CRDNotServed"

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

// awaitServed gives the CRDs written so far the time to be served, so that the
// releases which follow this one find their kinds. One that is not served by then
// fails nothing by itself, just as under Helm.
func (s *session) awaitServed() error {
	var crds, later []*unstructured.Unstructured
	for _, crd := range s.unserved {
		if hasPlaceholderCA(crd) {
			later = append(later, crd)
		} else {
			crds = append(crds, crd)
		}
	}
	s.unserved = later
	return s.awaitDiscovery(crds)
}

// awaitKind waits for an object's kind if its CRD was just written.
func (s *session) awaitKind(o *object) error {
	defines := func(crd *unstructured.Unstructured) bool {
		return slices.ContainsFunc(kindsDefinedBy(crd), func(kind cluster.Resource) bool { return kind.GroupVersionKind == o.GroupVersionKind() })
	}
	i := slices.IndexFunc(s.unserved, defines)
	if i < 0 {
		return nil
	}
	crd := s.unserved[i]
	s.unserved = slices.Delete(s.unserved, i, i+1)
	return s.awaitDiscovery([]*unstructured.Unstructured{crd})
}

// awaitDiscovery waits for several CRDs at once, which saves a discovery for each.
func (s *session) awaitDiscovery(crds []*unstructured.Unstructured) error {
	var kinds []cluster.Resource
	timeout := changeTimeout
	for _, crd := range crds {
		kinds = append(kinds, kindsDefinedBy(crd)...)
		timeout = max(timeout, min(establishTimeout, time.Until(crd.GetCreationTimestamp().Add(establishTimeout))))
	}
	if len(kinds) == 0 {
		return nil
	}
	var notBefore time.Time
	err := poll(s.ctx, timeout, func(ctx context.Context) (bool, error) {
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
		s.warn(EventCRDNotServed, "the CRD %s is not served: see its conditions", kinds[0].Resource.GroupResource())
		return nil
	}
	return err
}

// hasPlaceholderCA reports whether a CRD's conversion webhook has a caBundle that is
// no certificate. The API server does not serve it until the chart's own controller
// has filled one in, and that controller may not even have been created yet.
func hasPlaceholderCA(crd *unstructured.Unstructured) bool {
	encoded, _, _ := unstructured.NestedString(crd.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
	bundle, _ := base64.StdEncoding.DecodeString(encoded) // The API server has encoded it.
	return len(bundle) > 0 && !x509.NewCertPool().AppendCertsFromPEM(bundle)
}

// wroteObject follows each write of an object, for the sake of CRDs and webhooks.
func (s *session) wroteObject(live *unstructured.Unstructured) {
	switch kind := idOf(live).kind; {
	case kind == crdKind:
		s.unserved = append(s.unserved, live)
		s.settled(live)
	case webhookKinds.Has(kind):
		s.hasWebhook = true
	}
}
