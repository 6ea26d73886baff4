package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// isTakingOver reports whether all that the owner has done to a release is to fail
// at upgrading it. The release is then still that of whoever made it.
func isTakingOver(h storage.History, owner storage.Owner) bool {
	if latest := h.Latest(); latest.Owner != owner || latest.Takeover != "" {
		return latest.Owner == owner && latest.Takeover == storage.TakeoverPending
	}
	// Older records have no such label, so the history has to tell.
	for _, r := range slices.Backward(h.Current()) {
		restoresForeign := r.Action == model.Rollback && r.Digest == ""
		switch {
		case r.Owner != owner:
			return true
		case (r.Succeeded() && !restoresForeign) || r.Status == storage.Uninstalling:
			return false
		}
	}
	return false
}

// takeoverOfNext returns what the next attempt has to say of whose release it is.
func (r *run) takeoverOfNext(ctx context.Context) (storage.Takeover, error) {
	latest := r.store.History.Latest()
	switch {
	case !r.store.History.IsInstalled():
		return "", nil
	case isTakingOver(r.store.History, r.want.owner):
		return storage.TakeoverPending, nil
	case latest.Owner == r.want.owner:
		return latest.Takeover, nil
	}
	owner, err := r.owner(ctx)
	if owner == r.want.owner {
		return storage.TakeoverFromFlux, err
	}
	return storage.TakeoverPending, err
}

// otherChart says why the next upgrade may be aimed at the wrong release: that is not
// the HelmRelease's yet, and was made from a chart of another name. Otherwise it is "".
func (r *run) otherChart(ctx context.Context) (string, error) {
	whose, err := r.takeoverOfNext(ctx)
	if err != nil || whose != storage.TakeoverPending {
		return "", err
	}
	theirs, found := lastForeign(r.store.History, r.want)
	if !found {
		return "", nil
	}
	if err := r.admit(ctx); err != nil {
		return "", err
	}
	stored, err := r.store.Load(ctx, theirs.Version)
	if err != nil {
		return "", err
	}
	wanted, err := r.request.Chart.Load()
	switch {
	case err != nil:
		return "", err
	case stored.Unreadable:
		return fmt.Sprintf("it would take over release %s, whose record does not tell which chart it has", r.release), nil
	case stored.Release.Chart.Name() != wanted.Name():
		return fmt.Sprintf("it would take over release %s and replace its chart %s with %s (if that is a mistake, change spec.releaseName)",
			r.release, stored.Release.Chart.Name(), wanted.Name()), nil
	}
	return "", nil
}

// lastForeign returns the revision that tells what a release was before the attempts
// to take it over: the last deployed one, or else the last of someone else's.
func lastForeign(h storage.History, want goal) (storage.Revision, bool) {
	for _, tells := range []func(storage.Revision) bool{storage.Revision.Succeeded, func(r storage.Revision) bool { return !want.made(r) }} {
		for _, r := range slices.Backward(h.Current()) {
			if tells(r) {
				return r, true
			}
		}
	}
	return storage.Revision{}, false
}
