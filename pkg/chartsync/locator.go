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

// locateToPlan is locate for a Planner. note tells of a release that would be left in another cluster.
func (c *clusters) locateToPlan(ctx context.Context, def *model.Def) (_ *targetCluster, _ *model.Def, note string, _ error) {
	target, err := c.connect(ctx, def)
	if err != nil {
		return nil, nil, "", err
	}
	located, elsewhere := locate(def, target.id, func(installed model.ReleaseID) bool {
		owner, err := c.local.releases.OwnerOf(ctx, def, installed)
		return err == nil && owner.IsRef(def.Ref)
	})
	if !elsewhere.IsZero() {
		note = leftElsewhere(elsewhere, target.id)
	}
	return target, located, note, nil
}

// warnIfLeftElsewhere tells of a release in another cluster, once the status stops naming it.
func warnIfLeftElsewhere(p *pass) {
	if !p.elsewhere.IsZero() && p.outcome.Installed != nil {
		warnOrphaned(p, leftElsewhere(p.elsewhere, p.cluster.id))
	}
}

func leftElsewhere(old model.ReleaseID, newCluster string) string {
	advice := "remove it there"
	if model.MayBeOneCluster(old.Cluster, newCluster) {
		advice = "unless the two are one cluster, " + advice
	}
	return fmt.Sprintf("the HelmRelease now leads to %s, so release %s in %s is left running and is no longer managed: %s with helm uninstall --namespace %s %s",
		clusterName(newCluster), old, clusterName(old.Cluster), advice, old.Namespace, old.Name)
}

func clusterName(id string) string {
	if id == "" {
		return "the operator's own cluster"
	}
	return "cluster " + id
}
