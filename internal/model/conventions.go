package model

import "cmp"

// Conventions are the rules of the loop in which the APIs differ. They are the same for all
// HelmReleases of one API, and the zero value has those of Flux v1.
type Conventions struct {
	// DependsAcrossNamespaces exempts DependsOn from --no-cross-namespace-refs.
	DependsAcrossNamespaces bool
	// TrustsSuspended has a suspended dependency judged by its status alone, whatever has
	// become of its chart and values since.
	TrustsSuspended bool
	// OrphansWithoutAccount has a deletion leave the release if its ServiceAccount is gone.
	OrphansWithoutAccount bool
	// OrphanSetting is what a user sets to have a deletion leave the release. Read it with HowToOrphan.
	OrphanSetting string
}

// HowToOrphan completes "set ...", in advice on how to delete a HelmRelease and keep its release.
func (c Conventions) HowToOrphan() string {
	return cmp.Or(c.OrphanSetting, "spec.deletionPolicy: Orphan")
}

var groups = map[API]string{FluxV1: "helm.fluxcd.io", FluxV2: "helm.toolkit.fluxcd.io"}

// Group is the API's group in Kubernetes. For an API of a later version it is the stored name.
func (a API) Group() string { return cmp.Or(groups[a], string(a)) }

// Qualified is String with the API's group. Unlike String, it differs for any two Refs.
func (r Ref) Qualified() string { return r.String() + " of " + r.API.Group() }

// SeenFrom names a HelmRelease in a message about another. It gives the API if the two differ in that.
func (r Ref) SeenFrom(other Ref) string {
	if r.API == other.API {
		return r.String()
	}
	return r.Qualified()
}

// Marked is the name by which the objects and CRDs of the wanted release know it. It differs
// from Release if the records are kept in another namespace.
func (d *Def) Marked() ReleaseID { return d.Release.in(d.TargetNamespace) }

// InstalledMarked is Marked for the installed release. It is zero if there is none.
func (d *Def) InstalledMarked() ReleaseID { return d.Installed.in(d.InstalledNamespace) }

func (id ReleaseID) in(namespace string) ReleaseID {
	if !id.IsZero() {
		id.Namespace = cmp.Or(namespace, id.Namespace)
	}
	return id
}
