package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestRepositoryChart(t *testing.T) {
	w := shared(t)
	repo := w.chartRepo()
	repo.publish(sample("1.0.0"), sample("1.10.0"))
	w.apply("web", fromRepository(repo.URL+"/", "1.0.0"))
	hr := w.released("web", "1.0.0")
	w.Equal("ChartFetched=True Deployed=True Ready=True Released=True", conditions(hr))
	w.Equal("deployed", hr.Status.ReleaseStatus)

	w.edit("web", "chart: {version: ^1}")
	w.released("web", "1.10.0")
	w.edit("web", "chart: {version: 3.0.0}")
	w.reports("web", "ChartFetchFailed", `no version matches "3.0.0" (newest: 1.10.0, 1.0.0)`)
	w.Equal("1.10.0", w.greeting("web"))

	// A miss looks at the index again, with no tick and no edit.
	repo.pack(sample("3.0.0"))
	repo.index("--json")
	w.released("web", "3.0.0")
}

func TestPackagedReleaseIsAdopted(t *testing.T) {
	w := shared(t)
	repo := w.chartRepo()
	w.helm("install", "web", repo.pack(withSubchart("one").With(rig.Files{"values.yaml": "# none"})))
	repo.index()
	w.install("web", fromRepository(repo.URL, "0.1.0"))
	w.Equal("1:deployed", w.history("web"))
}

func TestOneIndexServesAllAndOutlastsAnOutage(t *testing.T) {
	w := private(t, "--charts-sync-interval=1s").raced()
	repo := w.chartRepo()
	repo.publish(sample("1.0.0"))
	const releases = 8
	for i := range releases {
		w.apply(fmt.Sprint("r", i), fromRepository(repo.URL, []string{"1.x", "^1.0"}[i%2]))
	}
	w.start()
	ticks := func(n int) {
		target := w.actions("r0", "sync") + n
		w.actionsReach("r0", "sync", target)
	}
	for i := range releases {
		w.released(fmt.Sprint("r", i), "1.0.0")
	}
	passes, fetches := w.metric(actionCount, `action="sync"`), repo.unmodified.Load()
	ticks(4)
	passes, fetches = w.metric(actionCount, `action="sync"`)-passes, repo.unmodified.Load()-fetches
	w.EqualValues(1, repo.indexes.Load(), "later fetches are conditional")
	w.Positive(fetches)
	w.LessOrEqual(int(fetches), passes/3, "fetches are shared")
	w.Zero(w.metric("git_clones"))

	repo.status.Store(http.StatusBadGateway)
	becomes(w, "the outage is logged", true, func() bool { return strings.Contains(w.operator.Log(), "its last listing stays in use") })
	becomes(w, "the outage is reported", "ChartFetched=False Deployed=True Ready=True Released=True", func() string { return conditions(w.helmRelease("r0")) })
	reported := w.helmRelease("r0")
	ticks(2)
	w.Equal(reported.ResourceVersion, w.helmRelease("r0").ResourceVersion, "the same outage is reported once")
	w.install("during", fromRepository(repo.URL, "1.0.0"))
	w.apply("unknown", fromRepository(repo.URL, "1.1.0"))
	w.reports("unknown", "ChartFetchFailed", "502 Bad Gateway")

	repo.publish(sample("1.1.0"))
	repo.status.Store(0)
	w.released("unknown", "1.1.0")
	w.Equal("ChartFetched=True Deployed=True Ready=True Released=True", conditions(w.released("r0", "1.1.0")))

	repo.status.Store(http.StatusUnauthorized)
	w.reports("r0", "ChartFetchFailed", "401 Unauthorized")
}

