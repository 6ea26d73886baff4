package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Waiter waits with the rights of one account.
type Waiter struct {
	Clients *cluster.Clients
	Objects *apply.Client
	// Progress, if set, hears what a long wait is for, in words that complete "waiting for".
	Progress func(ctx context.Context, what string)
}

// Readiness is how one object stands.
type Readiness struct {
	Ready bool
	// Failed is set if waiting longer would not help.
	Failed bool
	// Reason says why the object is not ready.
	Reason string
}

// Check reads an object and judges it. It is one wait strategy.
type Check func(context.Context, *manifest.Object) (Readiness, error)

// Ready waits until check calls all objects ready in one poll, or calls one failed. To spare requests,
// it checks those that it has seen ready again only once all others are.
func (w Waiter) Ready(ctx context.Context, objects []*manifest.Object, check Check, timeout time.Duration) error {
	pending, latest := objects, map[*manifest.Object]Readiness{}
	hasFailed := func(o *manifest.Object) bool { return latest[o].Failed }
	notReadyAmong := func(ctx context.Context, some []*manifest.Object) ([]*manifest.Object, error) {
		for _, o := range some {
			readiness, err := check(ctx, o)
			if err != nil {
				return nil, cluster.ReadError(err, "waiting for %s", o.ID())
			}
			latest[o] = readiness
		}
		return manifest.Filter(some, func(o *manifest.Object) bool { return !latest[o].Ready }), nil
	}
	progress := w.beginProgress("%s to be ready")
	err := Poll(ctx, timeout, func(ctx context.Context) (bool, error) {
		notReady, err := notReadyAmong(ctx, pending)
		if err == nil && len(notReady) == 0 {
			justChecked := sets.New(pending...)
			notReady, err = notReadyAmong(ctx, manifest.Filter(objects, func(o *manifest.Object) bool { return !justChecked.Has(o) }))
			// A Job that has run may be deleted at any time, and would then be waited for in vain.
			notReady = manifest.Filter(notReady, func(o *manifest.Object) bool { return !o.Is(manifest.Job) || hasFailed(o) })
		}
		if err != nil {
			return false, err
		}
		pending = notReady
		progress.note(ctx, pending...)
		return len(pending) == 0 || slices.ContainsFunc(pending, hasFailed), nil
	})
	explain := func(objects []*manifest.Object) string {
		var causes []string
		for _, o := range objects {
			causes = append(causes, fmt.Sprintf("%s (%s%s)", o.ID(), latest[o].Reason, w.podTrouble(ctx, o)))
		}
		return strings.Join(causes, ", ")
	}
	switch {
	case errors.Is(err, ErrTimedOut):
		return fmt.Errorf("not ready after %s: %s", timeout, explain(pending))
	case err == nil && len(pending) > 0:
		return fmt.Errorf("not ready, and failed: %s", explain(manifest.Filter(pending, hasFailed)))
	}
	return err
}

// Gone waits until the object with that UID, which is being deleted, is gone.
func (w Waiter) Gone(ctx context.Context, o *manifest.Object, uid types.UID, timeout time.Duration) error {
	progress := w.beginProgress("the deletion of %s to finish")
	err := Poll(ctx, timeout, func(ctx context.Context) (bool, error) {
		progress.note(ctx, o)
		live, err := w.Objects.Get(ctx, o)
		return err == nil && (live == nil || live.GetUID() != uid), err
	})
	if errors.Is(err, ErrTimedOut) {
		return fmt.Errorf("%s is still there %s after its deletion: check its finalizers", o.ID(), timeout)
	}
	return err
}

// AllGone is Gone for several objects at once. It takes their last live forms.
func (w Waiter) AllGone(ctx context.Context, deleted []*manifest.Object, timeout time.Duration) error {
	if len(deleted) == 0 {
		return nil
	}
	progress := w.beginProgress("the deletion of %s to finish")
	err := Poll(ctx, timeout, func(ctx context.Context) (bool, error) {
		var left []*manifest.Object
		for _, o := range deleted {
			live, err := w.Objects.Get(ctx, o)
			if err != nil {
				return false, err
			}
			if live != nil && live.GetUID() == o.GetUID() {
				left = append(left, o)
			}
		}
		deleted = left
		progress.note(ctx, left...)
		return len(left) == 0, nil
	})
	if errors.Is(err, ErrTimedOut) {
		return fmt.Errorf("still there %s after their deletion: %s: check their finalizers", timeout, manifest.Names(deleted))
	}
	return err
}
