package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// Polls start fast, for what is ready at once, and slow down to Helm's pace.
const (
	firstPoll   = 20 * time.Millisecond
	slowestPoll = 2 * time.Second
)

var errTimedOut = errors.New("timed out")

// poll calls check until it reports done, without occupying a worker. It rides
// out an outage, and reports one that lasts until the timeout as such.
func poll(ctx context.Context, timeout time.Duration, check func(context.Context) (done bool, err error)) error {
	return worker.Wait(ctx, func(ctx context.Context) error {
		deadline := time.Now().Add(timeout)
		for interval := firstPoll; ; interval = min(interval*3/2, slowestPoll) {
			done, err := check(ctx)
			if done || (err != nil && !isUnanswered(err)) {
				return err
			}
			if time.Now().After(deadline) {
				return cmp.Or(err, errTimedOut)
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(min(interval, time.Until(deadline))):
			}
		}
	})
}

// awaitReady waits until Helm's rules call every object ready.
func (s *session) awaitReady(infos kube.ResourceList, timeout time.Duration) error {
	pending, reasons := infos, map[*resource.Info]string{}
	progress := s.beginWait("%s to be ready")
	err := poll(s.ctx, timeout, func(ctx context.Context) (bool, error) {
		var still kube.ResourceList
		for _, info := range pending {
			ready, reason, err := s.isReady(ctx, info)
			if err != nil {
				return false, readError(err, "waiting for %s", objectOf(info).id())
			}
			if !ready {
				still, reasons[info] = append(still, info), reason
			}
		}
		pending = still
		progress.note(ctx, objectsOf(pending)...)
		return len(pending) == 0, nil
	})
	if !errors.Is(err, errTimedOut) {
		return err
	}
	var causes []string
	for _, info := range pending {
		causes = append(causes, fmt.Sprintf("%s (%s)", objectOf(info).id(), reasons[info]+s.podTrouble(objectOf(info))))
	}
	return fmt.Errorf("not ready after %s: %s", timeout, strings.Join(causes, ", "))
}

// isReady also returns the reason, which Helm's checker only logs.
func (s *session) isReady(ctx context.Context, info *resource.Info) (ready bool, reason string, err error) {
	reason = "its controller has not acted on it"
	checker := kube.NewReadyChecker(s.clients.Core, func(format string, args ...any) {
		// "Deployment is not ready: ns/name. 0 out of 1 expected pods are ready"
		line := fmt.Sprintf(format, args...)
		if reason, _, _ = strings.Cut(line, ": "); strings.Contains(line, ". ") {
			_, reason, _ = strings.Cut(line, ". ")
		}
	}, kube.PausedAsReady(true))
	// The checker reads a CRD through the client of its info.
	if info.Client, err = s.clients.Unstructured(info.Mapping.Resource.GroupVersion()); err != nil {
		return false, "", err
	}
	ready, err = checker.IsReady(ctx, info)
	return ready, strings.TrimSuffix(reason, "."), err
}

// awaitDeletion waits until an object that this action deleted is gone.
func (s *session) awaitDeletion(o *object, timeout time.Duration) error {
	uid, deleted := s.deleted[o.id()]
	if !deleted {
		return nil
	}
	return s.awaitGone(o, uid, timeout)
}

// awaitGone waits until the object with that UID, which is being deleted, is gone.
func (s *session) awaitGone(o *object, uid types.UID, timeout time.Duration) error {
	progress := s.beginWait("the deletion of %s to finish")
	err := poll(s.ctx, timeout, func(ctx context.Context) (bool, error) {
		progress.note(ctx, o)
		live, err := s.live(ctx, o)
		return err == nil && (live == nil || live.GetUID() != uid), err
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("%s is still there %s after its deletion: check its finalizers", o.id(), timeout)
	}
	return err
}

// quietWait is how long a wait goes unreported. Most are over sooner, and then
// cost no write.
const quietWait = 2 * time.Second

// waitProgress tells a WaitObserver what a wait is for, whenever that changes.
type waitProgress struct {
	observer WaitObserver
	// format has a %s for the objects.
	format, told string
	began        time.Time
}

func (s *session) beginWait(format string) *waitProgress {
	observer, _ := s.observer.(WaitObserver)
	return &waitProgress{observer: observer, format: format, began: time.Now()}
}

func (w *waitProgress) note(ctx context.Context, pending ...*object) {
	const shown = 3
	if w.observer == nil || len(pending) == 0 || time.Since(w.began) < quietWait {
		return
	}
	names := namesOf(pending[:min(len(pending), shown)])
	if len(pending) > shown {
		names += " and others"
	}
	if what := fmt.Sprintf(w.format, names); what != w.told {
		w.told = what
		w.observer.Waiting(ctx, what)
	}
}
