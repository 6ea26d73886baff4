package election

import (
	"errors"
	"net/http"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

var errNotLeading = errors.New("this process is not the leader")

// Fence wraps a transport so that it sends writes only during the term. It lies
// below every rate limit and retry, and catches the Helm calls that take no context.
func (e *Election) Fence(next http.RoundTripper) http.RoundTripper { return fence{e, next} }

type fence struct {
	election *Election
	next     http.RoundTripper
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	err := f.refusal(request)
	if err == nil {
		return f.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, err
}

func (f fence) refusal(request *http.Request) error {
	if request.Method == http.MethodGet || cluster.AllowedOnStandby(request.Context()) {
		return nil
	}
	// The check may take a while, so the term is looked at after it.
	err := cluster.CheckBeforeWrite(request.Context())
	if !f.election.inTerm() {
		return errNotLeading
	}
	return err
}

// WrappedRoundTripper lets client-go find the connections underneath.
func (f fence) WrappedRoundTripper() http.RoundTripper { return f.next }
