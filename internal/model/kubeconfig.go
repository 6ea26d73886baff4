package model

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// KubeConfig names the Secret, in the HelmRelease's namespace, that has the kubeconfig of another cluster.
type KubeConfig struct {
	// Secret is empty if the HelmRelease names its cluster in a way that is not implemented.
	Secret string
	// Key is empty for the first of "value" and "value.yaml" that the Secret has.
	Key string
	// Located is set in a Def that comes from InCluster. In any other, Release.Cluster says nothing.
	Located bool
}

// The id of a cluster is what ReleaseID.Cluster holds. It is stored in statuses and in the
// names of Leases.
const addressIDPrefix = "at-"

// ClusterByUID returns the id of the cluster whose namespace kube-system has that UID.
func ClusterByUID(uid string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(uid)))[:12] }

// ClusterByAddress returns the id of a cluster of which only the address is known. One
// cluster may have several such ids.
func ClusterByAddress(address string) string { return addressIDPrefix + ClusterByUID(address) }

// MayBeOneCluster is false only for the ids of two clusters that certainly differ.
func MayBeOneCluster(a, b string) bool {
	return a == b || strings.HasPrefix(a, addressIDPrefix) || strings.HasPrefix(b, addressIDPrefix)
}

// InCluster returns the Def as it is once its kubeconfig has been found to lead to a cluster.
func (d *Def) InCluster(id string) *Def {
	if d.KubeConfig == nil {
		return d
	}
	located, config := *d, *d.KubeConfig
	config.Located = true
	located.KubeConfig, located.Release.Cluster = &config, id
	return &located
}

// IsLocated reports whether Release.Cluster is known.
func (d *Def) IsLocated() bool { return d.KubeConfig == nil || d.KubeConfig.Located }

// WithoutInstalled returns the Def as it would be if its status named no release.
func (d *Def) WithoutInstalled() *Def {
	bare := *d
	bare.Installed, bare.InstalledNamespace, bare.InstalledChart, bare.BoundCRDs = ReleaseID{}, "", "", nil
	bare.Reported.History, bare.Reported.Attempt = nil, Attempt{}
	return &bare
}

// Describe is String, with the cluster if that is another than the operator's.
func (id ReleaseID) Describe() string {
	if id.Cluster == "" {
		return id.String()
	}
	return id.String() + " in cluster " + id.Cluster
}
