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
	return historyOf(hr, stored, err)
}

// historyOf takes the result of readRecords.
func historyOf(hr *HelmRelease, stored []storage.Stored, readErr error) ([]Revision, error) {
	var records []Revision
	for _, each := range stored {
		records = append(records, each.Entry())
	}
	if readErr != nil && len(hr.Reported.History) == 0 {
		return nil, readErr
	}
	return withSnapshots(records, hr.Reported.History), nil
}

func readRecords(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) (records []storage.Stored, _ error) {
	err := inClusterOf(redact.Attach(ctx), clients, hr, func(target *cluster.Clients) (err error) {
		records, err = storage.ReadAll(ctx, target, cmp.Or(hr.Installed, hr.Release).Key())
		return err
	})
	return records, err
}

// inClusterOf calls read with clients for the cluster that has a HelmRelease's release. For a remote one
// it reads the kubeconfig with the caller's clients, and has its credentials masked under ctx.
func inClusterOf(ctx context.Context, clients *cluster.Clients, hr *HelmRelease, read func(target *cluster.Clients) error) error {
	if hr.KubeConfig == nil {
		return read(clients)
	}
	remotes := &cluster.Remotes{Local: cluster.NewAccounts(clients, ""), Options: cluster.RemoteOptions{Dialer: transport.Dialer{}}}
	remote, err := remotes.Open(ctx, hr.Def)
	if err != nil {
		return err
	}
	defer remote.Close()
	if err := read(remote.Accounts.Operator); err != nil {
		return errors.New(redact.From(ctx).Message(err.Error()))
	}
	return nil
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
