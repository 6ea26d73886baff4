package source

import (
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// artifactFixture is a Resolver, and a server that has the sample chart at every path that does not say otherwise.
type artifactFixture struct {
	*require.Assertions
	t        *testing.T
	resolver *Resolver
	server   *httptest.Server
	archive  []byte
	requests atomic.Int64
	lastPath atomic.Value
}

func newArtifactFixture(t *testing.T) *artifactFixture {
	t.Parallel()
	archive, err := rig.SampleChart().Archive()
	require.NoError(t, err)
	f := &artifactFixture{Assertions: require.New(t), t: t, archive: archive, resolver: &Resolver{Artifacts: ArtifactOptions{Attempts: 2, Timeout: time.Minute}}}
	f.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count := f.requests.Add(1)
		f.lastPath.Store(r.URL.Path)
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/missing"):
			http.NotFound(w, r)
		case path == "/down", path == "/flaky" && count == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case path == "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(maxArtifactSize+1))
		case path == "/silent":
			<-r.Context().Done()
		default:
			_, _ = w.Write(archive)
		}
	}))
	t.Cleanup(f.server.Close)
	return f
}

func (f *artifactFixture) at(path string) model.ArtifactChart {
	return model.ArtifactChart{Of: "HelmChart shop" + path, URL: f.server.URL + path, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(f.archive)), Revision: "0.1.0"}
}

func (f *artifactFixture) fetch(artifact model.ArtifactChart) (Chart, error) {
	source, err := f.resolver.Source(f.t.Context(), Request{Def: &model.Def{Chart: model.ChartSource{Artifact: &artifact}}})
	if err != nil {
		return Chart{}, err
	}
	checkout := f.resolver.Open(source)
	f.t.Cleanup(checkout.Close)
	return checkout.Chart(f.t.Context(), time.Now())
}

func TestOneDownloadServesEveryArtifactWithItsDigest(t *testing.T) {
	f := newArtifactFixture(t)
	_, err := f.fetch(f.at("/missing"))
	f.ErrorContains(err, "not there yet")
	f.EqualValues(1, f.requests.Load(), "a 404 is not retried at once")
	_, err = f.fetch(f.at("/a"))
	f.NoError(err, "another object's 404 does not count")

	f.resolver.artifacts.Expire(time.Now().Add(time.Hour))
	f.requests.Store(0)
	for _, path := range []string{"/a", "/b", "/c", "/b"} {
		chart, err := f.fetch(f.at(path))
		f.NoError(err)
		f.Equal("hello 0.1.0", chart.Name()+" "+chart.Version())
	}
	f.EqualValues(1, f.requests.Load())
}

func TestTrackedDigestIsInTheLoadedChartsVersion(t *testing.T) {
	f := newArtifactFixture(t)
	artifact := f.at("/a")
	artifact.Revision, artifact.Digest = "0.1.0@sha256:0123456789abcdef", fmt.Sprintf("sha512:%x", sha512.Sum512(f.archive))
	digests := map[string]bool{}
	for tracking, want := range map[model.DigestTracking]string{model.DigestInVersion: "0.1.0+0123456789ab", model.DigestRecorded: "0.1.0"} {
		artifact.Tracking = tracking
		chart, err := f.fetch(artifact)
		f.NoError(err)
		loaded, err := chart.Load()
		f.NoError(err)
		f.Equal([]string{want, want, "sha256:0123456789abcdef"}, []string{chart.Version(), loaded.Metadata.Version, chart.OCIDigest})
		digests[chart.Digest()] = true
	}
	f.Len(digests, 2)

	artifact.Revision = "0.2.0@sha256:0123456789abcdef"
	_, err := f.fetch(artifact)
	failed, ok := errors.AsType[*model.SourceError](err)
	f.True(ok, "%v", err)
	f.Equal(model.ReasonChartMutateError, failed.Reason)
}

func TestArtifactsThatCannotBeUsed(t *testing.T) {
	for name, c := range map[string]struct {
		path, digest, url, want string
		requests                int
	}{
		"another digest":    {path: "/a", digest: "sha256:" + strings.Repeat("0", 64), want: "does not have the digest sha256:000", requests: 1},
		"unknown algorithm": {path: "/a", digest: "md5:00", want: "cannot be checked"},
		"too large":         {path: "/huge", want: "limit of 32 MiB", requests: 1},
		"server down":       {path: "/down", want: "503", requests: 2},
		"a file":            {url: "file:///chart.tgz", want: "must start with http"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newArtifactFixture(t)
			artifact := f.at(c.path)
			if c.digest != "" {
				artifact.Digest = c.digest
			}
			if c.url != "" {
				artifact.URL = c.url
			}
			_, err := f.fetch(artifact)
			f.ErrorContains(err, c.want)
			f.False(IsOutage(err))
			f.EqualValues(c.requests, f.requests.Load())
		})
	}
}

func TestDownloadIsRetriedAndTimesOut(t *testing.T) {
	f := newArtifactFixture(t)
	f.resolver.Artifacts = ArtifactOptions{Attempts: 1, Timeout: 50 * time.Millisecond}
	_, err := f.fetch(f.at("/silent"))
	f.ErrorContains(err, "50ms")

	f.resolver = &Resolver{Artifacts: ArtifactOptions{Attempts: 2, Timeout: time.Minute}}
	f.requests.Store(0)
	_, err = f.fetch(f.at("/flaky"))
	f.NoError(err)
	f.EqualValues(2, f.requests.Load())
}

func TestHostsOfArtifacts(t *testing.T) {
	options := ArtifactOptions{ControllerHost: "localhost:1", WatcherHost: "localhost:2"}
	for published, want := range map[string]string{
		"http://source-controller.flux-system.svc.cluster.local./a.tgz": "http://localhost:1/a.tgz",
		"http://source-watcher.flux-system.svc.cluster.local./a.tgz":    "http://localhost:2/a.tgz",
	} {
		location, err := options.locate(published)
		require.NoError(t, err)
		require.Equal(t, want, location.String())
	}
	for published, want := range map[string]string{
		"http://files.flux.svc.cluster.local./a/b.tgz": "/api/v1/namespaces/flux/services/http:files:80/proxy/a/b.tgz",
		"https://files.flux.svc:9090/b.tgz":            "/api/v1/namespaces/flux/services/https:files:9090/proxy/b.tgz",
		"http://files.flux.svc/../../../secrets":       "",
		"http://localhost:1/b.tgz":                     "",
	} {
		location, err := url.Parse(published)
		require.NoError(t, err)
		require.Equal(t, want, proxyPathOf(location), published)
	}
}

func TestArtifactThroughTheAPIServersProxy(t *testing.T) {
	f := newArtifactFixture(t)
	clients, err := cluster.NewClients(&rest.Config{Host: f.server.URL})
	f.NoError(err)
	f.resolver.Accounts = cluster.NewAccounts(clients, "")
	download := func(path string) ([]byte, error) {
		return (&artifactOrigin{resolver: f.resolver}).downloadViaAPIServer(t.Context(), "/api/v1/namespaces/flux/services/http:files:80/proxy"+path)
	}
	archive, err := download("/a.tgz")
	f.NoError(err)
	f.Equal(f.archive, archive)
	f.Equal("/api/v1/namespaces/flux/services/http:files:80/proxy/a.tgz", f.lastPath.Load())
	_, err = download("/missing")
	f.ErrorContains(err, "SOURCE_CONTROLLER_LOCALHOST")
}
