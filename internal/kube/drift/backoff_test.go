package drift

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRepairsSlowDownForOneFieldOnly(t *testing.T) {
	const firstPause = 5 * time.Second
	var (
		s      repairBackoff
		now    = time.Unix(1e9, 0)
		pauses []time.Duration
	)
	repair := func(fields ...string) {
		started := now
		for !s.allows(fields, now, firstPause) {
			now = s.due
		}
		s.tried(fields, now, firstPause, nil)
		pauses = append(pauses, now.Sub(started)/time.Second)
	}
	for range 9 {
		repair("replicas")
	}
	repair("replicas", "image")
	repair("replicas")
	now = now.Add(backoffResetAfter + time.Second)
	repair("replicas")
	require.Equal(t, []time.Duration{0, 0, 0, 5, 15, 45, 135, 405, 600, 0, 600, 0}, pauses)
}
