package view

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Revision is one of Helm's records of a release.
type Revision = storage.Entry

// History lists a release's revisions, oldest first.
func History(ctx context.Context, clients *cluster.Clients, id model.ReleaseID) ([]Revision, error) {
	return storage.Log(ctx, clients, id.Key())
}
