package release

import (
	"context"
	"slices"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/backoff"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// A leftover is an object that the release may have in the cluster although
// neither the latest manifest nor the last deployed one has it: a failed attempt
// made it, or its deletion was refused. Each record lists its leftovers, so that
// they are still deleted after the records that named them have left the history.

const longestPrunePause = 10 * time.Minute

// leftoversOf returns a revision's leftovers, as objects with nothing but a name.
func (op *operation) leftoversOf(ctx context.Context, of storage.Revision) ([]*manifest.Object, error) {
	return op.locator.Place(ctx, storage.DecodeLeftovers(of.Leftovers), manifest.AlreadyApplied)
}

// leftoversBeside lists the leftovers of a new revision that has the wanted objects.
func leftoversBeside(previous *objects.Previous, wanted []*manifest.Object) string {
	dropped := manifest.Filter(previous.DroppedBy(wanted), func(o *manifest.Object) bool { return !previous.IsDeployed(o.ID()) })
	// The newest come first, in case the list is cut.
	slices.Reverse(dropped)
	return storage.EncodeLeftovers(dropped)
}

// pruneRetry paces the attempts to delete the leftovers of a deployed revision.
type pruneRetry struct {
	// attemptKey is that of the last attempt. A new one, as after a sync, starts the count over.
	attemptKey string
	attempts   int
	due        time.Time
}

// retryPrune tries again to delete what the latest revision could not. It returns
// when to call it next, or zero if nothing is left.
func (r *run) retryPrune(ctx context.Context) (next time.Time, err error) {
	latest := r.store.History.Latest()
	if latest.Leftovers == "" || latest.Status != storage.Deployed || !r.want.made(latest) {
		return time.Time{}, nil
	}
	retry := r.manager.memoryOf(r.store.ID).prune
	if retry.attemptKey != r.want.attemptKey {
		retry = pruneRetry{attemptKey: r.want.attemptKey}
	}
	if r.now().Before(retry.due) {
		return retry.due, nil
	}
	retry.attempts++
	retry.due = r.now().Add(min(backoff.Pause(r.want.backoff, retry.attempts), longestPrunePause))
	r.manager.memorise(r.store.ID, func(m *memory) { m.prune = retry })

	op := r.newOperation(repairAction)
	deleter := op.newDeleter(objects.Prune, nil, nil)
	defer deleter.warnOfKept(ctx)
	leftovers, err := op.leftoversOf(ctx, latest)
	if err != nil {
		return retry.due, err
	}
	refused, err := deleter.deleteDropped(ctx, leftovers, nil)
	if err != nil || (len(refused) > 0 && len(refused) == len(leftovers)) {
		return retry.due, err
	}
	latest.Leftovers = storage.EncodeLeftovers(refused)
	if len(refused) == 0 {
		retry = pruneRetry{}
		r.manager.memorise(r.store.ID, func(m *memory) { m.prune = retry })
	}
	return retry.due, r.store.SetLabels(ctx, latest.Version, latest.Labels)
}
