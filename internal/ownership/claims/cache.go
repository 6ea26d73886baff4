package claims

import (
	"slices"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Cache is a copy of the cluster that may lag. It can refuse a claim, or confirm one
// that is known to be held, but never grants a new one.
type Cache interface {
	Lease(name string) *Lease
	// Leases returns those that are claims, and whose holders are of a watched API.
	Leases() []*Lease
	LeasesOf(holder model.Ref) []*Lease
	// HelmRelease returns nil for one that is absent or not watched.
	HelmRelease(ref model.Ref) *model.Def
	// Contenders returns at least those whose spec asks for a contested source, or whose status
	// names a release, given its Lease.
	Contenders(lease string) []*model.Def
	// Covers reports whether a namespace is watched. With "" it reports whether all are.
	Covers(namespace string) bool
}

// HelmReleaseWatch is the watched copy of the HelmReleases.
type HelmReleaseWatch interface {
	Cached(model.Ref) *model.Def
	Index(name string, values func(*model.Def) []string)
	ByIndex(name, value string) []*model.Def
}

const (
	holderIndex    = "holder"
	contenderIndex = "contender"
)

// watchedCache answers from the operator's watches.
type watchedCache struct {
	watches      *cluster.Watches
	helmReleases HelmReleaseWatch
	apis         []model.API
	namespace    string
}

// NewCache indexes the watches, which must not have started yet. apis are those that
// helmReleases has, and namespace holds the Leases.
func NewCache(policy Policy, watches *cluster.Watches, helmReleases HelmReleaseWatch, apis []model.API, namespace string) Cache {
	watches.Leases.Index(holderIndex, func(lease *Lease) []string { return []string{HolderOf(lease).Qualified()} })
	helmReleases.Index(contenderIndex, func(def *model.Def) (leases []string) {
		if key, err := policy.SourceKey(lastLocated(def)); err == nil && key.Contested {
			leases = append(leases, key.Lease)
		}
		for _, key := range installedKeys(def) {
			leases = append(leases, key.Lease)
		}
		return leases
	})
	return watchedCache{watches, helmReleases, apis, namespace}
}

func (c watchedCache) Lease(name string) *Lease { return c.watches.Leases.Get(c.namespace, name) }

func (c watchedCache) Leases() []*Lease {
	return slices.DeleteFunc(c.watches.Leases.List(), func(lease *Lease) bool {
		isClaim := isRelease(lease) || lease.Labels[KindLabel] == string(Chart)
		return !isClaim || !slices.Contains(c.apis, HolderOf(lease).API)
	})
}

func (c watchedCache) LeasesOf(holder model.Ref) []*Lease {
	return c.watches.Leases.ByIndex(holderIndex, holder.Qualified())
}

func (c watchedCache) HelmRelease(ref model.Ref) *model.Def { return c.helmReleases.Cached(ref) }

func (c watchedCache) Contenders(lease string) []*model.Def {
	return c.helmReleases.ByIndex(contenderIndex, lease)
}

func (c watchedCache) Covers(namespace string) bool { return c.watches.Covers(namespace) }
