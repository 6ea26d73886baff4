package release

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// markFailed closes a record that nobody is working on, so that another attempt can follow.
func (r *run) markFailed(ctx context.Context) error {
	latest := r.store.History.Latest()
	description := fmt.Sprintf("the operation was cut short while %s", latest.Status)
	var labels *storage.Labels
	if r.want.made(latest) {
		labels = new(latest.WithInterruption(description))
	}
	return r.store.SetStatus(ctx, latest.Version, storage.Failed, description, labels)
}

// tidy deletes the records beyond the Def's limit, and leaves only one deployed.
func (r *run) tidy(ctx context.Context) error {
	for _, old := range surplus(r.store.History, r.want) {
		if err := r.store.Delete(ctx, old); err != nil {
			return err
		}
	}
	for _, old := range stillDeployed(r.store.History) {
		if err := r.store.SetStatus(ctx, old.Version, storage.Superseded, "", nil); err != nil {
			return err
		}
	}
	return nil
}

// forgetAttempts is for a rollback that has restored what is now wanted anyway. It no longer
// stands for a failure, and if the failed change comes back later, that is a new request.
func (r *run) forgetAttempts(ctx context.Context) error {
	latest := r.store.History.Latest()
	latest.AttemptKey, latest.Failures, latest.InstallFailures = "", 0, 0
	return r.store.SetLabels(ctx, latest.Version, latest.Labels)
}

// redundantAttempts lists the failed revisions that set no field beyond those of the wanted
// manifest, the deployed one, and the newer failed ones. The earlier revisions are given newest
// first. An object that only failed revisions have does not count: it stays known as a leftover.
func redundantAttempts(wanted []*manifest.Object, earlier []earlierManifest) string {
	if !slices.ContainsFunc(earlier, func(e earlierManifest) bool { return !e.Succeeded() }) {
		return ""
	}
	forms := map[manifest.ID][]*manifest.Object{}
	add := func(objects []*manifest.Object) {
		for _, o := range objects {
			forms[o.ID()] = append(forms[o.ID()], o)
		}
	}
	addsField := func(o *manifest.Object) bool { return forms[o.ID()] != nil && apply.AddsField(o, forms[o.ID()]) }
	add(wanted)
	for _, each := range earlier {
		if each.Succeeded() {
			add(each.objects)
		}
	}
	var redundant []string
	for _, each := range earlier {
		switch {
		case each.Succeeded():
		case slices.ContainsFunc(each.objects, addsField):
			add(each.objects)
		default:
			redundant = append(redundant, strconv.Itoa(each.Version))
		}
	}
	return strings.Join(redundant, ",")
}

// surplus lists the revisions beyond maxHistory that can be spared.
func surplus(h storage.History, want goal) []storage.Revision {
	limit := want.def.MaxHistory
	if limit == 0 || len(h) <= limit {
		return nil
	}
	latest := h.Latest()
	candidates := h.Without(latest.Version).Without(want.restores)
	if good, found := lastGood(h, want); found && good.Version != want.restores {
		candidates = candidates.Without(good.Version)
		if isGood(latest) {
			// A user may still want to roll back to it, so it outlasts the failed attempts that came after it.
			candidates = append(candidates, good)
		}
	}
	// A failed attempt may have set fields in the cluster. The next upgrade can remove only
	// those that a record tells of, so the last attempt at each digest stays unless it is redundant.
	seen, redundant := map[string]bool{}, strings.Split(latest.Redundant, ",")
	for _, r := range slices.Backward(h.Current()) {
		if r.Succeeded() || (!seen[r.Digest] && !slices.Contains(redundant, strconv.Itoa(r.Version))) {
			candidates = candidates.Without(r.Version)
		}
		seen[r.Digest] = true
		if r.Succeeded() {
			break
		}
	}
	return candidates[:min(len(h)-limit, len(candidates))]
}

// stillDeployed lists the revisions that a crash kept from being superseded.
func stillDeployed(h storage.History) []storage.Revision {
	if h.Latest().Status != storage.Deployed {
		return nil
	}
	return slices.DeleteFunc(h.Without(h.Latest().Version), func(r storage.Revision) bool { return r.Status != storage.Deployed })
}
