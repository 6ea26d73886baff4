package claims

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const holderIndex = "holder"

// watchedCache answers from the operator's watches.
type watchedCache struct {
	*cluster.Watches
	namespace string
}

// NewCache indexes the watches, which must not have started yet. namespace
// holds the Leases.
func NewCache(watches *cluster.Watches, namespace string) Cache {
	watches.Leases.Index(holderIndex, func(lease *Lease) []string { return []string{HolderOf(lease).String()} })
	return watchedCache{watches, namespace}
}

func (c watchedCache) Lease(name string) *Lease { return c.Watches.Leases.Get(c.namespace, name) }

func (c watchedCache) Leases() []*Lease {
	return slices.DeleteFunc(c.Watches.Leases.List(), func(lease *Lease) bool {
		return !isRelease(lease) && lease.Labels[KindLabel] != string(Chart)
	})
}

func (c watchedCache) LeasesOf(holder types.NamespacedName) []*Lease {
	return c.Watches.Leases.ByIndex(holderIndex, holder.String())
}

func (c watchedCache) HelmRelease(key types.NamespacedName) *v1.HelmRelease {
	return c.HelmReleases.Get(key.Namespace, key.Name)
}