func TestRepositoryCredentials(t *testing.T) {
	w := shared(t)
	client := must(rig.NewClientCertificate())
	repo, mirror := w.newChartRepo("right-password"), w.chartRepo()
	repo.TLS = client.Server
	repo.StartTLS()
	repo.publish(sample("1.0.0"))

	w.apply("web", fromRepository(repo.URL, "1.0.0"), "chart: {chartPullSecret: {name: pull}}")
	w.reports("web", "ChartFetchFailed", "spec.chart.chartPullSecret: Secret "+w.ns+"/pull: not found")
	tls := rig.Files{"ca.crt": string(rig.CertificateOf(repo.Server)), "tls.crt": string(client.Cert), "tls.key": string(client.Key)}
	w.put("Secret", "pull", tls.With(rig.Files{"username": "user", "password": "wrong-password"}))
	w.reports("web", "ChartFetchFailed", "401 Unauthorized")
	w.put("Secret", "pull", rig.Files{"password": "right-password"})
	w.ready("web")

	// The index and the chart are cached by now, but not for this one.
	w.put("Secret", "stranger", tls)
	w.apply("stranger", fromRepository(repo.URL, "1.0.0"), "chart: {chartPullSecret: {name: stranger}}")
	w.reports("stranger", "ChartFetchFailed", "401 Unauthorized")

	archive := repo.pack(sample("2.0.0"))
	repo.index("--url", mirror.URL)
	w.NoError(os.Rename(archive, filepath.Join(mirror.dir, filepath.Base(archive))))
	w.edit("web", "chart: {version: 2.0.0}")
	w.released("web", "2.0.0")
	w.Zero(mirror.logins.Load(), "a login stays with its own origin")
}

func TestImportedRepositories(t *testing.T) {
	file := filepath.Join(t.TempDir(), "repositories.yaml")
	w := private(t, "--helm-repository-import=v2:/absent,v3:"+file)
	repo := w.newChartRepo("imported-password")
	repo.StartTLS()
	repo.publish(sample("1.0.0"), subchart("db", "1.0.0"))
	w.ErrorContains(w.operator.Start(w.ctx), "--helm-repository-import "+file)
	write := func(password string) {
		w.NoError(rig.Files{"ca.crt": string(rig.CertificateOf(repo.Server)), "repositories.yaml": fmt.Sprintf(
			"repositories: [{name: own, url: %q, username: user, password: %s, caFile: %q}]", repo.URL+"/", password, filepath.Join(filepath.Dir(file), "ca.crt")),
		}.Write(filepath.Dir(file)))
	}
	write("outdated")
	w.start().apply("packaged", fromRepository(repo.URL, "1.0.0"))
	w.reports("packaged", "ChartFetchFailed", "401")
	write("imported-password")
	w.ready("packaged")

	w.commit(dependsOn("{name: db, version: 1.0.0, repository: '@own'}", "{name: db, alias: other, version: 1.0.0, repository: 'alias:own'}"))
	w.install("web")
	w.True(w.exists("ConfigMap", "web-db") && w.exists("ConfigMap", "web-other"))
	w.push(dependsOn("{name: db, version: 1.0.0, repository: '@unknown'}"))
	w.reports("web", "ChartFetchFailed", `no repository named "unknown" is imported`)
}

func TestDigestIsChecked(t *testing.T) {
	w := shared(t)
	repo := w.chartRepo()
	repo.publish(sample("1.0.0"))
	repo.pack(sample("1.0.0").With(defaults("swapped")))
	w.apply("web", fromRepository(repo.URL, "1.0.0"))
	w.reports("web", "ChartFetchFailed", "its digest is sha256:", "and the index says", "spec.chart.skipDigestCheck")
	w.Empty(w.history("web"))
	w.edit("web", "chart: {skipDigestCheck: true}")
	w.greets("web", "swapped")
}

func (w *world) signing(key rig.PGPKey) []string {
	dir := w.t.TempDir()
	w.NoError(rig.Files{"ring": key.SecretRing}.Write(dir))
	return []string{"--sign", "--key=rig", "--keyring=" + filepath.Join(dir, "ring")}
}

