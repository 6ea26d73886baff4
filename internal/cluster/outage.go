package cluster

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsOutage reports whether the error of an API request means that the server
// gave no verdict. The request may or may not have taken effect, and its
// failure says nothing about what was sent.
func IsOutage(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err != nil
	}
	code := status.Status().Code
	// A plain 500 is a verdict: it is how a failing admission webhook shows.
	return code == http.StatusTooManyRequests || code == http.StatusUnauthorized ||
		code > http.StatusNotImplemented || apierrors.IsServerTimeout(err)
}
