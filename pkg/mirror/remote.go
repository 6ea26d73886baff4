package mirror

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/fluxcd/pkg/git"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// Remote is a repository and the credentials to read it with. Remotes that
// differ in either never share a mirror.
type Remote struct {
	url *url.URL
	// auth is nil where the operator's own files give the credentials. They are
	// read for each fetch, so that a rotation needs no restart.
	auth *git.AuthOptions
	id   string
}

// NewRemote checks a URL and the data of its credentials Secret, which has the
// keys of Flux 2's, and is nil if there is none.
func NewRemote(rawURL string, secret map[string][]byte) (Remote, error) {
	u, err := address.Git(rawURL)
	if err != nil {
		return Remote{}, err
	}
	remote := Remote{url: u}
	_, hasPassword := u.User.Password()
	own := secret == nil && !hasPassword
	if u.Scheme == "ssh" {
		// Flux v1 used its own key for SSH, whatever the Secret held.
		own = len(secret["identity"]) == 0
	}
	if !own {
		remote.auth, err = git.NewAuthOptions(*u, secret)
		if err != nil {
			return Remote{}, fmt.Errorf("the credentials for %s: %w", remote, err)
		}
		// `echo token | base64` leaves a line break that is no part of the secret.
		for _, field := range []*string{&remote.auth.Username, &remote.auth.Password, &remote.auth.BearerToken} {
			*field = strings.TrimRight(*field, "\r\n")
		}
	}
	remote.id = transport.Fingerprint(u.String(), remote.auth)
	return remote, nil
}

// ID is equal for remotes that share a mirror. It is derived from the
// credentials, so it is not for display.
func (r Remote) ID() string { return r.id }

// String is the URL without credentials.
func (r Remote) String() string { return address.Display(r.url) }
