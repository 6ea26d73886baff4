package transport

import (
	"errors"
	"net/http"
)

// marked is an error that says whether it is an outage. The outermost mark counts.
type marked struct {
	error
	outage bool
}

func (m marked) Unwrap() error { return m.error }

func mark(err error, outage bool) error {
	if err == nil {
		return nil
	}
	return marked{err, outage}
}

// Outage marks err, unless it is nil, as the failure of a server that is down.
func Outage(err error) error { return mark(err, true) }

// NoOutage overrules any mark in err. It is for a source that has named a newer chart
// and then fails to deliver it. In an outage the last good chart is released, and that
// one is now known to be out of date.
func NoOutage(err error) error { return mark(err, false) }

// OutageIfDown is Outage for an error whose HTTP status means that the server is
// broken or overloaded. Any other status is an answer, and err is returned as it is.
func OutageIfDown(err error, code int) error {
	if code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout {
		return Outage(err)
	}
	return err
}

// IsOutage reports whether err comes from a server that is down.
func IsOutage(err error) bool {
	outermost, _ := errors.AsType[marked](err)
	return outermost.outage
}
