package transport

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

// A transfer must bring minRate bytes a second, on average over rateWindow times
// the limit on silence. The window is that long because a git server sends only
// a few bytes to keep the connection alive while it prepares a pack.
const (
	minRate    = 1 << 10
	rateWindow = 5
)

// Watchdog ends a transfer whose server has gone silent or only trickles, and
// lets one that makes progress take as long as it needs.
type Watchdog struct {
	limit         time.Duration
	silence, rate *time.Timer
	// windowBytes counts the bytes since the rate timer was last reset.
	windowBytes atomic.Int64
	cancel      context.CancelFunc
	// cause says why the watchdog ended the transfer, if it has.
	cause atomic.Pointer[error]
	// broken is set once a read from the server has failed.
	broken atomic.Bool
}

// Watch returns a context that ends when the server sends nothing for limit, or
// too little over several times as long.
func Watch(ctx context.Context, limit time.Duration) (context.Context, *Watchdog) {
	ctx, cancel := context.WithCancel(ctx)
	w := &Watchdog{limit: limit, cancel: cancel}
	w.silence = time.AfterFunc(limit, func() { w.end(fmt.Errorf("the server sent nothing for %s", limit)) })
	w.rate = time.AfterFunc(rateWindow*limit, func() {
		w.end(fmt.Errorf("the server sent less than %d KiB a second for %s: if it needs longer, raise --git-timeout", minRate>>10, rateWindow*limit))
	})
	return ctx, w
}

func (w *Watchdog) end(cause error) {
	w.cause.CompareAndSwap(nil, &cause)
	w.cancel()
}

// received notes that the server has sent something, with this many bytes of content.
func (w *Watchdog) received(bytes int) {
	w.silence.Reset(w.limit)
	window := rateWindow * w.limit
	received := w.windowBytes.Add(int64(bytes))
	if float64(received) >= minRate*window.Seconds() {
		w.windowBytes.Store(0)
		w.rate.Reset(window)
	}
}

// Stop ends the watch and its context.
func (w *Watchdog) Stop() {
	w.silence.Stop()
	w.rate.Stop()
	w.cancel()
}

// localAddress is this side of a connection in one of net's errors.
var localAddress = regexp.MustCompile(`[^\s]+:\d+->`)

// Explain names the stall, if that is what caused err, and marks a failure of
// the connection as an outage. It leaves out the local port, which differs for
// each connection and would have the same failure rewrite a status each time.
func (w *Watchdog) Explain(err error) error {
	if err == nil {
		return nil
	}
	if cause := w.cause.Load(); cause != nil {
		return Outage(*cause)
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
		r.watchdog.received(n)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.watchdog.broken.Store(true)
	}
	return n, err
}
