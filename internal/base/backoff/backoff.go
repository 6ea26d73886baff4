package backoff

import (
	"time"
)

// Longest caps the pause.
const Longest = time.Hour

// Pause is how long to wait after so many failures in a row. It is first after one
// failure, and triples with each further one.
func Pause(first time.Duration, failures int) time.Duration {
	if failures < 1 {
		return 0
	}
	for ; failures > 1 && first < Longest; failures-- {
		first *= 3
	}
	return min(first, Longest)
}
