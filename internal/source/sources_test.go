package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/source/chartrepo"
	"github.com/helmoperator/helm-operator/internal/source/transport"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/test/rig"
)

// sourcesFixture is a Resolver, a git server, and a Helm repository of plain files.
type sourcesFixture struct {
	*require.Assertions
	t        *testing.T
	resolver *Resolver
	git      *rig.GitServer
	repo     *rig.Repo
	charts   *httptest.Server
	dir      string
	// failing holds a status for the requests to the Helm repository whose path ends in its key.
	failing atomic.Pointer[map[string]int]
}

func newSourcesFixture(t *testing.T) *sourcesFixture {
	t.Parallel()
	f := &sourcesFixture{Assertions: require.New(t), t: t, dir: t.TempDir()}
	var err error
	f.git, err = rig.NewGitServer(t.TempDir())
	f.NoError(err)
	f.git.Start()
	t.Cleanup(f.git.Stop)
	f.repo, err = f.git.NewRepo("repo")
	f.NoError(err)

	f.failing.Store(&map[string]int{})
	f.charts = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for suffix, status := range *f.failing.Load() {
			if strings.HasSuffix(r.URL.Path, suffix) {
				w.WriteHeader(status)
				return
			}
		}
		http.ServeFile(w, r, filepath.Join(f.dir, r.URL.Path))
	}))
	t.Cleanup(f.charts.Close)

	mirrors, err := mirror.NewSet(mirror.Options{Dir: t.TempDir(), PollInterval: time.Hour, Timeout: time.Minute})
	f.NoError(err)
	t.Cleanup(mirrors.Close)
	repositories, err := chartrepo.NewClient(chartrepo.Options{
		Network: transport.Network{Timeout: time.Minute}, Logger: log.NewNopLogger(), CacheDir: t.TempDir(), CacheSize: 1 << 20,
	})
	f.NoError(err)
	f.resolver = &Resolver{Mirrors: mirrors, Repositories: repositories, DefaultRef: "master", UpdateDependencies: true, OnChange: func(string, bool) {}}
	return f
}

// publish lists db 1.0.0 with the digest of its archive plus one text, and serves
// the archive plus another.
func (f *sourcesFixture) publish(indexedPadding, servedPadding string) {
	file, err := chartutil.Save(&chart.Chart{Metadata: &chart.Metadata{APIVersion: "v2", Name: "db", Version: "1.0.0"}}, f.dir)
	f.NoError(err)
	archive, err := os.ReadFile(file)
	f.NoError(err)
	digest := sha256.Sum256([]byte(string(archive) + indexedPadding))
	f.NoError(rig.Files{
		"db.tgz": string(archive) + servedPadding, "index.yaml": fmt.Sprintf("entries: {db: [{version: 1.0.0, digest: '%x', urls: [db.tgz]}]}", digest),
	}.Write(f.dir))
}

func (f *sourcesFixture) commitChart(dependencies string) {
	_, err := f.repo.Commit(rig.Files{"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [" + dependencies + "]}"})
	f.NoError(err)
}

func (f *sourcesFixture) db() string {
	return fmt.Sprintf("{name: db, version: 1.0.0, repository: %q}", f.charts.URL)
}

func (f *sourcesFixture) fromGit() v1.ChartSource {
	return v1.ChartSource{Git: f.repo.URL, Path: "chart"}
}

func (f *sourcesFixture) fromRepository() v1.ChartSource {
	return v1.ChartSource{Repository: f.charts.URL, Name: "db", Version: "1.0.0"}
}

// fetch keeps the source open until the test ends, as a release does.
func (f *sourcesFixture) fetch(ctx context.Context, from v1.ChartSource) (Chart, error) {
	source, err := f.resolver.Source(ctx, Request{Def: fluxv1.DefOf(&v1.HelmRelease{Spec: v1.HelmReleaseSpec{Chart: from}})})
	if err != nil {
		return Chart{}, err
	}
	checkout := f.resolver.Open(source)
	f.t.Cleanup(checkout.Close)
	return checkout.Chart(ctx, time.Now())
}

func (f *sourcesFixture) delivers(from v1.ChartSource) Chart {
	f.t.Helper()
	delivered, err := f.fetch(f.t.Context(), from)
	f.NoError(err)
	return delivered
}

func (f *sourcesFixture) fails(from v1.ChartSource, cause string, outage bool) {
	f.t.Helper()
	_, err := f.fetch(f.t.Context(), from)
	f.ErrorContains(err, cause)
	f.Equal(outage, IsOutage(err), err.Error())
}

// awaitRefusal waits until a server that was stopped refuses connections. A child process
// that a parallel test has forked keeps the listener open until it has started its program.
func (f *sourcesFixture) awaitRefusal(server string) {
	f.NoError(rig.Until(f.t.Context(), func() error {
		connection, err := net.Dial("tcp", strings.TrimPrefix(server, "http://"))
		if errors.Is(err, syscall.ECONNREFUSED) {
			return nil
		}
		if err == nil {
			connection.Close()
		}
		return fmt.Errorf("%s still takes connections", server)
	}))
}

func TestSkipDigestCheck(t *testing.T) {
	for name, paddings := range map[string][2]string{"stale digest": {"old", ""}, "padded": {"\x00", "\x00"}, "padded after indexing": {"", "\x00"}} {
		t.Run(name, func(t *testing.T) {
			f := newSourcesFixture(t)
			f.publish(paddings[0], paddings[1])
			f.commitChart(f.db())
			for _, checked := range []v1.ChartSource{f.fromRepository(), f.fromGit()} {
				unchecked := checked
				unchecked.SkipDigestCheck = true
				f.delivers(unchecked)
				// What was downloaded without the check must not serve this one.
				f.fails(checked, "spec.chart.skipDigestCheck", false)
			}
		})
	}
}