func TestProvenance(t *testing.T) {
	w := shared(t)
	trusted, stranger := must(rig.NewPGPKey()), must(rig.NewPGPKey())
	w.put("Secret", "keys", rig.Files{"release.asc": trusted.Public})
	repo := w.chartRepo()
	repo.pack(sample("1.0.0"), w.signing(trusted)...)
	repo.pack(sample("3.0.0"), w.signing(stranger)...)
	repo.index()

	w.install("web", fromRepository(repo.URL, "1.0.0"), "chart: {verify: {secretRef: {name: keys}}}")
	w.edit("web", "chart: {version: 3.0.0}")
	w.reports("web", "ChartFetchFailed", "not signed by a key")
	w.Equal("1:deployed", w.history("web"))
	w.put("Secret", "keys", rig.Files{"new.asc": stranger.Public})
	w.released("web", "3.0.0")
}

func TestOCIRegistry(t *testing.T) {
	w := shared(t)
	key := must(rig.NewPGPKey())
	registry := w.newRegistry("user", "registry-password")
	registry.StartTLS()
	ca := string(rig.CertificateOf(registry.Server))
	w.NoError(rig.Files{"ca.crt": ca}.Write(registry.dir))
	push := func(chart rig.Files, args ...string) {
		w.helm("push", registry.pack(chart, args...), registry.oci(), "--username=user", "--password=registry-password", "--ca-file="+filepath.Join(registry.dir, "ca.crt"))
	}
	push(sample("1.0.0"))
	push(sample("1.1.0+build.7"), w.signing(key)...)

	w.put("Secret", "pull", rig.Files{"ca.crt": ca})
	w.apply("web", fromRepository(registry.oci(), "1.0.0"), "chart: {chartPullSecret: {name: pull}}")
	w.reports("web", "ChartFetchFailed", "wants a login")
	w.put("Secret", "pull", rig.Files{".dockerconfigjson": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`,
		registry.Listener.Addr().String(), base64.StdEncoding.EncodeToString([]byte("user:registry-password")))})
	w.released("web", "1.0.0")

	push(sample("1.0.0").With(defaults("overwritten")))
	w.request("web")
	w.greets("web", "overwritten")

	w.put("Secret", "keys", rig.Files{"key": key.Public})
	w.put("Secret", "login", rig.Files{"ca.crt": ca, "username": "user", "password": "registry-password"})
	w.edit("web", "chart: {chartPullSecret: {name: login}, verify: {secretRef: {name: keys}}}")
	w.reports("web", "ChartFetchFailed", "pushed without one")
	w.edit("web", "chart: {version: 1.x}")
	w.released("web", "1.1.0+build.7")
	w.edit("web", "chart: {version: 9.0.0}")
	w.reports("web", "ChartFetchFailed", `no version matches "9.0.0" (newest: 1.1.0+build.7, 1.0.0)`)
}

func TestLargeIndexFitsInMemory(t *testing.T) {
	w := private(t)
	repo := w.chartRepo()
	repo.publish(sample("1.0.0"))
	published := string(must(os.ReadFile(filepath.Join(repo.dir, "index.yaml"))))
	head, tail, _ := strings.Cut(published, "entries:\n")
	file := must(os.Create(filepath.Join(repo.dir, "index.yaml")))
	index := bufio.NewWriter(file)
	size, _ := index.WriteString(head + "entries:\n  broken:\n  - version: [\n")
	for i := 0; size < 50<<20; i++ {
		if i%200 == 0 {
			fmt.Fprintf(index, "  chart-%d:\n", i)
		}
		n, _ := fmt.Fprintf(index, "  - apiVersion: v2\n    description: %s\n    digest: %064x\n    keywords:\n%s    urls:\n    - https://charts.example.com/chart-%[2]d.tgz\n    version: 1.0.%[2]d\n",
			strings.Repeat("words ", 40), i, strings.Repeat("    - keyword\n", 20))
		size += n
	}
	_, _ = index.WriteString(tail)
	w.NoError(index.Flush())
	w.NoError(file.Close())

	for i := range 8 {
		w.apply(fmt.Sprint("r", i), fromRepository(repo.URL, "1.0.0"))
	}
	w.start()
	for i := range 8 {
		w.ready(fmt.Sprint("r", i))
	}
	w.EqualValues(1, repo.indexes.Load())
	peak := must(w.operator.PeakMemory())
	t.Logf("the operator's peak memory: %d MiB", peak>>20)
	w.Less(peak, int64(150<<20))
}
