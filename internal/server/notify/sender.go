package notify

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

const (
	postTimeout = 10 * time.Second
	// flushTime is how long a stop waits for the receivers.
	flushTime = 2 * time.Second
)

// Options configure a Sender.
type Options struct {
	Logger    log.Logger
	Metrics   prometheus.Registerer
	Transport http.RoundTripper
}

// NewTransport returns the transport for receivers, with the operator's rules on addresses.
func NewTransport(allowLinkLocal bool) http.RoundTripper {
	dialer := transport.Dialer{AllowLinkLocal: allowLinkLocal}
	return &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true}
}

// Sender posts to all receivers.
type Sender struct {
	queues   []*queue
	stopping chan struct{}
	abort    context.CancelFunc
	running  sync.WaitGroup
}

// Start registers the metrics, and starts a goroutine for each receiver.
func Start(config *Config, options Options) *Sender {
	results := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "flux_helm_operator_notifications_total", Help: "Number of events that were sent to a receiver, or dropped.",
	}, []string{"receiver", "result"})
	up := prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "flux_helm_operator_notification_receiver_up", Help: "0 if the last request to a receiver has failed, and otherwise 1.",
	}, []string{"receiver"})
	options.Metrics.MustRegister(results, up)
	// A redirect would turn the POST into a GET, or take the message to a host that nobody has named.
	client := &http.Client{Transport: options.Transport, Timeout: postTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	ctx, abort := context.WithCancel(context.Background())
	s := &Sender{stopping: make(chan struct{}), abort: abort}
	for _, receiver := range config.Receivers {
		q := &queue{
			receiver: &receiver, cluster: config.Cluster, client: client, logger: log.With(options.Logger, "receiver", receiver.Name),
			sent: results.WithLabelValues(receiver.Name, "sent"), lost: results.WithLabelValues(receiver.Name, "dropped"), up: up.WithLabelValues(receiver.Name),
			added: make(chan struct{}, 1), stopping: s.stopping,
		}
		q.up.Set(1)
		s.queues = append(s.queues, q)
		s.running.Go(func() { q.run(ctx) })
	}
	return s
}

// Notify queues a change for each receiver that wants it. It never blocks.
func (s *Sender) Notify(change model.Notification) {
	for _, q := range s.queues {
		if kind := q.receiver.wants(change); kind != "" {
			q.add(eventOf(change, kind))
		}
	}
}

// Stop gives what is still queued flushTime to go out.
func (s *Sender) Stop() {
	defer s.abort()
	defer time.AfterFunc(flushTime, s.abort).Stop()
	close(s.stopping)
	s.running.Wait()
}