var outageByStatus = map[int]bool{500: true, 503: true, 429: true, 401: false, 403: false}

func TestOutagesOfGit(t *testing.T) {
	f := newSourcesFixture(t)
	f.commitChart("")
	f.fails(v1.ChartSource{Git: f.repo.URL, Ref: "absent"}, "not found", false)
	f.fails(v1.ChartSource{Git: f.repo.URL, Path: "absent"}, "no folder", false)
	f.fails(v1.ChartSource{Git: f.repo.URL + "-absent"}, "repository not found", false)
	for status, outage := range outageByStatus {
		f.git.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(status) })
		f.fails(f.fromGit(), fmt.Sprint(status), outage)
	}

	f.publish("", "")
	f.commitChart(f.db())
	f.git.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		git.ServeHTTP(w, r)
	})
	f.fails(f.fromGit(), "502", false)
	f.git.Intercept(nil)
	f.charts.Close()
	f.fails(f.fromGit(), "dependency db", false)
	f.git.Stop()
	f.awaitRefusal(f.git.URL)
	f.fails(f.fromGit(), "connection refused", true)
}

func TestOutagesOfRepositories(t *testing.T) {
	f := newSourcesFixture(t)
	registry := v1.ChartSource{Repository: strings.Replace(f.charts.URL, "http", "oci", 1), Name: "db", Version: "1.x"}
	for status, outage := range outageByStatus {
		f.failing.Store(&map[string]int{"": status})
		f.fails(f.fromRepository(), fmt.Sprint(status), outage)
		f.fails(registry, fmt.Sprint(status), outage)
	}
	f.failing.Store(&map[string]int{".tgz": http.StatusBadGateway})
	f.fails(f.fromRepository(), "404", false)
	f.fails(registry, "404", false)
	f.publish("", "")
	f.fails(f.fromRepository(), "downloading it", false)
	f.fails(v1.ChartSource{Repository: f.charts.URL, Name: "db", Version: "2.0.0"}, "no version matches", false)
	f.charts.Close()
	f.awaitRefusal(f.charts.URL)
	f.fails(registry, "connection refused", true)
}

func TestLastListingServesAndTellsOfTheOutage(t *testing.T) {
	f := newSourcesFixture(t)
	f.publish("", "")
	f.commitChart(f.db())
	pinned := f.fromGit()
	pinned.Ref, _ = f.repo.Git("rev-parse", "HEAD")
	f.commitChart(strings.Replace(f.db(), "1.0.0", "1.x", 1))
	for _, failing := range []map[string]int{{}, {"": http.StatusBadGateway}, {}} {
		f.failing.Store(&failing)
		for _, from := range []v1.ChartSource{f.fromRepository(), f.fromGit()} {
			if len(failing) > 0 {
				f.ErrorContains(f.delivers(from).Outage, "chart db in "+f.charts.URL+": fetching index.yaml: the server answered 502")
			} else {
				f.NoError(f.delivers(from).Outage)
			}
		}
		f.NoError(f.delivers(pinned).Outage, "a pinned dependency has nothing more to ask")
	}
}

func TestACommitIsLikelyToMatterOnlyIfItChangesTheChartsFolder(t *testing.T) {
	f, heard := newSourcesFixture(t), make(chan bool, 1)
	f.resolver.OnChange = func(_ string, isLikely bool) { heard <- isLikely }
	f.commitChart("")
	f.delivers(f.fromGit())
	<-heard
	for _, file := range []string{"README.md", "chart/values.yaml", "other/values.yaml", "chart/NOTES.txt"} {
		_, err := f.repo.Commit(rig.Files{file: "a: b"})
		f.NoError(err)
		f.resolver.Mirrors.Refresh()
		f.Equal(strings.HasPrefix(file, "chart/"), <-heard, file)
	}
}

// With one slot, each pass gets it only because all those before it gave it up.
func TestPassesThatWaitForASourceHoldNoSlot(t *testing.T) {
	f := newSourcesFixture(t)
	arrived, release := make(chan struct{}, 10), make(chan struct{})
	stalled := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/listed/index.yaml" {
			fmt.Fprint(w, "entries: {db: [{version: 1.0.0, urls: [db.tgz]}]}")
			return
		}
		arrived <- struct{}{}
		<-release
	}))
	defer stalled.Close()
	defer close(release)
	f.commitChart("{name: db, version: 1.0.0, repository: '" + stalled.URL + "/dependency'}")

	pool, ended := worker.NewPool(1), make(chan error)
	var slots []*worker.Slot
	for _, from := range []v1.ChartSource{
		{Git: stalled.URL + "/repo"}, {Repository: stalled.URL, Name: "db"}, {Repository: stalled.URL + "/listed", Name: "db"}, f.fromGit(),
	} {
		for range 2 {
			slot, err := pool.Acquire(t.Context(), "")
			f.NoError(err)
			slots = append(slots, slot)
			go func() {
				_, err := f.fetch(slot.Attach(t.Context()), from)
				slot.Release()
				ended <- err
			}()
		}
		<-arrived
	}
	for _, slot := range slots {
		slot.Interrupt()
		err := <-ended
		f.ErrorIs(err, worker.ErrInterrupted)
		f.False(IsOutage(err))
	}
}
