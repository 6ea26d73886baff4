package fluxv1

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/gentype"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

var kind = helmreleases.Kind[*v1.HelmRelease, *v1.HelmReleaseList]{
	GroupVersion: v1.SchemeGroupVersion, Scheme: runtime.NewScheme(), Finalizer: v1.Finalizer,
	New:     func() *v1.HelmRelease { return &v1.HelmRelease{} },
	NewList: func() *v1.HelmReleaseList { return &v1.HelmReleaseList{} },
}

func init() { utilruntime.Must(v1.AddToScheme(kind.Scheme)) }

// Client reads and writes the HelmReleases of one namespace, or of all.
type Client = *gentype.ClientWithList[*v1.HelmRelease, *v1.HelmReleaseList]

// HelmReleases returns the client for a namespace; "" means all of them.
func HelmReleases(clients *cluster.Clients, namespace string) Client {
	return kind.Client(clients, namespace)
}

// Find reads a HelmRelease from the API server. It returns nil without an error only if
// there definitely is none.
func Find(ctx context.Context, clients *cluster.Clients, key types.NamespacedName) (*v1.HelmRelease, error) {
	return kind.Find(ctx, clients, key)
}

// Reader reads Defs from the API server, and never from a cache.
type Reader = helmreleases.Reader[*v1.HelmRelease, *v1.HelmReleaseList]

// NewReader returns a Reader.
func NewReader(clients *cluster.Clients) Reader {
	return Reader{Kind: kind, Clients: clients, DefOf: DefOf}
}
