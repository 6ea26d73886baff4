package transport

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// maxRetryAfter bounds a pause, so that one wrong header cannot stop the releases
// of a repository for a day.
const maxRetryAfter = 5 * time.Minute

// RetryAfterError is a refusal that came with a Retry-After header.
type RetryAfterError struct {
	Code int
	// Until is when the server may be asked again. The error's text leaves it out,
	// because a status whose message changed with each refusal would be rewritten each time.
	Until time.Time
}

func (e *RetryAfterError) Error() string {
	return fmt.Sprintf("the server answered %d %s, and is left alone for as long as its Retry-After asks (at most %s)",
		e.Code, http.StatusText(e.Code), maxRetryAfter)
}

// RefusalIn returns the pause that an answer asks for, or nil. GitHub reports some
// of its rate limits as 403.
func RefusalIn(response *http.Response, now time.Time) *RetryAfterError {
	code := response.StatusCode
	if code != http.StatusTooManyRequests && code != http.StatusForbidden && code < http.StatusInternalServerError {
		return nil
	}
	pause := min(retryAfter(response.Header, now), maxRetryAfter)
	if pause <= 0 {
		return nil
	}
	return &RetryAfterError{Code: code, Until: now.Add(pause)}
}

// retryAfter reads the header as seconds or as a date. A date is compared with the
// server's own, in case the two clocks differ.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return until.Sub(now)
}

// Pauses remembers which repositories have asked, with Retry-After, to be left
// alone. Each set of credentials has its own pause, as it has its own quota. The
// zero value is ready to use, and a nil one remembers nothing.
type Pauses struct {
	// Clock is the real one if nil.
	Clock clock.PassiveClock

	mu       sync.Mutex
	refusals map[string]*RetryAfterError
}

func (p *Pauses) now() time.Time {
	if p == nil || p.Clock == nil {
		return time.Now()
	}
	return p.Clock.Now()
}

// current returns the refusal whose pause is not over yet, or nil.
func (p *Pauses) current(key string, now time.Time) *RetryAfterError {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if refusal := p.refusals[key]; refusal != nil && now.Before(refusal.Until) {
		return refusal
	}
	return nil
}

func (p *Pauses) add(key string, refusal *RetryAfterError, now time.Time) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusals == nil {
		p.refusals = map[string]*RetryAfterError{}
	}
	maps.DeleteFunc(p.refusals, func(_ string, old *RetryAfterError) bool { return !now.Before(old.Until) })
	p.refusals[key] = refusal
}
