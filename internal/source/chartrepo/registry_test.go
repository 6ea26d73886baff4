package chartrepo

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-kit/log"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmregistry "helm.sh/helm/v3/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/test/registry"
)

func packageOf(t *testing.T, name, version string) []byte {
	file, err := chartutil.Save(&chart.Chart{Metadata: &chart.Metadata{APIVersion: "v2", Name: name, Version: version}}, t.TempDir())
	require.NoError(t, err)
	archive, err := os.ReadFile(file)
	require.NoError(t, err)
	return archive
}

type interceptor func(w http.ResponseWriter, r *http.Request, registry http.Handler)

// registryFixture is a real registry with the repository charts/web, and a Client.
type registryFixture struct {
	*require.Assertions
	t         *testing.T
	host, url string
	pusher    *remote.Repository
	client    *Client
	secret    map[string][]byte
	intercept atomic.Pointer[interceptor]
}

func newRegistryFixture(t *testing.T) *registryFixture {
	t.Parallel()
	f := &registryFixture{Assertions: require.New(t), t: t}
	handler, err := registry.Handler(t.Context(), t.TempDir(), "", "")
	f.NoError(err)
	f.serve(func(w http.ResponseWriter, r *http.Request, registry http.Handler) { registry.ServeHTTP(w, r) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*f.intercept.Load())(w, r, handler) }))
	t.Cleanup(server.Close)
	f.host = server.Listener.Addr().String()
	f.url = "oci://" + f.host + "/charts"
	f.pusher, err = remote.NewRepository(f.host + "/charts/web")
	f.NoError(err)
	f.pusher.PlainHTTP = true
	f.client, err = NewClient(Options{Network: transport.Network{Timeout: time.Minute, Pauses: &transport.Pauses{}}, Logger: log.NewNopLogger(), CacheDir: t.TempDir()})
	f.NoError(err)
	return f
}

func (f *registryFixture) serve(fn interceptor) { f.intercept.Store(&fn) }

// push stores a manifest of one layer, with a title as Helm gives it. tag may be empty.
func (f *registryFixture) push(tag, title, mediaType, layer string) ocispec.Descriptor {
	ctx := f.t.Context()
	config, err := oras.PushBytes(ctx, f.pusher, helmregistry.ConfigMediaType, []byte("{}"))
	f.NoError(err)
	blob, err := oras.PushBytes(ctx, f.pusher, mediaType, []byte(layer))
	f.NoError(err)
	return f.pushManifest(tag, ocispec.MediaTypeImageManifest, map[string]any{
		"config": config, "layers": []any{blob}, "annotations": map[string]string{ocispec.AnnotationTitle: title},
	})
}

func (f *registryFixture) pushChart(tag, archive string) ocispec.Descriptor {
	return f.push(tag, "web", helmregistry.ChartLayerMediaType, archive)
}

func (f *registryFixture) pushIndex(tag string, manifests ...ocispec.Descriptor) ocispec.Descriptor {
	return f.pushManifest(tag, ocispec.MediaTypeImageIndex, map[string]any{"manifests": manifests})
}

func (f *registryFixture) pushManifest(tag, mediaType string, document map[string]any) ocispec.Descriptor {
	document["schemaVersion"], document["mediaType"] = 2, mediaType
	encoded, err := json.Marshal(document)
	f.NoError(err)
	descriptor := content.NewDescriptorFromBytes(mediaType, encoded)
	if tag == "" {
		tag = descriptor.Digest.String()
	}
	f.NoError(f.pusher.PushReference(f.t.Context(), descriptor, bytes.NewReader(encoded), tag))
	return descriptor
}

func (f *registryFixture) pull(version string) (string, error) {
	repository, err := f.client.Repository(f.url, "web", f.secret)
	f.NoError(err)
	found, err := f.client.Resolve(f.t.Context(), repository, "web", version, time.Now())
	if err != nil {
		return "", err
	}
	archive, err := f.client.Archive(f.t.Context(), found)
	return string(archive), err
}

func (f *registryFixture) pulls(version, want string) {
	f.t.Helper()
	got, err := f.pull(version)
	f.NoError(err, version)
	f.Equal(want, got, version)
}

