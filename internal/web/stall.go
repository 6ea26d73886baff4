package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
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
	// broken is set once a read from the server has failed.
	broken atomic.Bool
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

// Explain names the silence, if that is what caused err, and marks a failure of
// the connection as an outage. It leaves out the local port, with which the same
// failure would be news each time.
func (w *Watchdog) Explain(err error) error {
	if err == nil {
		return nil
	}
	if w.fired.Load() {
		return Outage(fmt.Errorf("the server sent nothing for %s", w.limit))
	}
	if localAddress.MatchString(err.Error()) {
		return Outage(errors.New(localAddress.ReplaceAllString(err.Error(), "")))
	}
	if _, unanswered := errors.AsType[*url.Error](err); unanswered || w.broken.Load() {
		return Outage(err)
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
	if err != nil && !errors.Is(err, io.EOF) {
		r.watchdog.broken.Store(true)
	}
	return n, err
}
