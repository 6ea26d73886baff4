package backoff

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPause(t *testing.T) {
	for failures, want := range map[int]time.Duration{0: 0, 1: 5 * time.Second, 3: 45 * time.Second, 7: time.Hour, 1 << 30: time.Hour} {
		require.Equal(t, want, Pause(5*time.Second, failures))
	}
}
