package web

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// Watchdog ends a transfer whose server has gone silent, and lets one that makes
// progress take as long as it needs.
type Watchdog struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelFunc
	fired  atomic.Bool
}

// Watch returns a context that ends after limit without progress.
func Watch(ctx context.Context, limit time.Duration) (context.Context, *Watchdog) {
	ctx, cancel := context.WithCancel(ctx)
	w := &Watchdog{limit: limit, cancel: cancel}
	w.timer = time.AfterFunc(limit, func() {
		w.fired.Store(true)
		cancel()
	})
	return ctx, w
}

// Stop ends the watch and its context.
func (w *Watchdog) Stop() {
	w.timer.Stop()
	w.cancel()
}

// Explain names the silence, if that is what caused err.
func (w *Watchdog) Explain(err error) error {
	if err != nil && w.fired.Load() {
		return fmt.Errorf("the server sent nothing for %s", w.limit)
	}
	return err
}

// Reader counts whatever is read from r as progress.
func (w *Watchdog) Reader(r io.Reader) io.Reader { return &reader{r, w} }

type reader struct {
	source   io.Reader
	watchdog *Watchdog
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if n > 0 {
		r.watchdog.timer.Reset(r.watchdog.limit)
	}
	return n, err
}
