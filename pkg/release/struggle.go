package release

import (
	"math"
	"slices"
	"time"
)

const (
	// quickRepairs is how often in a row one edit is undone at once.
	quickRepairs = 3
	// truce is how long a repair must last for the counts to start over.
	truce              = time.Minute
	longestRepairPause = 10 * time.Minute
)

// struggle paces the repairs of one object.
type struggle struct {
	// repairs counts the attempts at each field.
	repairs map[string]int
	last    time.Time
	// due is set while a repair is held back, and failure if the last one failed.
	due     time.Time
	failure error
}

// allows goes by the field that has had the fewest repairs, so that a fight over
// one shields no edit of another.
func (s *struggle) allows(fields []string, now time.Time, backoff time.Duration) bool {
	// The pause that the operator itself makes is no truce.
	if s.repairs == nil || now.Sub(slices.MaxFunc([]time.Time{s.last, s.due}, time.Time.Compare)) > truce {
		*s = struggle{repairs: map[string]int{}}
	}
	s.due = s.last.Add(s.pause(fields, backoff))
	return !now.Before(s.due)
}

func (s *struggle) pause(fields []string, backoff time.Duration) time.Duration {
	strikes := math.MaxInt
	for _, field := range fields {
		strikes = min(strikes, s.repairs[field])
	}
	if s.failure == nil {
		strikes -= quickRepairs - 1
	}
	return min(pause(backoff, strikes), longestRepairPause)
}

func (s *struggle) tried(fields []string, now time.Time, backoff time.Duration, failure error) {
	for _, field := range fields {
		s.repairs[field]++
	}
	if s.last, s.due, s.failure = now, now, failure; failure != nil {
		s.due = now.Add(s.pause(fields, backoff))
	}
}
