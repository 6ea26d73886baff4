package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/helmoperator/helm-operator/test/rig"
)

// tattle answers with an error that repeats the request's credentials, in the
// manner that its path names.
func tattle(rw http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	told := fmt.Sprintf("told %s %s %s %s", user, password, r.Header.Get("Authorization"), r.URL.RawQuery)
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/v2/") && password == "":
		rw.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		rw.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(path, "/v2/"):
		rw.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(rw, `{"errors": [{"code": "UNKNOWN", "message": %s}]}`, must(json.Marshal(told)))
	case strings.HasPrefix(path, "/protocol"):
		fmt.Fprintf(rw, "%04xERR %s", len("0000ERR "+told), told)
	case strings.HasPrefix(path, "/redirect"):
		rw.Header().Set("Location", "/%zz "+told)
		rw.WriteHeader(http.StatusFound)
	default:
		http.Error(rw, told, http.StatusUnauthorized)
	}
}

// sourceMishaps has fetches fail that carry credentials. It writes the
// operator's own into its home and into the file of imported repositories.
func (w *world) sourceMishaps(secrets planted, imports string) []mishap {
	server := (&chartServer{w: w}).serve(http.HandlerFunc(tattle))
	server.Start()
	host, closed := server.Listener.Addr().String(), must(rig.FreeAddress())
	login := func(purpose string) string { return url.UserPassword("user", secrets.phrase(purpose)).String() + "@" }
	query := func(purpose string) string { return "?signature=" + url.QueryEscape(secrets.phrase(purpose)) }
	fetchFails := func(name, spec string, says ...string) mishap {
		return mishap{name: name, spec: spec, reason: "ChartFetchFailed", says: says}
	}
	git := func(url, secret string) string {
		if secret == "" {
			return fmt.Sprintf("chart: {git: %q}", url)
		}
		return fmt.Sprintf("chart: {git: %q, secretRef: {name: %s}}", url, secret)
	}
	pull := func(url, secret string) string {
		return strings.TrimSuffix(fromRepository(url, "1.x"), "}") + ", chartPullSecret: {name: " + secret + "}}"
	}
	valuesAt := func(name, url string, says ...string) mishap {
		return mishap{name: name, spec: fmt.Sprintf("valuesFrom: [{externalSourceRef: {url: %q}}]", url), reason: "Failed", says: says}
	}
	dependency := func(name, url string, says ...string) mishap {
		files := dependsOn(fmt.Sprintf("{name: db, version: 1.x, repository: %q}", url))
		return mishap{name: name, files: files, reason: "ChartFetchFailed", says: says}
	}

	w.put("Secret", "password", rig.Files{"username": "user", "password": secrets.phrase("a password") + "\n"})
	w.put("Secret", "token", rig.Files{"bearerToken": secrets.word("a bearer token")})
	w.put("Secret", "tls", rig.Files{"tls.crt": secrets.word("a TLS key"), "tls.key": secrets.word("a TLS key")})
	auth := base64.StdEncoding.EncodeToString([]byte("user:" + secrets.phrase("a Docker login")))
	w.put("Secret", "docker", rig.Files{".dockerconfigjson": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, auth)})
	w.put("Secret", "docker-broken", rig.Files{".dockerconfigjson": `{"auths": ` + secrets.word("a Docker login")})
	w.NoError(rig.Files{".netrc": "machine localhost login user password " + secrets.word("a password in .netrc")}.Write(w.operator.Home()))
	w.NoError(rig.Files{filepath.Base(imports): fmt.Sprintf("repositories: [{name: own, url: %q, username: user, password: %q}, {name: signed, url: %q}]",
		server.URL+"/redirect/imported", secrets.phrase("an imported password"), "http://"+login("an imported URL")+host+"/redirect/signed"+query("an imported URL")),
	}.Write(filepath.Dir(imports)))

	sshd, passphrase := must(w.git.StartSSH(w.ctx, w.t.TempDir())), secrets.word("an SSH passphrase")
	w.t.Cleanup(sshd.Kill)
	key := must(rig.NewSSHKey(filepath.Join(w.t.TempDir(), "key"), "ed25519", passphrase))
	// The lines before these are the same in every key, or hold its public half.
	lines := strings.Split(key.Private, "\n")
	secrets.add("an SSH key", lines[len(lines)-4])
	for name, change := range map[string]rig.Files{
		"ssh": nil, "ssh-locked": {"password": secrets.word("an SSH passphrase")},
		"ssh-cut": {"identity": key.Private[:len(key.Private)-40]}, "ssh-swapped": {"known_hosts": key.Private},
	} {
		w.put("Secret", name, rig.Files{"identity": key.Private, "password": passphrase, "known_hosts": sshd.KnownHosts}.With(change))
	}

	registry, down := w.newRegistry("", ""), new(atomic.Bool)
	registry.Start()
	w.helm("push", registry.pack(sample("1.0.0")), registry.oci(), "--plain-http")
	flaky := (&chartServer{w: w}).serve(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if down.Load() {
			tattle(rw, r)
			return
		}
		registry.Config.Handler.ServeHTTP(rw, r)
	}))
	flaky.Start()

	return []mishap{
		fetchFails("git-denied", git(server.URL+"/denied", "password"), "401"),
		fetchFails("git-password", git(server.URL+"/protocol", "password"), "told", "***"),
		fetchFails("git-token", git(server.URL+"/protocol", "token"), "told", "***"),
		fetchFails("git-userinfo", git("http://"+login("a git URL")+host+"/protocol", ""), "told", "***"),
		fetchFails("git-user-token", git("http://"+secrets.word("a token as a git user")+"@"+host+"/protocol", ""), "told", "***"),
		fetchFails("git-netrc", git(strings.Replace(server.URL, "127.0.0.1", "localhost", 1)+"/protocol", ""), "told", "***"),
		fetchFails("git-closed", git("http://"+login("a git URL")+closed+"/charts", ""), "connection refused"),
		fetchFails("git-tls", git("https://"+closed+"/charts", "tls"), "the client certificate"),
		{name: "git-query", spec: git(server.URL+"/charts"+query("a git URL"), ""), reason: "InvalidSpec", says: []string{"cannot have a query"}},
		{name: "git-unescaped", spec: git("http://user:"+secrets.phrase("a git URL")+"@"+host, ""), reason: "InvalidSpec", says: []string{"cannot be parsed"}},

		fetchFails("ssh", git(sshd.URL(w.repo), "ssh"), "accepts no key"),
		fetchFails("ssh-locked", git(sshd.URL(w.repo), "ssh-locked"), "the Secret's identity"),
		fetchFails("ssh-cut", git(sshd.URL(w.repo), "ssh-cut"), "the Secret's identity"),
		fetchFails("ssh-swapped", git(sshd.URL(w.repo), "ssh-swapped"), "known_hosts"),
		fetchFails("verify", "chart: {verify: {secretRef: {name: ssh}}}", "is not signed"),

		fetchFails("index-denied", pull(server.URL+"/denied", "password"), "401"),
		fetchFails("index-password", pull(server.URL+"/redirect", "password"), "told", "***"),
		fetchFails("index-url", fromRepository("http://"+login("a repository URL")+host+"/redirect"+query("a repository URL"), "1.x"), "told", "***"),
		fetchFails("index-closed", fromRepository("http://"+login("a repository URL")+closed+query("a repository URL"), "1.x"), "connection refused"),
		fetchFails("index-imported", fromRepository(server.URL+"/redirect/imported", "1.x"), "told", "***"),
		fetchFails("oci-password", pull(server.oci(), "password"), "told", "***"),
		fetchFails("oci-docker", pull(server.oci(), "docker"), "told", "***"),
		fetchFails("oci-docker-broken", pull(server.oci(), "docker-broken"), "not valid JSON"),
		{name: "oci-outage", spec: pull(flaky.oci(), "password"), says: []string{"its last listing stays in use", "told", "***"}, then: func(name string) {
			down.Store(true)
			w.request(name)
		}},

		dependency("dependency-url", "http://"+login("a dependency's URL")+host+"/redirect"+query("a dependency's URL"), "told", "***"),
		dependency("dependency-unescaped", "http://user:"+secrets.word("an unescaped URL")+"/"+secrets.word("an unescaped URL")+"@"+host, "cannot be parsed"),
		dependency("dependency-imported", "@signed", "told", "***"),

		valuesAt("values-denied", "http://"+login("a values URL")+host+"/denied"+query("a values URL"), "401"),
		valuesAt("values-redirect", "http://"+login("a values URL")+host+"/redirect"+query("a values URL"), "told", "***"),
		valuesAt("values-closed", "http://"+login("a values URL")+closed+query("a values URL"), "connection refused"),
		valuesAt("values-schemeless", "user:"+secrets.word("a values URL")+"@"+host, "must start with https://"),
		{
			name: "schema-url", files: rig.Files{"values.schema.json": fmt.Sprintf(`{"$ref": %q}`, "http://"+login("a schema's URL")+host+"/denied"+query("a schema's URL"))},
			reason: "DeployFailed", says: []string{"values.schema.json", "401"},
		},
	}
}
