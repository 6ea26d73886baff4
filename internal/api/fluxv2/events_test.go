package fluxv2

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"

	"github.com/helmoperator/helm-operator/internal/model"
)

// receiver answers a notifier's requests with no network, so that a test can run on a fake clock.
type receiver func(*http.Request) (status int, err error)

func (r receiver) RoundTrip(request *http.Request) (*http.Response, error) {
	status, err := r(request)
	if err != nil {
		return nil, err
	}
	response := httptest.NewRecorder()
	response.WriteHeader(status)
	return response.Result(), nil
}

func notifierTo(answer receiver, logs io.Writer) (n *notifier, dropped *atomic.Int64) {
	dropped = &atomic.Int64{}
	n = newNotifier("http://127.0.0.1:1/?token=hunter2", log.NewLogfmtLogger(log.NewSyncWriter(logs)), func() { dropped.Add(1) })
	n.client.Transport = answer
	return n, dropped
}

func TestAnEventGoesToKubernetesAndToTheReceiver(t *testing.T) {
	var posted []map[string]any
	n, dropped := notifierTo(func(request *http.Request) (int, error) {
		var body map[string]any
		err := json.NewDecoder(request.Body).Decode(&body)
		posted = append(posted, body)
		return http.StatusAccepted, err
	}, io.Discard)
	recorder := record.NewFakeRecorder(3)
	sender := &eventSender{recorder: recorder, logger: log.NewNopLogger(), notifier: n, host: "pod-1"}
	hr := &HelmRelease{}
	hr.ObjectMeta = metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "u", ResourceVersion: "7", Annotations: map[string]string{
		"event.toolkit.fluxcd.io/env": "live", "helm.toolkit.fluxcd.io/revision": "forged", "other": "x",
	}}

	stop := n.start()
	sender.send(hr, event{
		Event:    model.Event{Warning: true, Reason: "UpgradeFailed", Message: "100% of https://a:hunter2@127.0.0.1/x"},
		revision: "1.0.0", token: "sha256:a", appVersion: "2", ociDigest: "sha256:b",
	})
	sender.send(hr, event{Event: model.Event{Reason: "HelmChartCreated"}, local: true})
	sender.send(hr, event{Event: model.Event{Reason: "DependencyNotReady"}})
	stop()

	require.Len(t, recorder.Events, 3)
	require.Regexp(t, `^Warning UpgradeFailed 100% of .*env:live.*helm.toolkit.fluxcd.io/revision:1.0.0`, <-recorder.Events)
	require.Zero(t, dropped.Load())
	require.Len(t, posted, 2, "the stop flushes, and a local Event is not posted")
	require.Equal(t, []any{"info", map[string]any{"event.toolkit.fluxcd.io/env": "live"}}, []any{posted[1]["severity"], posted[1]["metadata"]})

	first := posted[0]
	require.NotContains(t, first["message"], "hunter2")
	require.Regexp(t, `^\d{4}-.*Z$`, first["timestamp"])
	delete(first, "message")
	delete(first, "timestamp")
	text, err := json.Marshal(first)
	require.NoError(t, err)
	require.JSONEq(t, `{
		"involvedObject": {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "namespace": "shop", "name": "web", "uid": "u", "resourceVersion": "7"},
		"severity": "error", "reason": "UpgradeFailed", "reportingController": "helm-controller", "reportingInstance": "pod-1",
		"metadata": {"event.toolkit.fluxcd.io/env": "live", "helm.toolkit.fluxcd.io/revision": "1.0.0", "helm.toolkit.fluxcd.io/token": "sha256:a",
			"helm.toolkit.fluxcd.io/app-version": "2", "helm.toolkit.fluxcd.io/oci-digest": "sha256:b"}}`, string(text))
}

func TestWhichAnswersAreRetried(t *testing.T) {
	const unreachable = 0
	for name, c := range map[string]struct {
		answers []int
		dropped int64
	}{
		"a duplicate":       {answers: []int{429}},
		"a bad request":     {answers: []int{400}, dropped: 1},
		"a restart":         {answers: []int{unreachable, 503, 202}},
		"a lasting failure": {answers: []int{500, 500, 500, 500, unreachable}, dropped: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var (
				attempts atomic.Int64
				logs     strings.Builder
			)
			n, dropped := notifierTo(func(*http.Request) (int, error) {
				status := c.answers[min(int(attempts.Add(1)), len(c.answers))-1]
				if status == unreachable {
					return 0, errors.New("connection refused")
				}
				return status, nil
			}, &logs)
			stop := n.start()
			n.add(notification{})
			time.Sleep(time.Hour)
			stop()
			require.Equal(t, []int64{int64(len(c.answers)), c.dropped}, []int64{attempts.Load(), dropped.Load()}, name)
			require.NotContains(t, logs.String(), "hunter2")
		})
	}
}

func TestAReceiverThatHangsHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logs strings.Builder
		n, dropped := notifierTo(func(request *http.Request) (int, error) {
			<-request.Context().Done()
			return 0, request.Context().Err()
		}, &logs)
		stop, began := n.start(), time.Now()
		n.add(notification{})
		synctest.Wait()
		for range queuedNotifications + 10 {
			n.add(notification{})
		}
		require.Zero(t, time.Since(began))
		require.EqualValues(t, 10, dropped.Load())

		stop()
		require.Equal(t, flushTime, time.Since(began))
		require.EqualValues(t, 1+queuedNotifications+10, dropped.Load())
		require.Equal(t, 1, strings.Count(logs.String(), "\n"), "an outage is logged once")
		n.add(notification{})
	})
}
