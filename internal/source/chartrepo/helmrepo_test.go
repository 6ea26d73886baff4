package chartrepo

import (
	testclock "k8s.io/utils/clock/testing"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/provenance"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/test/rig"
)

// repoFixture is a folder that is served as a Helm repository, and a Client for it.
type repoFixture struct {
	*require.Assertions
	t          *testing.T
	dir        string
	client     *Client
	clock      *testclock.FakeClock
	repository Repository
}

// newRepoFixture publishes versions of the chart "web", and indexes them as Helm does.
func newRepoFixture(t *testing.T, versions ...string) *repoFixture {
	t.Parallel()
	f := &repoFixture{Assertions: require.New(t), t: t, dir: t.TempDir(), clock: testclock.NewFakeClock(time.Unix(1e9, 0))}
	for _, version := range versions {
		f.NoError(os.WriteFile(f.file(version), packageOf(t, "web", version), 0o600))
	}
	listing, err := repo.IndexDirectory(f.dir, "")
	f.NoError(err)
	f.NoError(listing.WriteFile(filepath.Join(f.dir, "index.yaml"), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(f.dir)))
	t.Cleanup(server.Close)
	f.client, err = NewClient(Options{
		Network: transport.Network{Timeout: time.Minute}, Logger: log.NewNopLogger(), CacheDir: t.TempDir(), Clock: f.clock, MaxAge: time.Hour,
	})
	f.NoError(err)
	f.repository, err = f.client.Repository(server.URL+"/", "web", nil)
	f.NoError(err)
	return f
}

func (f *repoFixture) file(version string) string { return filepath.Join(f.dir, "web-"+version+".tgz") }

func (f *repoFixture) resolve(version string) *Package {
	f.t.Helper()
	found, err := f.client.Resolve(f.t.Context(), f.repository, "web", version, time.Time{})
	f.NoError(err, version)
	return found
}

func TestVersionIsPickedFromTheIndex(t *testing.T) {
	f := newRepoFixture(t, "1.0.0", "1.10.0", "v1.2.0", "2.0.0-rc.1")
	for wanted, want := range map[string]string{"1.2.0": "v1.2.0", "^1": "1.10.0", "v1.0.0": "1.0.0", "": "1.10.0", ">=2.0.0-0": "2.0.0-rc.1"} {
		found := f.resolve(wanted)
		f.Equal(want, found.Version, wanted)
		archive, err := f.client.Archive(t.Context(), found)
		f.NoError(err)
		published, err := os.ReadFile(f.file(want))
		f.NoError(err)
		f.Equal(published, archive, wanted)
	}
	_, err := f.client.Resolve(t.Context(), f.repository, "wbe", "", time.Time{})
	f.EqualError(err, "chart wbe in "+f.repository.String()+": the index has no chart of that name")
	_, err = f.client.Resolve(t.Context(), f.repository, "web", "3.0.0", time.Time{})
	f.ErrorContains(err, `no version matches "3.0.0" (newest: 2.0.0-rc.1, 1.10.0, v1.2.0, 1.0.0)`)
}

func TestIndexIsReadAgainWhenItIsOldOrLacksTheVersion(t *testing.T) {
	f := newRepoFixture(t, "1.0.0")
	published := 0
	publish := func(version string) {
		f.NoError(rig.Files{"index.yaml": "entries: {web: [{version: " + version + ", urls: [web.tgz]}]}"}.Write(f.dir))
		// The server compares times of modification in whole seconds.
		published++
		f.NoError(os.Chtimes(filepath.Join(f.dir, "index.yaml"), time.Time{}, time.Unix(1e9+int64(published), 0)))
	}
	publish("1.0.0")
	f.Equal("1.0.0", f.resolve("").Version)
	publish("2.0.0")
	f.clock.Step(time.Hour)
	f.Equal("1.0.0", f.resolve("").Version)
	f.clock.Step(time.Second)
	f.Equal("2.0.0", f.resolve("").Version)

	publish("3.0.0")
	_, err := f.client.Resolve(t.Context(), f.repository, "web", "3.0.0", time.Time{})
	f.ErrorContains(err, "no version matches")
	f.clock.Step(2 * missAge)
	f.Equal("3.0.0", f.resolve("3.0.0").Version)
}

func TestOversizedArchiveIsRefused(t *testing.T) {
	f := newRepoFixture(t, "1.0.0")
	f.NoError(os.Truncate(f.file("1.0.0"), 33<<20))
	_, err := f.client.Archive(t.Context(), f.resolve("1.0.0"))
	f.ErrorContains(err, "larger than the limit of 32 MiB")
}

func TestProvenance(t *testing.T) {
	f := newRepoFixture(t, "1.0.0", "2.0.0", "3.0.0")
	trusted, err := rig.NewPGPKey()
	f.NoError(err)
	stranger, err := rig.NewPGPKey()
	f.NoError(err)
	for version, key := range map[string]rig.PGPKey{"1.0.0": trusted, "3.0.0": stranger} {
		signed, err := (&provenance.Signatory{Entity: key.Entity}).ClearSign(f.file(version))
		f.NoError(err)
		f.NoError(os.WriteFile(f.file(version)+".prov", []byte(signed), 0o600))
	}
	verify := func(version, archiveOf string) error {
		archive, err := os.ReadFile(f.file(archiveOf))
		f.NoError(err)
		return f.client.Verify(t.Context(), f.resolve(version), archive, []string{trusted.Public})
	}
	f.NoError(verify("1.0.0", "1.0.0"))
	f.ErrorContains(verify("1.0.0", "2.0.0"), "does not vouch for")
	f.ErrorContains(verify("2.0.0", "2.0.0"), "its .prov file: the server answered 404")
	f.ErrorContains(verify("3.0.0", "3.0.0"), "not signed by a key")
}
