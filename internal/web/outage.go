package web

import "errors"

// outage is the failure of a server that could not be reached or would not
// serve. It says nothing about what the server holds.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// Outage marks err, unless it is nil, for IsOutage. Its text stays the same.
func Outage(err error) error {
	if err == nil {
		return nil
	}
	return outage{err}
}

// IsOutage reports whether err comes from a server that could not be reached or
// would not serve, as opposed to one whose answer was wrong.
func IsOutage(err error) bool {
	_, marked := errors.AsType[outage](err)
	return marked
}

// LimitError is an answer that is larger than the operator accepts.
type LimitError struct{ Message string }

func (e *LimitError) Error() string { return e.Message }
