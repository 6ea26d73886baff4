package election

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

func TestFenceLetsWritesPassOnlyDuringTheTerm(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	e, err := New(&rest.Config{Host: server.URL}, "flux", "election", "me")
	require.NoError(t, err)
	passes := func(ctx context.Context, method string) bool {
		request, err := http.NewRequestWithContext(ctx, method, server.URL, nil)
		require.NoError(t, err)
		response, err := e.Fence(http.DefaultTransport).RoundTrip(request)
		if err == nil {
			response.Body.Close()
		}
		return err == nil
	}
	ctx := t.Context()
	require.True(t, passes(ctx, http.MethodGet))
	require.False(t, passes(ctx, http.MethodPatch), "a standby")
	require.True(t, passes(cluster.AllowOnStandby(ctx), http.MethodPatch))

	e.extend(time.Now().Add(time.Hour))
	require.True(t, passes(ctx, http.MethodPatch))

	checked := cluster.WithCheckBeforeWrites(ctx, func(inner context.Context) error {
		require.True(t, passes(inner, http.MethodPost), "the check's own write")
		return http.ErrAbortHandler
	})
	require.True(t, passes(checked, http.MethodGet))
	require.False(t, passes(checked, http.MethodPatch))

	// As after a freeze: the time has passed, and the alarm has not gone off.
	e.until = time.Now().Add(-time.Millisecond)
	require.False(t, passes(ctx, http.MethodDelete))
	require.ErrorIs(t, context.Cause(e.term), ErrDeposed)

	e.extend(time.Now().Add(time.Hour))
	require.False(t, passes(ctx, http.MethodPost), "a late renewal revives nothing")
}
