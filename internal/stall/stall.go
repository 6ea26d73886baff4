// Package stall ends a transfer whose server has gone silent, and lets one
// that makes progress take as long as it needs.
package stall

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// Watchdog cancels a context when nothing has arrived for too long.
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

// Transport counts the responses that come through next as progress.
func (w *Watchdog) Transport(next http.RoundTripper) http.RoundTripper { return &transport{next, w} }

type transport struct {
	next     http.RoundTripper
	watchdog *Watchdog
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.watchdog.timer.Reset(t.watchdog.limit)
	response.Body = struct {
		io.Reader
		io.Closer
	}{t.watchdog.Reader(response.Body), response.Body}
	return response, nil
}
