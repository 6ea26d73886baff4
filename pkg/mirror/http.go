package mirror

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/helmoperator/helm-operator/internal/address"
	"github.com/helmoperator/helm-operator/internal/stall"
)

// httpClient speaks git's smart HTTP protocol. Its connections are its own.
type httpClient struct {
	remote    Remote
	transport *http.Transport
}

func newClient(remote Remote, _ Options) client {
	return &httpClient{remote: remote, transport: http.DefaultTransport.(*http.Transport).Clone()}
}

func (c *httpClient) open(_ context.Context, progress *stall.Watchdog) (session, error) {
	endpoint, err := transport.NewEndpoint(strings.TrimRight(address.Display(c.remote.url), "/"))
	if err != nil {
		return nil, err
	}
	web := &http.Client{Transport: progress.Transport(c.transport)}
	return githttp.NewClient(web).NewUploadPackSession(endpoint, c.authMethod())
}

func (c *httpClient) authMethod() transport.AuthMethod {
	if auth := c.remote.auth; auth.Username != "" {
		return &githttp.BasicAuth{Username: auth.Username, Password: auth.Password}
	}
	return nil
}

func (c *httpClient) close() { c.transport.CloseIdleConnections() }

// explainListing replaces go-git's errors, which carry whole response bodies,
// with what to check.
func explainListing(err error) error {
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		return errors.New("the server wants other credentials: check spec.chart.secretRef and the URL")
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return errors.New("repository not found: check the URL, and that the credentials may read it")
	case errors.Is(err, pktline.ErrInvalidPktLen):
		return fmt.Errorf("the answer is not git's protocol: check that the URL is the one to clone: %w", pktline.ErrInvalidPktLen)
	}
	return err
}
