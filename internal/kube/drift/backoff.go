package drift

import (
	"math"
	"slices"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/backoff"
)

const (
	// quickRepairs is how often in a row one edit is undone at once.
	quickRepairs = 3
	// backoffResetAfter is how long a repair must last for the counts to start over.
	backoffResetAfter  = time.Minute
	longestRepairPause = 10 * time.Minute
)

// repairBackoff slows down the repairs of an object that someone keeps changing back.
type repairBackoff struct {
	// repairs counts the attempts at each field.
	repairs map[string]int
	last    time.Time
	// due is when the next repair may be made, and failure is set if the last one failed.
	due     time.Time
	failure error
}

// allows reports whether these fields may be repaired now.
func (b *repairBackoff) allows(fields []string, now time.Time, firstPause time.Duration) bool {
	// Reset the back-off once a repair has lasted a minute. Count from the end of our own
	// pause, or a long pause would pass for a repair that held.
	quietSince := slices.MaxFunc([]time.Time{b.last, b.due}, time.Time.Compare)
	if b.repairs == nil || now.Sub(quietSince) > backoffResetAfter {
		*b = repairBackoff{repairs: map[string]int{}}
	}
	b.due = b.last.Add(b.pause(fields, firstPause))
	return !now.Before(b.due)
}

// pause goes by the field that has had the fewest repairs. So a field that a controller
// keeps changing does not delay the repair of a new edit to another.
func (b *repairBackoff) pause(fields []string, firstPause time.Duration) time.Duration {
	attempts := math.MaxInt
	for _, field := range fields {
		attempts = min(attempts, b.repairs[field])
	}
	if b.failure == nil {
		attempts -= quickRepairs - 1
	}
	return min(backoff.Pause(firstPause, attempts), longestRepairPause)
}

// tried counts an attempt at a repair.
func (b *repairBackoff) tried(fields []string, now time.Time, firstPause time.Duration, failure error) {
	for _, field := range fields {
		b.repairs[field]++
	}
	b.last, b.due, b.failure = now, now, failure
	if failure != nil {
		b.due = now.Add(b.pause(fields, firstPause))
	}
}
