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
	// Leases returns those that are claims.
	Leases() []*Lease
	LeasesOf(holder model.Ref) []*Lease
	// HelmRelease returns nil for one that is absent or not watched.
	HelmRelease(ref model.Ref) *model.Def
	// Contenders returns at least those whose spec asks for a contested source, given its Lease.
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
	holderIndex = "holder"
	sourceIndex = "source"
)

// watchedCache answers from the operator's watches.
type watchedCache struct {
	watches      *cluster.Watches
	helmReleases HelmReleaseWatch
	namespace    string
}

// NewCache indexes the watches, which must not have started yet. namespace holds the Leases.
func NewCache(policy Policy, watches *cluster.Watches, helmReleases HelmReleaseWatch, namespace string) Cache {
	watches.Leases.Index(holderIndex, func(lease *Lease) []string { return []string{holderIndexKey(HolderOf(lease))} })
	helmReleases.Index(sourceIndex, func(def *model.Def) []string {
		if key, err := policy.SourceKey(def); err == nil && key.Contested {
			return []string{key.Lease}
		}
		return nil
	})
	return watchedCache{watches, helmReleases, namespace}
}

func holderIndexKey(holder model.Ref) string { return string(holder.API) + " " + holder.String() }

func (c watchedCache) Lease(name string) *Lease { return c.watches.Leases.Get(c.namespace, name) }

func (c watchedCache) Leases() []*Lease {
	return slices.DeleteFunc(c.watches.Leases.List(), func(lease *Lease) bool {
		return !isRelease(lease) && lease.Labels[KindLabel] != string(Chart)
	})
}

func (c watchedCache) LeasesOf(holder model.Ref) []*Lease {
	return c.watches.Leases.ByIndex(holderIndex, holderIndexKey(holder))
}

func (c watchedCache) HelmRelease(ref model.Ref) *model.Def { return c.helmReleases.Cached(ref) }

func (c watchedCache) Contenders(lease string) []*model.Def {
	return c.helmReleases.ByIndex(sourceIndex, lease)
}

func (c watchedCache) Covers(namespace string) bool { return c.watches.Covers(namespace) }
