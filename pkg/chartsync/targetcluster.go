package chartsync

import (
	"errors"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// targetCluster is a cluster that releases are in, as one identity sees it. HelmReleases,
// their claims, their sources and their values are always in the operator's own.
type targetCluster struct {
	// id is empty for the operator's own cluster, even if a kubeconfig leads to it.
	id       string
	accounts *cluster.Accounts
	watches  *cluster.Watches
	releases *release.Manager
	bindings *crds.Table

	// The rest is nil unless a kubeconfig leads here. pool limits the passes that use it.
	remote *cluster.Remote
	pool   *worker.Pool
	// repairDue is set when the bindings may be wrong.
	repairDue signal
}

// ignoreObjects ends all watches on the live objects of a HelmRelease that has left the cluster.
func (t *targetCluster) ignoreObjects(ref model.Ref) {
	t.releases.IgnoreDrift(ref)
	t.releases.IgnoreHealth(ref)
}

// explain gives a pass's error its reason, if the cause is that a remote cluster did not answer.
func (t *targetCluster) explain(err error) error {
	if t == nil || t.remote == nil || !t.remote.IsUnreachable(err) {
		return err
	}
	if _, known := errors.AsType[*failure](err); known {
		return err
	}
	return &failure{reason: model.ReasonClusterUnreachable, err: err}
}

// locate returns the Def as a pass in the cluster with that id needs it. If the status names a
// release in another cluster, that is elsewhere, and the Def has none installed. So nothing is
// ever uninstalled in one cluster because of what was installed in another.
//
// A status without a cluster is about the operator's own, or else was written by helm-controller,
// which records none. isLocal says which.
func locate(def *model.Def, id string, isLocal func(model.ReleaseID) bool) (_ *model.Def, elsewhere model.ReleaseID) {
	located, installed := def.InCluster(id), def.Installed
	switch {
	case installed.IsZero() || installed.Cluster == id:
		return located, elsewhere
	case installed.Cluster == "" && !isLocal(installed):
		here := *located
		here.Installed.Cluster = id
		return &here, elsewhere
	}
	return located.WithoutInstalled(), installed
}
