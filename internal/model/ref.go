package model

import "k8s.io/apimachinery/pkg/types"

// API names the kind of object that a Def was made from.
type API string

// FluxV1 is helm.fluxcd.io/v1. It is the empty string, so an owner that was stored
// with no API, on one of Helm's records or in a Lease, is an object of this API.
const FluxV1 API = ""

// FluxV2 is helm.toolkit.fluxcd.io/v2. The value is stored in labels and annotations.
const FluxV2 API = "flux-v2"

// Ref names a HelmRelease.
type Ref struct {
	API             API
	Namespace, Name string
}

// Key is the name of the object within its API.
func (r Ref) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// IsZero reports whether the Ref names nothing.
func (r Ref) IsZero() bool { return r.Name == "" }

// String gives "namespace/name", which is also how Leases name their holder.
func (r Ref) String() string { return r.Key().String() }

// ReleaseID names a Helm release by the place of its records.
type ReleaseID struct {
	// Cluster is empty for the cluster that the operator runs in.
	Cluster string
	// Namespace is the storage namespace, which holds Helm's records.
	Namespace string
	Name      string
}

// Key is the name of the release within its cluster.
func (id ReleaseID) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: id.Namespace, Name: id.Name}
}

// IsZero reports whether the ReleaseID names nothing.
func (id ReleaseID) IsZero() bool { return id.Name == "" }

// String gives "namespace/name". Plan ids and the names of Leases are hashes of it.
func (id ReleaseID) String() string { return id.Key().String() }
