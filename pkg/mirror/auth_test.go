package mirror

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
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
	// Setting a conversation up makes no connection.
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

func (f *fixture) sshKey(keyType, passphrase string) rig.SSHKey {
	key, err := rig.NewSSHKey(filepath.Join(f.t.TempDir(), "key"), keyType, passphrase)
	f.NoError(err)
	return key
}

func (f *fixture) startSSH(key rig.SSHKey) *rig.SSHServer {
	server, err := f.server.StartSSH(f.t.Context(), f.t.TempDir())
	f.NoError(err)
	f.t.Cleanup(server.Kill)
	f.NoError(server.Authorise(key))
	return server
}

func TestSSHWithASecret(t *testing.T) {
	f := newFixture(t)
	key, other := f.sshKey("rsa", "open sesame"), f.sshKey("ed25519", "")
	server := f.startSSH(key)
	url := server.URL(f.repo)
	secret := rig.Files{"identity": key.Private, "password": "open sesame", "known_hosts": server.KnownHosts}
	for name, text := range secret {
		secret[name] = strings.ReplaceAll(text, "\n", "\r\n")
	}
	follower := f.follow(url, secret, master)
	f.resolves(follower, f.first)
	f.resolves(follower, f.first)
	for i := range 3 {
		f.commit(rig.Files{"file": fmt.Sprint(i)})
		f.reads(follower, fmt.Sprint(i))
	}
	quoted, err := f.server.NewRepo("it's; $(odd)!")
	f.NoError(err)
	commit, err := quoted.Commit(nil)
	f.NoError(err)
	f.resolves(f.follow(server.URL(quoted), secret, master), commit)

	f.fails(f.follow(url+"-absent", secret, master), "does not appear to be a git repository")
	for cause, change := range map[string]rig.Files{
		"is unknown: add it to the Secret's known_hosts":   {"known_hosts": "elsewhere " + other.Public},
		"differs from the one in the Secret's known_hosts": {"known_hosts": "[127.0.0.1]:" + server.Port + " " + other.Public},
		"line 1: missing host pattern":                     {"known_hosts": "nonsense"},
		"accepts no key for the user":                      {"identity": other.Private},
		"passphrase protected":                             {"password": ""},
	} {
		f.fails(f.follow(url, secret.With(change), master), cause)
	}
	_, err = NewRemote(url, map[string][]byte{"identity": []byte(other.Private)})
	f.ErrorContains(err, "'known_hosts' is required")
}

func TestSSHWithTheOperatorsOwnFiles(t *testing.T) {
	f := newFixture(t)
	key := f.sshKey("ed25519", "")
	server := f.startSSH(key)
	home, root := f.set.options.Home, f.set.options.Root
	config := fmt.Sprintf("Host other\n  Port 1\nHost localhost\n  HostName 127.0.0.1\n  Port %s\n  User %s\n", server.Port, server.User)
	f.NoError(rig.Files{".ssh/config": config}.Write(home))
	follower := f.follow("localhost:repo", nil, master)
	f.fails(follower, "there is no SSH key")

	f.NoError(rig.Files{"etc/fluxd/ssh/identity": key.Private}.Write(root))
	f.fails(follower, "is unknown: add it to the operator's ~/.ssh/known_hosts")
	f.NoError(rig.Files{"etc/ssh/ssh_known_hosts": server.KnownHosts}.Write(root))
	f.resolves(follower, f.first)
	f.resolves(f.follow(server.User+"@localhost:repo.git", rig.Files{"username": "for", "password": "https"}, master), f.first)

	_, hostKey, _ := strings.Cut(server.KnownHosts, " ")
	f.NoError(rig.Files{"etc/ssh/ssh_known_hosts": "alias " + hostKey}.Write(root))
	config += "  HostKeyAlias alias\n"
	f.NoError(rig.Files{".ssh/config": config}.Write(home))
	f.resolves(follower, f.first)

	for _, place := range []struct{ dir, file string }{{root, "var/fluxd/keygen/identity"}, {home, ".ssh/for-this-host"}} {
		rotated := f.sshKey("ecdsa", "")
		f.NoError(server.Authorise(rotated))
		f.fails(follower, "accepts no key")
		f.NoError(rig.Files{place.file: rotated.Private}.Write(place.dir))
		f.NoError(rig.Files{".ssh/config": config + "  IdentityFile ~/.ssh/for-this-host\n"}.Write(home))
		f.resolves(follower, f.first)
	}
}

// signPGP replaces the last commit with a signed one.
func (f *fixture) signPGP(key rig.PGPKey) {
	payload := f.git("cat-file", "commit", "HEAD") + "\n"
	var signature bytes.Buffer
	f.NoError(openpgp.ArmoredDetachSign(&signature, key.Entity, strings.NewReader(payload), nil))
	header := "\ngpgsig " + strings.ReplaceAll(signature.String(), "\n", "\n ")
	file := filepath.Join(f.t.TempDir(), "commit")
	f.NoError(os.WriteFile(file, []byte(strings.Replace(payload, "\n\n", header+"\n\n", 1)), 0o600))
	f.git("update-ref", "HEAD", f.git("hash-object", "-t", "commit", "-w", file))
}

func TestVerify(t *testing.T) {
	f := newFixture(t)
	trusted, stranger := f.sshKey("ed25519", ""), f.sshKey("ed25519", "")
	pgp, err := rig.NewPGPKey()
	f.NoError(err)
	keygen, err := rig.Program("ssh-keygen")
	f.NoError(err)
	f.git("config", "gpg.format", "ssh")
	f.git("config", "gpg.ssh.program", keygen)
	keys := []string{pgp.Public, "# comment\n" + trusted.Public + "\n"}
	verify := func(ref string, keys ...string) error {
		return Verify(f.fetch(f.follow(f.repo.URL, nil, Ref{Name: ref})), keys)
	}

	f.ErrorContains(verify("master", keys...), "is not signed")
	f.git("tag", "--local-user="+trusted.File, "--message=release", "v1")
	f.NoError(verify("v1", keys...))
	f.git("update-ref", "refs/tags/v9", "refs/tags/v1")
	f.ErrorContains(verify("v9", keys...), "is not signed")

	f.commit(nil, "--gpg-sign="+trusted.File)
	f.NoError(verify("master", keys...))
	f.commit(nil, "--gpg-sign="+stranger.File)
	f.ErrorContains(verify("master", keys...), "not by a key in spec.chart.verify.secretRef")

	f.commit(nil)
	f.signPGP(pgp)
	f.NoError(verify("master", keys...))
	f.ErrorContains(verify("master", trusted.Public), "not by a key")
}
