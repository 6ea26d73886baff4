package release

import (
	"context"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
)

// takeover says, on an attempt that has not succeeded, whose release it began on.
// It is empty for one that the HelmRelease has deployed or adopted before.
type takeover string

const (
	// takeoverPending is for a release that someone else made. The HelmRelease
	// does not uninstall it until an attempt has succeeded.
	takeoverPending takeover = "pending"
	// takeoverFromFlux is for a release that was the same HelmRelease's under Flux v1.
	takeoverFromFlux takeover = "flux"
)

// isTakingOver reports whether all that the owner has done to a release is to fail
// at upgrading it. The release is then still that of whoever made it.
func isTakingOver(h history, owner Owner) bool {
	if latest := h.latest(); latest.owner != owner || latest.takeover != "" {
		return latest.owner == owner && latest.takeover == takeoverPending
	}
	// Records of format 1 have no such label, so the history has to tell.
	for _, r := range slices.Backward(h.current()) {
		restoresForeign := r.action == Rollback && r.digest == ""
		switch {
		case r.owner != owner:
			return true
		case (r.succeeded() && !restoresForeign) || r.status == helmrelease.StatusUninstalling:
			return false
		}
	}
	return false
}

// takeoverOfNext returns what the next attempt has to say of whose release it is.
func (r *run) takeoverOfNext(ctx context.Context) (takeover, error) {
	latest := r.history.latest()
	switch {
	case !r.history.installed():
		return "", nil
	case isTakingOver(r.history, r.want.owner):
		return takeoverPending, nil
	case latest.owner == r.want.owner:
		return latest.takeover, nil
	}
	owner, err := r.owner(ctx)
	if owner == r.want.owner {
		return takeoverFromFlux, err
	}
	return takeoverPending, err
}

// otherChart says why the next upgrade may be aimed at the wrong release: that is not
// the HelmRelease's yet, and was made from a chart of another name. Otherwise it is "".
func (r *run) otherChart(ctx context.Context) (string, error) {
	whose, err := r.takeoverOfNext(ctx)
	if err != nil || whose != takeoverPending {
		return "", err
	}
	theirs, found := lastForeign(r.history, r.want)
	if !found {
		return "", nil
	}
	stored, err := r.load(ctx, theirs.version)
	if err != nil {
		return "", err
	}
	wanted, err := r.desired.Chart.Load()
	switch {
	case err != nil:
		return "", err
	case stored.unreadable:
		return fmt.Sprintf("it would take over release %s, whose record does not tell which chart it has", r.release), nil
	case stored.release.Chart.Name() != wanted.Name():
		return fmt.Sprintf("it would take over release %s and replace its chart %s with %s (if that is a mistake, change spec.releaseName)",
			r.release, stored.release.Chart.Name(), wanted.Name()), nil
	}
	return "", nil
}

// lastForeign returns the revision that tells what a release was before the attempts
// to take it over: the last deployed one, or else the last of someone else's.
func lastForeign(h history, want goal) (revision, bool) {
	for _, tells := range []func(revision) bool{revision.succeeded, func(r revision) bool { return !want.made(r) }} {
		for _, r := range slices.Backward(h.current()) {
			if tells(r) {
				return r, true
			}
		}
	}
	return revision{}, false
}
