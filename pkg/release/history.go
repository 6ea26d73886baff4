package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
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
	latest.AttemptKey, latest.Failures = "", 0
	return r.store.SetLabels(ctx, latest.Version, latest.Labels)
}

// failedDigestsKept is for how many different failed changes a record is kept
// beyond the limit. The objects of older ones stay known as leftovers.
const failedDigestsKept = 3

// surplus lists the revisions beyond maxHistory that can be spared.
func surplus(h storage.History, want goal) []storage.Revision {
	limit := want.def.MaxHistory
	if limit == 0 || len(h) <= limit {
		return nil
	}
	latest := h.Latest()
	candidates := h.Without(latest.Version)
	if good, found := lastGood(h, want); found && (!latest.Succeeded() || latest.Test == storage.TestDue || latest.Test == storage.TestFailed) {
		candidates = candidates.Without(good.Version)
	}
	// Until an attempt succeeds, only these tell which fields the others have set.
	seen := map[string]bool{}
	for _, r := range slices.Backward(h.Current()) {
		if (!seen[r.Digest] && len(seen) < failedDigestsKept) || r.Succeeded() {
			candidates, seen[r.Digest] = candidates.Without(r.Version), true
		}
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
