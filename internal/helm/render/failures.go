package render

import (
	"crypto/sha256"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
)

const (
	firstPause   = time.Minute
	longestPause = time.Hour
	// failuresKept is far more than can fail within the longest pause.
	failuresKept = 1 << 14
)

// failureKey identifies the jobs that are expected to exceed a limit if one of them has.
type failureKey struct {
	// inputs is a hash of the chart, the values and the post-renderers.
	inputs [sha256.Size]byte
	// namespace is set for a failure that may be due to what `lookup` found. Otherwise
	// the objects of one tenant could keep another from using the same chart.
	namespace string
}

// failures remembers the jobs that have exceeded a limit, so that they are not run again
// at once. The pause triples with each failure.
type failures struct {
	clock clock.PassiveClock
	mu    sync.Mutex
	known *lru.Cache // failureKey -> *failure
	// count is the number of failures so far. It tells which came after a job began.
	count int
}

type failure struct {
	err     *LimitError
	number  int
	pause   time.Duration
	retryAt time.Time
}

func newFailures(now clock.PassiveClock) *failures {
	return &failures{clock: now, known: lru.New(failuresKept)}
}

// begin returns the remembered error if a job is not to run yet. When a pause is over it
// lets one job through, and the others keep getting the error until that one succeeds.
// The number that it returns is for since and add.
func (f *failures) begin(key failureKey) (began int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now, found := f.clock.Now(), f.find(key)
	for _, known := range found {
		if now.Before(known.retryAt) {
			return 0, known.err
		}
	}
	for _, known := range found {
		known.retryAt = now.Add(known.pause)
	}
	return f.count, nil
}

// since returns the error of a job with the same inputs that has failed since this one began.
func (f *failures) since(began int, key failureKey) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, known := range f.find(key) {
		if known.number > began {
			return known.err
		}
	}
	return nil
}

// add remembers a failure. Jobs that ran side by side lengthen the pause only once.
func (f *failures) add(began int, key failureKey, err *LimitError) {
	f.mu.Lock()
	defer f.mu.Unlock()
	pause := firstPause
	for _, known := range f.find(key) {
		if known.number > began {
			return
		}
		pause = max(pause, min(3*known.pause, longestPause))
	}
	f.count++
	f.known.Add(key, &failure{err: err, number: f.count, pause: pause, retryAt: f.clock.Now().Add(pause)})
}

// forget is for a job that has ended within the limits.
func (f *failures) forget(key failureKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known.Remove(key)
	f.known.Remove(failureKey{inputs: key.inputs})
}

// find returns the failures that apply to a job: in its own namespace, and in any.
func (f *failures) find(key failureKey) (found []*failure) {
	for _, candidate := range []failureKey{key, {inputs: key.inputs}} {
		if known, ok := f.known.Get(candidate); ok {
			found = append(found, known.(*failure))
		}
	}
	return found
}
