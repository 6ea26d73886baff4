package release

import (
	"context"
	"time"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// OwnedBy reports, without a request, whether Helm's record names the HelmRelease.
func (m *Manager) OwnedBy(release model.ReleaseID, helmRelease model.Ref) bool {
	history := m.index.Cached(release)
	return history.IsInstalled() && history.Latest().Owner.IsRef(helmRelease)
}

// WasBegunBy reports whether a release has only the record of an install that the operator has
// made for the HelmRelease, no earlier than the given time on the API server's clock.
func (m *Manager) WasBegunBy(ctx context.Context, release model.ReleaseID, helmRelease model.Ref, notBefore time.Time) (bool, error) {
	history, err := m.index.Observe(ctx, release)
	only := history.Latest()
	return len(history) == 1 && only.Action == model.Install && only.Owner.IsRef(helmRelease) && !only.WrittenAt.Before(notBefore), err
}

// OwnerOf returns the HelmRelease that a release belongs to. It reads with the rights of the Def's account.
func (m *Manager) OwnerOf(ctx context.Context, def *model.Def, release model.ReleaseID) (storage.Owner, error) {
	history, err := m.index.Observe(ctx, release)
	if err != nil || !history.IsInstalled() || history.Latest().Owner != (storage.Owner{}) {
		return history.Current().Latest().Owner, err
	}
	t, _, err := m.installedTarget(ctx, def, release, history, nil)
	if err != nil {
		return storage.Owner{}, err
	}
	return t.owner(ctx)
}

// owner goes by Helm's record. If that names nobody, what Flux's controllers put on the objects may.
func (t *target) owner(ctx context.Context) (storage.Owner, error) {
	if owner := t.store.History.Latest().Owner; owner != (storage.Owner{}) {
		return owner, nil
	}
	op := t.newOperation(model.Adopt)
	if err := op.readPrevious(ctx); err != nil {
		return storage.Owner{}, err
	}
	for _, o := range op.rules.Previous.All {
		live, err := op.objects.Get(ctx, o)
		if err != nil {
			return storage.Owner{}, err
		}
		if live == nil || !op.rules.Owns(o.ID(), live) {
			continue
		}
		if named := objects.HelmReleaseOf(live); !named.IsZero() {
			return storage.OwnerFor(named), nil
		}
	}
	// A release with no object in the cluster has only the status to speak for it.
	if history := t.def.Reported.History; len(history) > 0 && t.def.Installed == t.store.ID {
		snapshot := history[0]
		if t.store.History.Latest().Status == storage.Uninstalling {
			// An uninstall that was cut short has rewritten the record, and has not got to the status.
			snapshot.Status, snapshot.Digest = string(storage.Uninstalling), ""
		}
		stored, err := t.latestRecord(ctx)
		if err != nil || !stored.Release.Fits(snapshot) {
			return storage.Owner{}, err
		}
		return storage.OwnerFor(t.def.Ref), nil
	}
	return storage.Owner{}, nil
}
