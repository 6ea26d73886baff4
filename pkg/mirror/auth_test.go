package mirror

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

func requireLogin(w http.ResponseWriter, r *http.Request, git http.Handler) {
	user, password, _ := r.BasicAuth()
	if (user != "user" || password != "right") && r.Header.Get("Authorization") != "Bearer token" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	git.ServeHTTP(w, r)
}

func TestHTTPSCredentials(t *testing.T) {
	client, err := rig.NewClientCertificate()
	require.NoError(t, err)
	f := newFixtureWith(t, func(server *rig.GitServer) {
		server.TLS = client.Server
		server.StartTLS()
	})
	f.server.Intercept(requireLogin)
	transport := rig.Files{"ca.crt": string(rig.CertificateOf(f.server.Server)), "tls.crt": string(client.Cert), "tls.key": string(client.Key)}

	f.resolves(f.follow(f.repo.URL, transport.With(rig.Files{"username": "user", "password": "right\n"}), master), f.first)
	f.resolves(f.follow(f.repo.URL, transport.With(rig.Files{"bearerToken": "token"}), master), f.first)
	f.resolves(f.follow(strings.Replace(f.repo.URL, "://", "://user:right@", 1), transport, master), f.first)

	// None of these may be served from the mirrors that exist by now.
	f.fails(f.follow(f.repo.URL, transport.With(rig.Files{"username": "user", "password": "wrong"}), master), "401 Unauthorized: check the credentials")
	f.fails(f.follow(f.repo.URL, rig.Files{"bearerToken": "token"}, master), "certificate signed by unknown authority")
	f.fails(f.follow(f.repo.URL, rig.Files{"bearerToken": "token", "caFile": transport["ca.crt"]}, master), "fetching")
	f.fails(f.follow(f.repo.URL, rig.Files{"ca.crt": "nonsense"}, master), "not in PEM")
}

func TestNetrc(t *testing.T) {
	f := newFixture(t)
	f.server.Intercept(requireLogin)
	follower := f.follow(f.repo.URL, nil, master)
	f.NoError(rig.Files{".netrc": "default login user password right\n"}.Write(f.set.options.Home))
	f.fails(follower, "401")
	f.NoError(rig.Files{".netrc": "\ufeff# git\r\nmachine other login a password b\r\nmachine 127.0.0.1\r\n  login user\r\n  password right\r\n"}.Write(f.set.options.Home))
	f.resolves(follower, f.first)
	f.resolves(f.follow(strings.Replace(f.repo.URL, "://", "://user@", 1), nil, master), f.first)
	f.fails(f.follow(strings.Replace(f.repo.URL, "://", "://other@", 1), nil, master), "401")
	f.fails(f.follow(f.repo.URL, map[string]string{}, master), "401")
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	f := newFixture(t)
	var leaked atomic.Bool
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		leaked.Store(leaked.Load() || r.Header.Get("Authorization") != "")
		git.ServeHTTP(w, r)
	})
	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requireLogin(w, r, http.RedirectHandler(f.server.URL+r.URL.RequestURI(), http.StatusMovedPermanently))
	}))
	defer moved.Close()
	f.resolves(f.follow(moved.URL+"/repo", rig.Files{"username": "user", "password": "right"}, master), f.first)
	f.False(leaked.Load())
}

func TestCredentialsOverPlainHTTP(t *testing.T) {
	// Preparing the exchange makes no connection.
	for url, refused := range map[string]bool{
		"http://user:password@git.example.test/repo": true, "http://git.example.test/repo": false,
		"http://user:password@localhost/repo": false, "https://user:password@git.example.test/repo": false,
	} {
		remote, err := NewRemote(url, nil)
		require.NoError(t, err)
		for _, allowed := range []bool{false, true} {
			server, err := connectHTTP(t.Context(), remote, Options{AllowHTTPCredentials: allowed})
			if refused && !allowed {
				require.ErrorContains(t, err, "--git-allow-http-credentials")
			} else {
				require.NoError(t, err)
				server.Close()
			}
		}
	}
}
