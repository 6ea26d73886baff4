package transport

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	testclock "k8s.io/utils/clock/testing"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	in := func(d time.Duration) string { return now.Add(d).Format(http.TimeFormat) }
	for _, test := range []struct {
		code             int
		retryAfter, date string
		want             time.Duration
	}{
		{429, "30", "", 30 * time.Second},
		{403, "30", "", 30 * time.Second},
		{503, in(time.Minute), "", time.Minute},
		{503, in(time.Hour + time.Minute), in(time.Hour), time.Minute},
		{429, "86400", "", maxRetryAfter},
		{429, "99999999999999999999999", "", maxRetryAfter},
		{429, "", "", 0}, {429, "0", "", 0}, {429, "-5", "", 0}, {429, "soon", "", 0}, {503, in(-time.Minute), "", 0},
		{200, "30", "", 0}, {401, "30", "", 0}, {404, "30", "", 0},
	} {
		refusal := RefusalIn(&http.Response{StatusCode: test.code, Header: http.Header{"Retry-After": {test.retryAfter}, "Date": {test.date}}}, now)
		if test.want == 0 {
			require.Nil(t, refusal, test)
			continue
		}
		var pauses Pauses
		pauses.add("key", refusal, now)
		require.NotNil(t, pauses.current("key", now.Add(test.want-1)), test)
		require.Nil(t, pauses.current("key", now.Add(test.want)), test)
		require.Nil(t, pauses.current("other", now))
	}
}

func TestServerIsAskedAgainOnlyAfterItsPause(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	origin, err := url.Parse(server.URL)
	require.NoError(t, err)
	now := testclock.NewFakeClock(time.Unix(1e9, 0))
	session, err := Network{Timeout: time.Minute, Pauses: &Pauses{Clock: now}}.Open(t.Context(), origin, Credentials{})
	require.NoError(t, err)
	defer session.Close()
	for _, step := range []struct {
		after    time.Duration
		requests int64
	}{{0, 1}, {59 * time.Second, 1}, {time.Second, 2}} {
		now.Step(step.after)
		_, err := session.Download(server.URL, nil, 1<<20)
		require.ErrorContains(t, err, "429")
		require.Equal(t, step.requests, requests.Load())
	}
}
