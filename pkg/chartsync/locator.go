package chartsync

import (
	"context"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/source"
)

// locator finds the cluster of a pass.
type locator struct {
	clusters *clusters
	claims   *claims.Manager
}

// locate sets p.cluster or else p.unreachable, and gives p.def its cluster. A pass in a remote
// cluster then takes a worker slot of that cluster's, so that one that hangs holds up no other.
func (l *locator) locate(ctx context.Context, p *pass, slot *worker.Slot) {
	def := p.def
	if def.KubeConfig != nil {
		if def.IsFinalized() || (def.Deleting && def.DeletionPolicy == model.DeletionOrphan) {
			// Such a deletion is how a user gets rid of a HelmRelease whose cluster is gone.
			return
		}
		p.next.onChangeOf(objectInput(source.Object{Kind: source.Secret, Namespace: def.Ref.Namespace, Name: def.KubeConfig.Secret}))
	}
	target, err := l.clusters.connect(slot.Attach(ctx), def)
	if err != nil {
		p.unreachable = &failure{reason: model.ReasonClusterUnreachable, err: err}
		return
	}
	p.cluster = target
	p.def, p.elsewhere = locate(def, target.id, func(installed model.ReleaseID) bool {
		return l.claims.Names(def.Ref, claims.ReleaseKey(installed)) || l.clusters.local.releases.OwnedBy(installed, def.Ref)
	})
	if target.pool != nil {
		slot.MoveTo(target.pool)
	}
}

// warnIfLeftElsewhere tells of a release in another cluster, once the status stops naming it.
func warnIfLeftElsewhere(p *pass) {
	old := p.elsewhere
	if old.IsZero() || p.outcome.Installed == nil {
		return
	}
	fate := "is left running and is no longer managed"
	if model.MayBeOneCluster(old.Cluster, p.cluster.id) {
		fate += ", unless this is the same cluster under another address"
	}
	warnOrphaned(p, fmt.Sprintf("spec.kubeConfig now leads to %s, so release %s in %s %s: remove it there with helm uninstall --namespace %s %s",
		clusterName(p.cluster.id), old, clusterName(old.Cluster), fate, old.Namespace, old.Name))
}

func clusterName(id string) string {
	if id == "" {
		return "the operator's own cluster"
	}
	return "cluster " + id
}
