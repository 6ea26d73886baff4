package wait

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Polls start fast, for what is ready at once, and slow down to Helm's pace.
const (
	firstPoll   = 20 * time.Millisecond
	slowestPoll = 2 * time.Second
)

// ErrTimedOut is the error of a Poll whose check was never done.
var ErrTimedOut = errors.New("timed out")

// Poll calls check until it reports done, without occupying a worker. It rides
// out an outage, and reports one that lasts until the timeout as such.
func Poll(ctx context.Context, timeout time.Duration, check func(context.Context) (done bool, err error)) error {
	return worker.Wait(ctx, func(ctx context.Context) error {
		deadline := time.Now().Add(timeout)
		for interval := firstPoll; ; interval = min(interval*3/2, slowestPoll) {
			done, err := check(ctx)
			if done || (err != nil && !cluster.IsUnanswered(err)) {
				return err
			}
			if time.Now().After(deadline) {
				return cmp.Or(err, ErrTimedOut)
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(min(interval, time.Until(deadline))):
			}
		}
	})
}
