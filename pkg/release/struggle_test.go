package release

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRepairsSlowDownForOneFieldOnly(t *testing.T) {
	const backoff = 5 * time.Second
	var (
		s      struggle
		now    = time.Unix(1e9, 0)
		pauses []time.Duration
	)
	repair := func(fields ...string) {
		started := now
		for !s.allows(fields, now, backoff) {
			now = s.due
		}
		s.tried(fields, now, backoff, nil)
		pauses = append(pauses, now.Sub(started)/time.Second)
	}
	for range 9 {
		repair("replicas")
	}
	repair("replicas", "image")
	repair("replicas")
	now = now.Add(truce + time.Second)
	repair("replicas")
	require.Equal(t, []time.Duration{0, 0, 0, 5, 15, 45, 135, 405, 600, 0, 600, 0}, pauses)
}
