package fluxv2

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

const (
	// queuedNotifications is enough for an upgrade of a few thousand releases at once.
	queuedNotifications = 4096
	postTimeout         = 5 * time.Second
	// The pause between attempts doubles, so the last one is 15 s after the first.
	postAttempts   = 5
	firstPostPause = time.Second
	// flushTime is how long a stop waits for the receiver.
	flushTime = 2 * time.Second
)

var errQueueFull = errors.New("the receiver is too far behind")

// notification is an Event as notification-controller takes it.
type notification struct {
	InvolvedObject      corev1.ObjectReference `json:"involvedObject"`
	Severity            string                 `json:"severity"`
	Timestamp           metav1.Time            `json:"timestamp"`
	Message             string                 `json:"message"`
	Reason              string                 `json:"reason"`
	Metadata            map[string]string      `json:"metadata,omitempty"`
	ReportingController string                 `json:"reportingController"`
	ReportingInstance   string                 `json:"reportingInstance,omitempty"`
}

// notifier posts notifications one at a time, in order. Nobody waits for it: what it has
// no room for, or cannot deliver, is dropped and counted.
type notifier struct {
	address   string
	client    *http.Client
	logger    log.Logger
	onDropped func()
	queue     chan notification
	// failing is set from a drop until the next delivery, so that an outage is logged once.
	failing atomic.Bool
}

func newNotifier(address string, logger log.Logger, onDropped func()) *notifier {
	return &notifier{
		address: address, logger: logger, onDropped: onDropped, queue: make(chan notification, queuedNotifications),
		client: &http.Client{Timeout: postTimeout},
	}
}

// add never blocks. It may be called after the stop.
func (n *notifier) add(message notification) {
	select {
	case n.queue <- message:
	default:
		n.drop(errQueueFull)
	}
}

// start begins to post. stop gives what is still queued flushTime to go out.
func (n *notifier) start() (stop func()) {
	ctx, abort := context.WithCancel(context.Background())
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case message := <-n.queue:
				n.deliver(ctx, message)
			case <-stopping:
				if len(n.queue) == 0 {
					return
				}
			}
		}
	})
	return func() {
		defer abort()
		defer time.AfterFunc(flushTime, abort).Stop()
		close(stopping)
		running.Wait()
	}
}

func (n *notifier) deliver(ctx context.Context, message notification) {
	mayPass, err := n.post(ctx, message)
	for attempt := 1; mayPass && attempt < postAttempts && ctx.Err() == nil; attempt++ {
		select {
		case <-ctx.Done():
		case <-time.After(firstPostPause << (attempt - 1)):
			mayPass, err = n.post(ctx, message)
		}
	}
	if err != nil {
		n.drop(err)
		return
	}
	wasFailing := n.failing.Swap(false)
	if wasFailing {
		_ = level.Info(n.logger).Log("msg", "Events reach --events-addr again")
	}
}

// post makes one attempt. mayPass is set for a failure that another attempt may not have.
func (n *notifier) post(ctx context.Context, message notification) (mayPass bool, err error) {
	body, err := json.Marshal(message)
	if err != nil {
		return false, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.address, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := n.client.Do(request)
	if err != nil {
		return true, err
	}
	defer response.Body.Close()
	// A connection is used again only if its answer was read.
	_, _ = io.CopyN(io.Discard, response.Body, 4096)
	// With 429, notification-controller says that it has lately had the same Event.
	if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusTooManyRequests {
		return false, nil
	}
	return response.StatusCode >= http.StatusInternalServerError, fmt.Errorf("the receiver answers %s", response.Status)
}

func (n *notifier) drop(cause error) {
	if n.onDropped != nil {
		n.onDropped()
	}
	wasFailing := n.failing.Swap(true)
	if !wasFailing {
		_ = level.Warn(n.logger).Log("msg", "Events do not reach --events-addr, and are dropped", "err", redact.Presentable(cause.Error()))
	}
}
