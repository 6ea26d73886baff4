package chartsync

import (
	"context"
	"time"
)

// signal tells one goroutine that there is work. Several calls of set that come before
// the goroutine looks count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

// set never blocks, and does nothing to a nil signal.
func (s signal) set() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// serve calls work whenever the signal is set, until ctx ends. It pauses after each
// call, so that the next one serves a whole burst.
func (s signal) serve(ctx context.Context, pause time.Duration, work func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s:
		}
		work()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
