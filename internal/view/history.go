package view

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// Revision is one of Helm's records of a release.
type Revision = storage.Entry

// History lists the revisions of the installed release, oldest first. If Helm's records
// cannot be read, the status's snapshots stand in for them.
func History(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) ([]Revision, error) {
	stored, err := readRecords(ctx, clients, hr)
	var records []Revision
	for _, each := range stored {
		records = append(records, each.Entry())
	}
	if err != nil && len(hr.Reported.History) == 0 {
		return nil, err
	}
	return withSnapshots(records, hr.Reported.History), nil
}

func readRecords(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) ([]storage.Stored, error) {
	release := cmp.Or(hr.Installed, hr.Release).Key()
	if hr.KubeConfig == nil {
		return storage.ReadAll(ctx, clients, release)
	}
	ctx = redact.Attach(ctx)
	remotes := &cluster.Remotes{Local: cluster.NewAccounts(clients, ""), Options: cluster.RemoteOptions{Dialer: transport.Dialer{}}}
	remote, err := remotes.Open(ctx, hr.Def)
	if err != nil {
		return nil, err
	}
	defer remote.Close()
	records, err := storage.ReadAll(ctx, remote.Accounts.Operator, release)
	if err != nil {
		return nil, errors.New(redact.From(ctx).Message(err.Error()))
	}
	return records, nil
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
