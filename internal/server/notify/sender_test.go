package notify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

// network stands in for the receivers "chat" and "other". The clock is synctest's, so a time in it is exact.
type network struct {
	*Sender
	log      bytes.Buffer
	registry *prometheus.Registry
	// answer takes the number of a request to chat. It returns nil to leave that request hanging.
	answer func(request int) *http.Response

	mu       sync.Mutex
	received map[string][]arrival
	began    time.Time
}

type arrival struct {
	message
	after time.Duration
}

func answerWith(code int, retryAfter string) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Retry-After": {retryAfter}, "Location": {"http://elsewhere"}}, Body: http.NoBody}
}

func startNetwork(t *testing.T, answer func(request int) *http.Response) *network {
	config, err := parseConfig([]byte("receivers: [{name: chat, type: json, url: http://hidden/token, secret: key}, {name: other, type: json, url: http://other, secret: key}]"))
	require.NoError(t, err)
	n := &network{answer: answer, registry: prometheus.NewRegistry(), received: map[string][]arrival{}, began: time.Now()}
	n.Sender = Start(config, Options{Logger: log.NewLogfmtLogger(&n.log), Metrics: n.registry, Transport: n})
	return n
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	next := arrival{after: time.Since(n.began)}
	if err := json.NewDecoder(request.Body).Decode(&next.message); err != nil {
		return nil, err
	}
	n.mu.Lock()
	host := request.URL.Host
	n.received[host] = append(n.received[host], next)
	count := len(n.received[host])
	n.mu.Unlock()
	if host == "other" {
		return answerWith(http.StatusOK, ""), nil
	}
	if response := n.answer(count); response != nil {
		return response, nil
	}
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func (n *network) tell(count int, kind model.NotificationKind) {
	for range count {
		n.Notify(model.Notification{Kinds: []model.NotificationKind{kind}})
	}
}

// arrivals reads like "3 at 2s, 1 at 1m0s": the events of each request, and its time.
func (n *network) arrivals(host string) string {
	var all []string
	for _, each := range n.received[host] {
		all = append(all, fmt.Sprint(len(each.Events), " at ", each.after))
	}
	return strings.Join(all, ", ")
}

// metricsOfChat has the gauge as "up", and the counters by their result.
func (n *network) metricsOfChat(t *testing.T) map[string]float64 {
	families, err := n.registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if labels := metric.GetLabel(); labels[0].GetValue() == "chat" && len(labels) == 1 {
				values["up"] = metric.GetGauge().GetValue()
			} else if labels[0].GetValue() == "chat" {
				values[labels[1].GetValue()] = metric.GetCounter().GetValue()
			}
		}
	}
	return values
}

func TestABurstBecomesOneDigest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNetwork(t, func(int) *http.Response { return answerWith(http.StatusNoContent, "") })
		n.tell(200, model.NotifyReleased)
		time.Sleep(time.Minute)
		// A burst that does not end is cut.
		for range 50 {
			n.tell(1, model.NotifyReleased)
			time.Sleep(700 * time.Millisecond)
		}
		n.Stop()
		require.Equal(t, "200 at 2s, 43 at 1m30s, 7 at 1m35s", n.arrivals("hidden"))
	})
}

func TestRetriesHonourRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		codes := []int{http.StatusBadGateway, http.StatusTooManyRequests, http.StatusOK, http.StatusNotFound, http.StatusFound, http.StatusOK}
		retryAfter := map[int]string{http.StatusTooManyRequests: "40"}
		n := startNetwork(t, func(request int) *http.Response { return answerWith(codes[request-1], retryAfter[codes[request-1]]) })
		for range 4 {
			n.tell(1, model.NotifyFailed)
			time.Sleep(time.Minute)
		}
		n.Stop()
		require.Equal(t, "1 at 2s, 1 at 3s, 1 at 43s, 1 at 1m2s, 1 at 2m2s, 1 at 3m2s", n.arrivals("hidden"))
		require.Empty(t, n.arrivals("elsewhere"))
		received := n.received["hidden"]
		require.Equal(t, received[0].ID, received[2].ID)
		require.NotEqual(t, received[0].ID, received[3].ID)
		require.Equal(t, 2, received[5].Dropped)
	})
}

func TestADeadReceiverHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNetwork(t, func(request int) *http.Response {
			if request <= attempts {
				return nil
			}
			return answerWith(http.StatusOK, "")
		})
		n.tell(1, model.NotifyDrifted)
		time.Sleep(time.Minute)
		n.tell(1, model.NotifyFailed)
		n.tell(5*queuedEvents, model.NotifyReleased)
		require.Equal(t, time.Minute, time.Since(n.began))
		require.Zero(t, n.metricsOfChat(t)["up"])
		time.Sleep(time.Hour)
		n.Stop()

		require.Equal(t, "1 at 2s, 1000 at 1m2s", n.arrivals("other"))
		last := n.received["hidden"][attempts]
		require.Len(t, last.Events, queuedEvents)
		require.Equal(t, model.NotifyFailed, last.Events[0].Kind)
		require.Equal(t, 4*queuedEvents+2, last.Dropped)
		require.Equal(t, map[string]float64{"up": 1, "sent": queuedEvents, "dropped": 4*queuedEvents + 2}, n.metricsOfChat(t))
		require.Equal(t, 1, strings.Count(n.log.String(), "does not answer in 10s"))
		require.NotRegexp(t, "hidden|token", n.log.String())
	})
}

func TestAStopDoesNotWaitLongForAReceiver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNetwork(t, func(int) *http.Response { return nil })
		n.tell(1, model.NotifyFailed)
		n.Stop()
		require.Equal(t, flushTime, time.Since(n.began))
		require.Equal(t, "1 at 0s", n.arrivals("other"))
	})
}
