package mirror

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/source/transport"
)

func TestPausesBetweenRefreshes(t *testing.T) {
	now, down := time.Unix(1e9, 0), errors.New("down")
	schedule := pollSchedule{interval: 5 * time.Second}
	for i, step := range []struct {
		err     error
		seconds time.Duration
	}{
		{nil, 5}, {down, 1}, {down, 2}, {down, 4}, {down, 5}, {down, 5}, {nil, 5}, {down, 1},
		{&transport.RetryAfterError{Until: now.Add(time.Minute)}, 60}, {&transport.RetryAfterError{Until: now}, 1},
	} {
		require.Equal(t, step.seconds*time.Second, schedule.pauseAfter(step.err, now), i)
	}
}
