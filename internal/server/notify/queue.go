package notify

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

const (
	// queuedEvents bounds the memory that a dead receiver takes, and the size of a message.
	queuedEvents = 1000
	// A burst ends once no event has come for quietTime, or after longestBurst.
	quietTime    = 2 * time.Second
	longestBurst = 30 * time.Second
	// The pause between two attempts doubles from the first to the longest, so all attempts take about a quarter of an hour.
	attempts     = 11
	firstPause   = time.Second
	longestPause = 5 * time.Minute
)

// queue has the events of one receiver.
type queue struct {
	receiver   *Receiver
	cluster    string
	client     *http.Client
	logger     log.Logger
	sent, lost prometheus.Counter
	up         prometheus.Gauge
	// added has a token if an event has come since the last look. stopping is closed by Stop.
	added    chan struct{}
	stopping <-chan struct{}
	// notBefore is the end of the pause that the receiver has last asked for, and isDown is
	// set while its last request has failed. Only run uses these.
	notBefore time.Time
	isDown    bool

	mu      sync.Mutex
	events  []event
	dropped int
}

// add makes room by dropping the oldest of the least urgent events, so that a thousand upgrades hide no failure.
func (q *queue) add(e event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = append(q.events, e)
	if len(q.events) > queuedEvents {
		spare := max(slices.IndexFunc(q.events, func(each event) bool { return each.Kind == model.NotifyReleased }), 0)
		q.events = slices.Delete(q.events, spare, spare+1)
		q.dropped++
		q.lost.Inc()
	}
	select {
	case q.added <- struct{}{}:
	default:
	}
}

func (q *queue) take() message {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.events) == 0 {
		return message{}
	}
	taken := message{ID: rand.Text(), Time: time.Now().UTC(), Cluster: q.cluster, Events: q.events, Dropped: q.dropped}
	q.events, q.dropped = nil, 0
	return taken
}

func (q *queue) run(ctx context.Context) {
	for {
		select {
		case <-q.added:
			q.awaitEndOfBurst()
		case <-q.stopping:
			q.deliver(ctx, q.take())
			return
		}
		q.deliver(ctx, q.take())
	}
}

func (q *queue) awaitEndOfBurst() {
	longest := time.After(longestBurst)
	for {
		select {
		case <-q.added:
		case <-time.After(quietTime):
			return
		case <-longest:
			return
		case <-q.stopping:
			return
		}
	}
}

func (q *queue) deliver(ctx context.Context, m message) {
	if len(m.Events) == 0 {
		return
	}
	body, header := m.encode(q.receiver)
	var pause time.Duration
	for attempt := 0; attempt < attempts && q.sleep(ctx, max(pause, time.Until(q.notBefore))); attempt++ {
		failure, mayPass := q.post(ctx, body, header)
		q.note(failure)
		if failure == "" {
			q.sent.Add(float64(len(m.Events)))
			return
		}
		if !mayPass {
			break
		}
		pause = min(firstPause<<attempt, longestPause)
	}
	q.lost.Add(float64(len(m.Events)))
	_ = level.Warn(q.logger).Log("msg", "a notification was dropped", "events", len(m.Events))
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dropped += m.Dropped + len(m.Events)
}

// sleep is false if the Sender has stopped.
func (*queue) sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

// post makes one attempt. It says what has failed, if anything, and whether another attempt may pass.
func (q *queue) post(ctx context.Context, body []byte, header http.Header) (failure string, mayPass bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, q.receiver.URL, bytes.NewReader(body))
	if err != nil {
		return "its URL cannot be used", false
	}
	request.Header = header.Clone()
	response, err := q.client.Do(request)
	if err != nil {
		return describe(err), true
	}
	defer response.Body.Close()
	// A connection is used again only if its answer was read.
	_, _ = io.CopyN(io.Discard, response.Body, 4096)
	code := response.StatusCode
	if code < http.StatusMultipleChoices {
		return "", false
	}
	refusal := transport.RefusalIn(response, time.Now())
	if refusal != nil {
		q.notBefore = refusal.Until
	}
	return fmt.Sprintf("it answers %d %s", code, http.StatusText(code)),
		refusal != nil || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= http.StatusInternalServerError
}

// describe names the kind of a network error. Its own text has the URL, or the host.
func describe(err error) string {
	_, noName := errors.AsType[*net.DNSError](err)
	_, noTrust := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case noName:
		return "its host name cannot be resolved"
	case noTrust:
		return "its certificate is not trusted"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it does not speak TLS, and its URL starts with https://"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "it refuses the connection"
	case os.IsTimeout(err):
		return "it does not answer in " + postTimeout.String()
	}
	return "the connection has failed"
}

// note logs the start and the end of an outage.
func (q *queue) note(failure string) {
	switch {
	case failure != "" && !q.isDown:
		q.up.Set(0)
		_ = level.Warn(q.logger).Log("msg", "notifications do not reach a receiver", "err", failure)
	case failure == "" && q.isDown:
		q.up.Set(1)
		_ = level.Info(q.logger).Log("msg", "notifications reach a receiver again")
	}
	q.isDown = failure != ""
}
