package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmoperator/helm-operator/internal/worker"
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
	ready, err = checker.IsReady(ctx, info)
	return ready, strings.TrimSuffix(reason, "."), err
}

// awaitDeletion waits until an object that this action deleted is gone.
func (s *session) awaitDeletion(o *object, timeout time.Duration) error {
	uid, deleted := s.deleted[o.id()]
	if !deleted {
		return nil
	}
	err := poll(s.ctx, timeout, func(ctx context.Context) (bool, error) {
		live, err := s.live(ctx, o)
		return err == nil && (live == nil || live.GetUID() != uid), err
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("%s is still there %s after its deletion: check its finalizers", o.id(), timeout)
	}
	return err
}
