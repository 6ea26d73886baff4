package view

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Revision is one of Helm's records of a release.
type Revision = storage.Entry

// History lists the revisions of the installed release, oldest first. If Helm's records
// cannot be read, the status's snapshots stand in for them.
func History(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) ([]Revision, error) {
	records, err := readRecords(ctx, clients, hr)
	if err != nil && len(hr.Reported.History) == 0 {
		return nil, err
	}
	return withSnapshots(records, hr.Reported.History), nil
}

func readRecords(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) ([]Revision, error) {
	if hr.KubeConfig != nil {
		return nil, errors.New("Helm's records are in the cluster that spec.kubeConfig names") //nolint:staticcheck // It starts with a name.
	}
	return storage.Log(ctx, clients, hr.Installed.Key())
}

// withSnapshots adds the action of each revision that helm-controller made, which its record does not have.
func withSnapshots(records []Revision, snapshots []model.Snapshot) []Revision {
	revisions := slices.Clone(records)
	for _, snapshot := range slices.Backward(snapshots) {
		if len(records) == 0 {
			revisions = append(revisions, Revision{Revision: snapshot.Version, Status: snapshot.Status, Written: snapshot.LastDeployed})
		}
		if i := slices.IndexFunc(revisions, func(each Revision) bool { return each.Revision == snapshot.Version }); i >= 0 {
			revisions[i].Action = cmp.Or(revisions[i].Action, snapshot.Action)
		}
	}
	return revisions
}
