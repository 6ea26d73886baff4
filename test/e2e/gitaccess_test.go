package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestGitOverSSH(t *testing.T) {
	w := private(t)
	server := must(w.git.StartSSH(w.ctx, t.TempDir()))
	t.Cleanup(server.Kill)
	own, rotated := must(rig.NewSSHKey(filepath.Join(t.TempDir(), "key"), "ed25519", "")), must(rig.NewSSHKey(filepath.Join(t.TempDir(), "key"), "ecdsa", ""))
	w.NoError(server.Authorise(own))
	w.NoError(rig.Files{
		"config":      fmt.Sprintf("Host localhost\n  HostName 127.0.0.1\n  Port %s\n  IdentityFile %s\n", server.Port, own.File),
		"known_hosts": server.KnownHosts,
	}.Write(filepath.Join(w.operator.Home(), ".ssh")))
	w.start().install("own", fmt.Sprintf("chart: {git: %q}", server.User+"@localhost:charts"))
	w.released("own", w.push(defaults("over-ssh")))

	w.put("Secret", "git", rig.Files{"identity": rotated.Private, "known_hosts": server.KnownHosts})
	w.apply("tenant", fmt.Sprintf("chart: {git: %q, secretRef: {name: git}}", server.URL(w.repo)))
	w.reports("tenant", "ChartFetchFailed", "accepts no key")
	w.put("Secret", "git", rig.Files{"identity": own.Private})
	w.greets("tenant", "over-ssh")
	becomes(w, "mirrors on disk", 2, w.mirrorFolders)
}

func TestRotatedGitPassword(t *testing.T) {
	w := shared(t)
	var password atomic.Value
	password.Store("first-password")
	w.git.Intercept(func(rw http.ResponseWriter, r *http.Request, git http.Handler) {
		if _, given, _ := r.BasicAuth(); given != password.Load() {
			git = http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
				http.Error(rw, given+" is wrong", http.StatusUnauthorized)
			})
		}
		git.ServeHTTP(rw, r)
	})
	other := w.in(w.newNamespace())
	other.put("Secret", "git", rig.Files{"username": "user", "password": "first-password"})
	w.install("web", "chart: {secretRef: {name: git, namespace: "+other.ns+"}}")
	w.apply("anonymous")
	w.reports("anonymous", "ChartFetchFailed", "check the credentials in spec.chart.secretRef")

	password.Store("second-password")
	commit := w.push(defaults("rotated"))
	w.NotContains(fmt.Sprint(w.reports("web", "ChartFetchFailed", "401").Status), "first-password")
	other.put("Secret", "git", rig.Files{"password": "second-password"})
	w.released("web", commit)
}

func TestGitThroughAProxy(t *testing.T) {
	w := private(t)
	// The git server is the proxy too. Nothing ever resolves the name.
	const url = "http://git.example.test/charts"
	w.operator.Env = []string{"HTTP_PROXY=" + w.git.URL}
	w.start().install("web", fmt.Sprintf("chart: {git: %q}", url))

	w.put("Secret", "git", rig.Files{"username": "user", "password": "password"})
	w.edit("web", "chart: {secretRef: {name: git}}")
	w.reports("web", "ChartFetchFailed", "not sent over plain HTTP")
	w.operator.Kill()
	w.operator.Args = append(w.operator.Args, "--git-allow-http-credentials")
	w.start().ready("web")
}

func TestSemverAndTheRemotesHead(t *testing.T) {
	w := shared(t)
	w.runGit("tag", "v1.2.0")
	w.runGit("branch", "--move", "main")
	head := w.commit(defaults("head"))
	w.runGit("tag", "v2.0.0")
	w.apply("web")
	w.released("web", head)

	w.edit("web", "chart: {semver: '>=1.2 <2'}")
	w.released("web", w.first)
	next := w.commit(defaults("next"))
	w.runGit("tag", "--annotate", "--message=next", "v1.10.0")
	w.NoError(w.operator.SyncGit())
	w.released("web", next)
}

func TestOnlySignedCommitsAreReleased(t *testing.T) {
	w := shared(t)
	key := must(rig.NewSSHKey(filepath.Join(t.TempDir(), "key"), "ed25519", ""))
	w.runGit("config", "gpg.format", "ssh")
	w.runGit("config", "gpg.ssh.program", must(rig.Program("ssh-keygen")))
	w.put("Secret", "keys", rig.Files{"author.pub": key.Public})
	w.commitAt(chartPath, nil, "--gpg-sign="+key.File)
	w.install("web", "chart: {verify: {secretRef: {name: keys}}}")

	w.push(defaults("unsigned"))
	w.reports("web", "ChartFetchFailed", "is not signed")
	w.Equal("hello", w.greeting("web"))
	signed := w.commitAt(chartPath, defaults("signed"), "--gpg-sign="+key.File)
	w.NoError(w.operator.SyncGit())
	w.released("web", signed)
}

