package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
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

// localAddress is this side of a connection in one of net's errors.
var localAddress = regexp.MustCompile(`[^\s]+:\d+->`)

// Explain names the silence, if that is what caused err. It leaves out the local
// port, with which the same failure would be news each time.
func (w *Watchdog) Explain(err error) error {
	switch {
	case err == nil:
		return nil
	case w.fired.Load():
		return fmt.Errorf("the server sent nothing for %s", w.limit)
	case localAddress.MatchString(err.Error()):
		return errors.New(localAddress.ReplaceAllString(err.Error(), ""))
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