func TestTagComesBeforeTheRangeItLooksLike(t *testing.T) {
	f := newRegistryFixture(t)
	for _, tag := range []string{"1", "1.5", "v1.5", "1.5.3", "1.6.2"} {
		f.pushChart(tag, "tag "+tag)
	}
	wants := map[string]string{"1": "tag 1", "1.5": "tag 1.5", "v1.5": "tag v1.5", "1.5.x": "tag 1.5.3", "1.6": "tag 1.6.2", "v1.6.2": "tag 1.6.2", "": "tag 1.6.2"}
	for version, want := range wants {
		f.pulls(version, want)
	}

	f.serve(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	for version, want := range wants {
		repository, err := f.client.Repository(f.url, "web", nil)
		f.NoError(err)
		found, err := f.client.Resolve(t.Context(), repository, "web", version, time.Now())
		f.NoError(err, "the last listing outlasts an outage")
		f.Equal(want, "tag "+found.Version)
		f.ErrorContains(found.Outage, "502")
	}
}

func TestRegistriesThatTellLessInTheirHeaders(t *testing.T) {
	withoutDigest := func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		answer := httptest.NewRecorder()
		registry.ServeHTTP(answer, r)
		for name, values := range answer.Header() {
			if name != "Docker-Content-Digest" {
				w.Header()[name] = values
			}
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	}
	withoutHead := func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if r.Method == http.MethodHead {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		registry.ServeHTTP(w, r)
	}
	for name, serve := range map[string]interceptor{"no digest": withoutDigest, "no HEAD": withoutHead} {
		t.Run(name, func(t *testing.T) {
			f := newRegistryFixture(t)
			f.serve(serve)
			for _, archive := range []string{"first", "overwritten"} {
				f.pushChart("1.0.0", archive)
				f.pulls("1.0.0", archive)
				f.pulls("1.x", archive)
			}
		})
	}
}

func TestUnmovedTagIsNotPulledAgain(t *testing.T) {
	f := newRegistryFixture(t)
	f.pushChart("1.0.0", "archive")
	var pulls atomic.Int64
	f.serve(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/manifests/") {
			pulls.Add(1)
		}
		registry.ServeHTTP(w, r)
	})
	for range 3 {
		f.pulls("1.0.0", "archive")
	}
	f.EqualValues(1, pulls.Load())
}

func TestChartBehindAnImageIndex(t *testing.T) {
	f := newRegistryFixture(t)
	wanted, image := f.pushChart("", "wanted"), f.push("", "web", ocispec.MediaTypeImageLayerGzip, "image")
	f.pushIndex("1.0.0", image, wanted)
	f.pushIndex("2.0.0", f.pushIndex("", wanted), wanted)
	f.pushIndex("3.0.0", f.push("", "other", helmregistry.ChartLayerMediaType, "other"), wanted)
	f.pushIndex("4.0.0", image)
	f.pushIndex("5.0.0", wanted, f.pushChart("", "rival"))
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		f.pulls(version, "wanted")
	}
	for version, cause := range map[string]string{"4.0.0": "is not a Helm chart", "5.0.0": "several different charts"} {
		_, err := f.pull(version)
		f.ErrorContains(err, cause)
	}
}

func TestIndexEntriesThatPointIntoARegistry(t *testing.T) {
	f := newRegistryFixture(t)
	pinned := f.pushChart("", "by digest").Digest.String()
	for _, tag := range []string{"1.0.0", "1.1.0_build", "stable", "9.0.0"} {
		f.pushChart(tag, "tag "+tag)
	}
	entries := map[string][2]string{
		"1.0.0": {"", "tag 1.0.0"}, "1.1.0+build": {"", "tag 1.1.0_build"}, "2.0.0": {":stable", "tag stable"},
		"3.0.0": {"@" + pinned, "by digest"}, "4.0.0": {":9.0.0@" + pinned, "by digest"},
	}
	index := "entries:\n  web:\n  - {version: 5.0.0, urls: ['" + f.url + "/web']}\n"
	for version, entry := range entries {
		index += fmt.Sprintf("  - {version: %q, urls: [%q]}\n", version, f.url+"/web"+entry[0])
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, index) }))
	defer server.Close()
	f.serve(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if _, password, _ := r.BasicAuth(); password != "right" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		registry.ServeHTTP(w, r)
	})
	f.url, f.secret = server.URL, map[string][]byte{DockerConfigKey: fmt.Appendf(nil, `{"auths": {%q: {"username": "u", "password": "right"}}}`, f.host)}
	for version, entry := range entries {
		f.pulls(version, entry[1])
	}
	_, err := f.pull("5.0.0")
	f.ErrorContains(err, `no version matches "5.0.0"`)

	f.secret = nil
	_, err = f.pull("1.0.0")
	f.ErrorContains(err, "wants a login")
}

