package fluxv1

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/gentype"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const resource = "helmreleases"

var scheme = runtime.NewScheme()

func init() { utilruntime.Must(v1.AddToScheme(scheme)) }

// Client reads and writes the HelmReleases of one namespace, or of all.
type Client = *gentype.ClientWithList[*v1.HelmRelease, *v1.HelmReleaseList]

// HelmReleases returns the client for a namespace; "" means all of them.
func HelmReleases(clients *cluster.Clients, namespace string) Client {
	rest, err := clients.Typed(v1.SchemeGroupVersion, scheme)
	// The other clients were made from the same configuration.
	utilruntime.Must(err)
	return gentype.NewClientWithList(resource, rest, runtime.NewParameterCodec(scheme), namespace,
		func() *v1.HelmRelease { return &v1.HelmRelease{} },
		func() *v1.HelmReleaseList { return &v1.HelmReleaseList{} })
}

// Find reads a HelmRelease from the API server. It returns nil without an error only if
// there definitely is none.
func Find(ctx context.Context, clients *cluster.Clients, key types.NamespacedName) (*v1.HelmRelease, error) {
	if key.Namespace == "" || key.Name == "" {
		return nil, nil
	}
	hr, err := HelmReleases(clients, key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading HelmRelease %s: %w", key, err)
	}
	return hr, nil
}

// Reader reads Defs from the API server, and never from a cache.
type Reader struct{ Clients *cluster.Clients }

// Fetch is Find for a Def.
func (r Reader) Fetch(ctx context.Context, ref model.Ref) (*model.Def, error) {
	hr, err := Find(ctx, r.Clients, ref.Key())
	if hr == nil {
		return nil, err
	}
	return DefOf(hr), nil
}

// FetchAll lists a namespace; "" means all of them.
func (r Reader) FetchAll(ctx context.Context, namespace string) ([]*model.Def, error) {
	list, err := HelmReleases(r.Clients, namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	defs := make([]*model.Def, len(list.Items))
	for i := range list.Items {
		defs[i] = DefOf(&list.Items[i])
	}
	return defs, nil
}
