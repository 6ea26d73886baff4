package cluster

import (
	"errors"
	"fmt"
)

// unanswered marks the error of a request to which the API server gave no verdict.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

// Unanswered marks an error as an outage, which says nothing about what was asked.
func Unanswered(err error) error { return unanswered{err} }

// IsUnanswered reports whether an error, or one that it wraps, has that mark.
func IsUnanswered(err error) bool {
	_, marked := errors.AsType[unanswered](err)
	return marked
}

// RequestError says what a failed request was for, and marks an outage as Unanswered.
// It returns nil if err is nil.
func RequestError(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	explained := fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
	if IsOutage(err) {
		return unanswered{explained}
	}
	return explained
}

// ReadError is RequestError for a read. No webhook can refuse a read, so there an
// internal error of the server is an outage too.
func ReadError(err error, format string, args ...any) error {
	if IsReadOutage(err) {
		return unanswered{fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)}
	}
	return RequestError(err, format, args...)
}