func TestTokensInADockerConfig(t *testing.T) {
	f := newRegistryFixture(t)
	f.pushChart("1.0.0", "archive")
	f.serve(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		switch {
		case r.URL.Path == "/token" && r.PostFormValue("refresh_token") == "right-identity":
			fmt.Fprint(w, `{"access_token": "granted"}`)
		case r.URL.Path == "/token":
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"errors": [{"code": "DENIED", "message": "unknown token %s"}]}`, r.PostFormValue("refresh_token"))
		case r.Header.Get("Authorization") != "Bearer granted":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, f.host))
			w.WriteHeader(http.StatusUnauthorized)
		default:
			registry.ServeHTTP(w, r)
		}
	})
	login := func(entry string) {
		f.secret = map[string][]byte{DockerConfigKey: fmt.Appendf(nil, `{"auths": {%q: %s}}`, f.host, entry)}
	}
	login(`{"auth": "MDAwMDo=", "identitytoken": "right-identity"}`)
	f.pulls("1.0.0", "archive")
	login(`{"registrytoken": "granted"}`)
	f.pulls("1.0.0", "archive")
	login(`{"identitytoken": "wrong-identity"}`)
	_, err := f.pull("1.0.0")
	f.ErrorContains(err, "unknown token ***")
}

func TestDockerLogin(t *testing.T) {
	config := []byte(`{"auths": {
		"https://index.docker.io/v1/": {"auth": "aHViOmE6Yg=="}, "Registry.test:5000": {"username": "port"},
		"a.test/team": {"username": "team"}, "a.test/team/web": {"username": "chart"}, "https://a.test/v2/other/": {"username": "other"},
		"https://a.test:443": {"username": "host"}, "b.test/only": {"username": "only"},
		"broken.test": {"auth": "` + base64.StdEncoding.EncodeToString([]byte("no-colon-secret")) + `"}
	}}`)
	for chartAt, want := range map[string]string{
		"registry-1.docker.io/org/web": "huba:b", "registry.test:5000/web": "port", "registry.test/web": "",
		"a.test/team/db": "team", "a.test/team/web": "chart", "a.test/other/web": "other", "a.test/teammate/web": "host", "b.test/else/web": "only",
	} {
		host, chartPath, _ := strings.Cut(chartAt, "/")
		login, err := dockerLogin(config, host, chartPath)
		require.NoError(t, err)
		require.Equal(t, want, login.Username+login.Password, chartAt)
	}
	_, err := dockerLogin(config, "broken.test", "web")
	require.ErrorContains(t, err, "the entry for broken.test")
	require.NotContains(t, err.Error(), "no-colon-secret")
}

func TestRetryAfterPausesOneRepositoryAndLogin(t *testing.T) {
	for _, scheme := range []string{"oci", "http"} {
		t.Run(scheme, func(t *testing.T) {
			f := newRegistryFixture(t)
			var requests atomic.Int64
			f.serve(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				requests.Add(1)
				w.Header().Set("Retry-After", "3600")
				w.WriteHeader(http.StatusTooManyRequests)
			})
			for i, location := range []string{f.host + "/charts", f.host + "/others", "user:password@" + f.host + "/charts"} {
				f.url = scheme + "://" + location
				for _, version := range []string{"1.0.0", "2.0.0", "1.x"} {
					_, err := f.pull(version)
					f.ErrorContains(err, "429 Too Many Requests")
					f.True(transport.IsOutage(err))
				}
				f.EqualValues(i+1, requests.Load())
			}
		})
	}
}

func TestUnknownRepositoryNameSaysWhichFlagSuppliesIt(t *testing.T) {
	for _, name := range []string{"@stable", "alias:stable", "stable"} {
		_, err := (&Client{}).Repository(name, "db", nil)
		require.ErrorContains(t, err, `"stable"`)
		require.ErrorContains(t, err, "--helm-repository-import=v3:PATH")
	}
}

// The large registries send a client to a token service, with its login and a scope.
func TestLoginAtATokenService(t *testing.T) {
	f := newRegistryFixture(t)
	f.pushChart("1.0.0", "archive")
	const scope = "repository:charts/web:pull"
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right-password" || r.FormValue("scope") != scope {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"token": "granted"}`)
	}))
	defer tokens.Close()
	f.serve(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if r.Header.Get("Authorization") != "Bearer granted" {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm=%q,service="test",scope=%q`, tokens.URL, scope))
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		registry.ServeHTTP(w, r)
	})

	f.secret = map[string][]byte{"username": []byte("user"), "password": []byte("wrong-password")}
	_, err := f.pull("1.x")
	f.ErrorContains(err, "401")
	f.secret["password"] = []byte("right-password")
	archive, err := f.pull("1.x")
	f.NoError(err)
	f.Equal("archive", archive)
}
