package mirror

import (
	"cmp"
	"errors"
	"time"

	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// firstRetry is the pause after a failed refresh. It doubles up to the poll interval, so
// a short outage does not delay a change by a whole interval.
const firstRetry = time.Second

// pollSchedule decides how long a mirror waits between two refreshes.
type pollSchedule struct {
	interval time.Duration
	// nextRetry is the pause after one more failure, or zero if the last refresh succeeded.
	nextRetry time.Duration
}

// pauseAfter takes the result of a refresh. A server's Retry-After overrules the schedule.
func (s *pollSchedule) pauseAfter(err error, now time.Time) time.Duration {
	if err == nil {
		s.nextRetry = 0
		return s.interval
	}
	pause := min(cmp.Or(s.nextRetry, firstRetry), s.interval)
	s.nextRetry = 2 * pause
	if refusal, ok := errors.AsType[*transport.RetryAfterError](err); ok {
		return max(refusal.Until.Sub(now), firstRetry)
	}
	return pause
}
