package cluster

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsOutage reports whether the error of an API request means that the server
// gave no verdict. The request may or may not have taken effect, and its
// failure says nothing about what was sent.
func IsOutage(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return lostInTransit(err)
	}
	code, message := status.Status().Code, status.Status().Message
	if code == http.StatusInternalServerError && !apierrors.IsServerTimeout(err) {
		// It is also how a failing admission webhook and a malformed patch show.
		fromStorage := strings.Contains(message, "etcdserver:") || strings.Contains(message, "rpc error")
		return fromStorage && !strings.Contains(message, "webhook")
	}
	return code == http.StatusTooManyRequests || code == http.StatusUnauthorized ||
		(code >= http.StatusInternalServerError && code != http.StatusNotImplemented)
}

// IsReadOutage is IsOutage for a read, where no 500 can be the chart's fault.
func IsReadOutage(err error) bool { return IsOutage(err) || apierrors.IsInternalError(err) }

// lostInTransit is false for a request that the client itself refused to send.
func lostInTransit(err error) bool {
	_, network := errors.AsType[net.Error](err)
	// client-go has no type for a body that breaks off.
	return network || errors.Is(err, context.Canceled) || (err != nil && strings.Contains(err.Error(), "reading response body"))
}
