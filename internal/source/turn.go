package source

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// turn is a lock that may be held across a download. Whoever waits for it gives
// up their worker, or the holder might never get one back.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	default:
	}
	return worker.Wait(ctx, func(ctx context.Context) error {
		select {
		case t <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (t turn) pass() { <-t }
