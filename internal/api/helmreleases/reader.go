package helmreleases

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Reader reads Defs from the API server, and never from a cache.
type Reader[T Object, L runtime.Object] struct {
	Kind    Kind[T, L]
	Clients *cluster.Clients
	DefOf   func(T) *model.Def
}

// Fetch is Kind.Find for a Def.
func (r Reader[T, L]) Fetch(ctx context.Context, ref model.Ref) (*model.Def, error) {
	var none T
	hr, err := r.Kind.Find(ctx, r.Clients, ref.Key())
	if hr == none {
		return nil, err
	}
	return r.DefOf(hr), nil
}

// FetchAll lists a namespace; "" means all of them.
func (r Reader[T, L]) FetchAll(ctx context.Context, namespace string) (defs []*model.Def, _ error) {
	list, err := r.Kind.Client(r.Clients, namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		defs = append(defs, r.DefOf(item.(T)))
		return nil
	})
	return defs, err
}

// CheckServed checks that the cluster answers and serves the API. Each error is one line
// that says what to do. ifMissing is that of a cluster without the CRD.
func (r Reader[T, L]) CheckServed(ctx context.Context, ifMissing string) error {
	host := redact.URLs(r.Clients.Config.Host)
	_, err := r.Clients.Core.Discovery().RESTClient().Get().AbsPath("/apis", r.Kind.GroupVersion.String()).DoRaw(ctx)
	switch {
	case apierrors.IsNotFound(err):
		return errors.New(ifMissing)
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fmt.Errorf("the cluster at %s refuses the operator's credentials: check --kubeconfig or the ServiceAccount", host)
	case err != nil:
		return fmt.Errorf("cannot reach the cluster at %s: check --kubeconfig and --master (%w)", host, err)
	}
	return nil
}

func (r Reader[T, L]) crdName() string { return Resource + "." + r.Kind.GroupVersion.Group }

// CRDTerminating reports whether the HelmRelease CRD itself is being deleted.
func (r Reader[T, L]) CRDTerminating(ctx context.Context) (bool, error) {
	crd, err := r.Clients.Metadata.Resource(cluster.CRDs).Get(ctx, r.crdName(), metav1.GetOptions{})
	switch {
	case err == nil:
		return crd.DeletionTimestamp != nil, nil
	case apierrors.IsNotFound(err):
		return true, nil
	case !apierrors.IsForbidden(err):
		return false, err
	}
	// The operator may not read CRDs. Discovery is open to all, and stops listing the
	// verb "create" for a kind whose CRD is being deleted.
	served, err := r.Clients.Discovery.Resources(ctx, r.Kind.GroupVersion)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(served.APIResources, func(each metav1.APIResource) bool {
		return each.Name == Resource && slices.Contains(each.Verbs, "create")
	}), nil
}