func TestChartIsNeverHalfEmpty(t *testing.T) {
	w := shared(t)
	w.commitAt("common", rig.Files{"linked.yaml": template("ConfigMap", "linked")})
	link := filepath.Join(w.chartDir(), "templates", "more")
	w.NoError(os.Symlink("../../../common", link))
	w.commit(nil)
	w.install("web")
	w.True(w.exists("ConfigMap", "linked"))
	w.commitAt("common", rig.Files{"linked.yaml": template("ConfigMap", "relinked")})
	w.released("web", w.push(nil))
	w.True(w.exists("ConfigMap", "relinked"))

	w.push(rig.Files{"files/big.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"})
	w.reports("web", "ChartFetchFailed", chartPath+"/files/big.bin is a Git LFS pointer")
	w.Len(w.records("web"), 2)
}

func TestWebhook(t *testing.T) {
	secretFile := filepath.Join(t.TempDir(), "secret")
	w := private(t, "--webhook-secret-file="+secretFile)
	w.NoError(os.WriteFile(secretFile, []byte("hook-secret\r\n"), 0o600))
	bystander, _ := w.newRepo("bystander", nil)
	w.start().install("web")
	w.install("bystander", fmt.Sprintf("chart: {git: %q}", bystander.URL))
	var bothered atomic.Bool
	w.git.Intercept(func(rw http.ResponseWriter, r *http.Request, git http.Handler) {
		bothered.CompareAndSwap(false, strings.HasPrefix(r.URL.Path, "/bystander"))
		git.ServeHTTP(rw, r)
	})
	post := func(operator *rig.Operator, body, header, value string) string {
		request := must(http.NewRequest(http.MethodPost, operator.URL+"/api/v1/webhook", strings.NewReader(body)))
		request.Header.Set(header, value)
		response, err := http.DefaultClient.Do(request)
		w.NoError(err)
		defer response.Body.Close()
		return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
	}
	sign := func(secret, body string) string {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		return fmt.Sprintf("%x", mac.Sum(nil))
	}
	hub := fmt.Sprintf(`{"ref": "refs/heads/master", "repository": {"id": 1, "clone_url": %q}}`, w.repo.URL+".git")
	lab := fmt.Sprintf(`{"object_kind": "push", "project": {"git_http_url": %q}}`, w.repo.URL+".git")
	form := "payload=" + url.QueryEscape(hub)
	for i, event := range []struct {
		body, header string
		proof        func(secret string) string
	}{
		{hub, "X-Hub-Signature-256", func(secret string) string { return "sha256=" + sign(secret, hub) }},
		{form, "X-Hub-Signature-256", func(secret string) string { return "sha256=" + sign(secret, form) }},
		{hub, "X-Gitea-Signature", func(secret string) string { return sign(secret, hub) }},
		{lab, "X-Gitlab-Token", func(secret string) string { return secret }},
	} {
		commit := w.commit(defaults(fmt.Sprint("event-", i)))
		w.Contains(post(w.operator, event.body, event.header, event.proof("wrong")), "401")
		w.Contains(post(w.operator, event.body, event.header, ""), "401")
		w.Equal("200 mirrors refreshed: 1\n", post(w.operator, event.body, event.header, event.proof("hook-secret")))
		w.released("web", commit)
	}
	w.False(bothered.Load())

	w.NoError(os.WriteFile(secretFile, []byte("rotated"), 0o600))
	w.Contains(post(w.operator, lab, "X-Gitlab-Token", "hook-secret"), "401")
	w.Contains(post(w.operator, "not JSON", "X-Gitlab-Token", "rotated"), "400")
	w.Contains(post(sharedOperator, lab, "X-Gitlab-Token", "hook-secret"), "404 the webhook is off")
}

// startSOCKS relays every SOCKS5 connection to one address, whatever it asks for.
func (w *world) startSOCKS(target string) (address string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	w.t.Cleanup(func() { listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		// The greeting and the request each arrive in one piece, and each is granted.
		for _, grant := range []string{"\x05\x00", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"} {
			_, _ = client.Read(make([]byte, 512))
			_, _ = io.WriteString(client, grant)
		}
		if server, err := net.Dial("tcp", target); err == nil {
			go func() {
				defer server.Close()
				_, _ = io.Copy(server, client)
			}()
			_, _ = io.Copy(client, server)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

func TestSSHThroughAProxy(t *testing.T) {
	w := private(t)
	server, key := must(w.git.StartSSH(w.ctx, t.TempDir())), must(rig.NewSSHKey(filepath.Join(t.TempDir(), "key"), "ed25519", ""))
	t.Cleanup(server.Kill)
	w.NoError(server.Authorise(key))
	w.operator.Env = []string{"ALL_PROXY=socks5://" + w.startSOCKS("127.0.0.1:"+server.Port)}
	_, closedPort, _ := net.SplitHostPort(must(rig.FreeAddress()))
	elsewhere := strings.NewReplacer(":"+server.Port, ":"+closedPort).Replace
	w.put("Secret", "git", rig.Files{"identity": key.Private, "known_hosts": elsewhere(server.KnownHosts)})
	w.start().install("web", fmt.Sprintf("chart: {git: %q, secretRef: {name: git}}", elsewhere(server.URL(w.repo))))
}
