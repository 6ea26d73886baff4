package cluster

import (
	"context"
	"net/http"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

type unknownFieldsKey struct{}

// OnUnknownField returns a context whose requests through Clients.Dynamic call fn
// with the path of each field that the API server says it does not know.
func OnUnknownField(ctx context.Context, fn func(path string)) context.Context {
	return context.WithValue(ctx, unknownFieldsKey{}, fn)
}

// unknownFields is the transport that reads those warnings.
type unknownFields struct{ next http.RoundTripper }

func (u unknownFields) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := u.next.RoundTrip(request)
	fn, wanted := request.Context().Value(unknownFieldsKey{}).(func(string))
	if err != nil || !wanted {
		return response, err
	}
	warnings, _ := utilnet.ParseWarningHeaders(response.Header.Values("Warning")) // A malformed one says nothing.
	for _, warning := range warnings {
		if path, found := strings.CutPrefix(warning.Text, "unknown field "); found {
			fn(strings.Trim(path, `"`))
		}
	}
	return response, nil
}
