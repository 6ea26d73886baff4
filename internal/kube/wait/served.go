package wait

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

const (
	// establishTimeout is how long a new CRD may take to be served. It is Helm's.
	establishTimeout = time.Minute
	// changeTimeout is the same for a version that is added to an older CRD.
	changeTimeout = 10 * time.Second
)

// NewCRDs holds the CRDs that were just written, and that the API server may not serve yet.
// A CRD that is not served in time fails nothing by itself, just as under Helm.
type NewCRDs struct {
	Discovery *cluster.Discovery
	// NotServed hears of a CRD for which a wait has timed out.
	NotServed func(ctx context.Context, name schema.GroupResource)

	pending []*unstructured.Unstructured
}

// Add takes the server's form of a CRD that was written.
func (n *NewCRDs) Add(crd *unstructured.Unstructured) { n.pending = append(n.pending, crd) }

// AwaitAll waits for the CRDs added so far, so that the releases which follow this one
// find their kinds. It leaves out those that cannot be served yet.
func (n *NewCRDs) AwaitAll(ctx context.Context) error {
	var crds, later []*unstructured.Unstructured
	for _, crd := range n.pending {
		if hasPlaceholderCA(crd) {
			later = append(later, crd)
		} else {
			crds = append(crds, crd)
		}
	}
	n.pending = later
	return n.await(ctx, crds)
}

// AwaitKindOf waits for an object's kind, if one of the CRDs defines it.
func (n *NewCRDs) AwaitKindOf(ctx context.Context, o *manifest.Object) error {
	defines := func(crd *unstructured.Unstructured) bool {
		return slices.ContainsFunc(manifest.KindsDefinedBy(crd), func(kind cluster.Resource) bool { return kind.GroupVersionKind == o.GroupVersionKind() })
	}
	i := slices.IndexFunc(n.pending, defines)
	if i < 0 {
		return nil
	}
	crd := n.pending[i]
	n.pending = slices.Delete(n.pending, i, i+1)
	return n.await(ctx, []*unstructured.Unstructured{crd})
}

// await waits for several CRDs at once, which saves a discovery for each.
func (n *NewCRDs) await(ctx context.Context, crds []*unstructured.Unstructured) error {
	var kinds []cluster.Resource
	timeout := changeTimeout
	for _, crd := range crds {
		kinds = append(kinds, manifest.KindsDefinedBy(crd)...)
		timeout = max(timeout, min(establishTimeout, time.Until(crd.GetCreationTimestamp().Add(establishTimeout))))
	}
	if len(kinds) == 0 {
		return nil
	}
	var notBefore time.Time
	err := Poll(ctx, timeout, func(ctx context.Context) (bool, error) {
		apis, err := n.Discovery.APIs(ctx, notBefore)
		if err != nil {
			return false, cluster.Unanswered(err)
		}
		notBefore = time.Now()
		kinds = slices.DeleteFunc(kinds, func(kind cluster.Resource) bool {
			_, served := apis.Find(kind.GroupVersionKind)
			return served
		})
		return len(kinds) == 0, nil
	})
	if errors.Is(err, ErrTimedOut) {
		n.NotServed(ctx, kinds[0].Resource.GroupResource())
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
