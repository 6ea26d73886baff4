package chartsync

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// helmRecords tells package claims what Helm's records in one cluster say.
type helmRecords struct{ *release.Manager }

func (r helmRecords) OwnerOf(ctx context.Context, asker *model.Def, id model.ReleaseID) (claims.Owner, error) {
	return ownerOrNil(r.Manager.OwnerOf(ctx, asker, id))
}

func ownerOrNil(owner storage.Owner, err error) (claims.Owner, error) {
	if err != nil || owner == (storage.Owner{}) {
		return nil, err
	}
	return owner, nil
}

// clusterRecords is helmRecords for all clusters. Only a pass that has reached its cluster asks for an owner.
type clusterRecords struct{ clusters *clusters }

func (r clusterRecords) OwnedBy(id model.ReleaseID, helmRelease model.Ref) bool {
	if target := r.clusters.usedBy(helmRelease); target != nil && target.id == id.Cluster {
		return target.releases.OwnedBy(id, helmRelease)
	}
	return id.Cluster == "" && r.clusters.local.releases.OwnedBy(id, helmRelease)
}

func (r clusterRecords) OwnerOf(ctx context.Context, asker *model.Def, id model.ReleaseID) (claims.Owner, error) {
	target := r.clusters.of(asker)
	if target == nil {
		return nil, errNotConnected
	}
	return helmRecords{target.releases}.OwnerOf(ctx, asker, id)
}

func (r clusterRecords) peekOwner(ctx context.Context, def *model.Def) (claims.Owner, error) {
	target := r.clusters.of(def)
	if target == nil {
		return nil, errNotConnected
	}
	return ownerOrNil(target.releases.PeekOwner(ctx, def))
}
