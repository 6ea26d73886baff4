// Package oidcprovider is an OpenID Connect provider on loopback, for the tests and the benchmark of the web page.
// It asks for no password: each sign-in is that of the next user in its queue.
package oidcprovider

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"sync"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/helmoperator/helm-operator/test/rig"
)

// Provider is a running provider with one client.
type Provider struct {
	*mockoidc.MockOIDC
	// signingIn keeps the queue of users in step with the requests.
	signingIn sync.Mutex
}

// Start starts one. Shutdown ends it.
func Start() (*Provider, error) {
	server, err := mockoidc.Run()
	return &Provider{MockOIDC: server}, err
}

// Flags writes the secrets into dir, and returns the operator's flags for a page at an address.
func (p *Provider) Flags(dir, address string) ([]string, error) {
	return []string{
		"--ui-listen=" + address, "--ui-url=http://" + address, "--ui-oidc-issuer=" + p.Issuer(), "--ui-oidc-client-id=" + p.ClientID,
		"--ui-oidc-client-secret-file=" + filepath.Join(dir, "client-secret"), "--ui-session-key-file=" + filepath.Join(dir, "session-key"),
	}, p.Secrets().Write(dir)
}

// Secrets are the same at each call, as they are for the replicas of one operator.
func (p *Provider) Secrets() rig.Files {
	return rig.Files{"client-secret": p.ClientSecret + "\n", "session-key": strings.Repeat(p.ClientID, 2)}
}

// As runs signIn, which is to go through the provider once, as a user.
func (p *Provider) As(email string, groups []string, signIn func() error) error {
	p.signingIn.Lock()
	defer p.signingIn.Unlock()
	p.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: groups})
	return signIn()
}

// Client returns one with the cookies of a user who has signed in to a page.
func (p *Provider) Client(page, email string, groups ...string) (*http.Client, error) {
	jar, _ := cookiejar.New(nil) // It cannot fail without options.
	client := &http.Client{Jar: jar}
	return client, p.As(email, groups, func() error {
		response, err := client.Get(page)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("signing in as %s: %s", email, response.Status)
		}
		return nil
	})
}
