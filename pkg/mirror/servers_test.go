package mirror

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestRefsMeanWhatTheyDoInAClone(t *testing.T) {
	f := newFixture(t)
	f.git("tag", "--annotate", "--message=release", "v1")
	f.git("switch", "--create", "feature/side")
	f.git("update-ref", "refs/pull/7/head", f.commit(rig.Files{"side": ""}))
	f.git("switch", "master")
	f.git("tag", "both")
	f.commit(rig.Files{"file": "second"})
	f.git("branch", "both")
	f.git("merge", "--no-ff", "--message=merge", "feature/side")
	head := f.git("rev-parse", "HEAD")

	for _, ref := range []string{
		"heads/master", "tags/v1", "heads/feature/side", "heads/both", "tags/both", "pull/7/head", "@", f.git("describe"),
		"v1^{}", "v1^{commit}", "v1^0", "master^", "master~2", "master^2", "HEAD^2~1", "master^^", head + "~1", head[:8] + "^2",
	} {
		f.resolves(f.follow(f.repo.URL, nil, Ref{Name: ref}), f.git("rev-parse", ref+"^{commit}"))
	}
	for _, ref := range []string{"origin/master", "remotes/origin/master", "refs/remotes/origin/master", "origin/HEAD"} {
		f.resolves(f.follow(f.repo.URL, nil, Ref{Name: ref}), head)
	}
	for ref, cause := range map[string]string{"master~9": "no such ancestor", "master^3": "no such ancestor", "heads/v1": "not found", "origin/v1": "not found"} {
		f.fails(f.follow(f.repo.URL, nil, Ref{Name: ref}), cause)
	}

	f.git("tag", "--annotate", "--message=release", "v2")
	f.Nil(f.fetch(f.follow(f.repo.URL, nil, Ref{Name: "v2~1"})).ReferencingTag, "a tag's signature does not vouch for an ancestor")
	f.git("branch", "tags/v2", f.first)
	f.resolves(f.follow(f.repo.URL, nil, Ref{Name: "tags/v2"}), f.first)
}

func TestDumbServerIsNamed(t *testing.T) {
	f := newFixture(t)
	empty, err := f.server.NewRepo("empty")
	f.NoError(err)
	static := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(f.repo.GitDir))))
	defer static.Close()
	for _, repo := range []*rig.Repo{f.repo, empty} {
		_, err := repo.Git("update-server-info")
		f.NoError(err)
		f.fails(f.follow(static.URL+"/"+filepath.Base(repo.GitDir), nil, master), "only git's dumb HTTP protocol")
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	f := newFixture(t)
	var seconds atomic.Value
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if f.server.Listings.Load() > 2 {
			git.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", seconds.Load().(string))
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	seconds.Store("3600")
	paused := f.follow(f.repo.URL, rig.Files{"bearerToken": "paused"}, master)
	for range 5 {
		f.fails(paused, "503 Service Unavailable")
	}
	f.EqualValues(1, f.server.Listings.Load())

	seconds.Store("1")
	resumed := f.follow(f.repo.URL, nil, master)
	f.fails(resumed, "503 Service Unavailable")
	f.NoError(rig.Until(t.Context(), func() error {
		// This asks for no fetch, so only the mirror's own retry can end the wait.
		_, err := resumed.Commit(t.Context(), time.Time{})
		return err
	}))
	f.EqualValues(3, f.server.Listings.Load())
}
