package mirror

import (
	"bytes"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"k8s.io/client-go/util/keyutil"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestRefs(t *testing.T) {
	f := newFixture(t)
	f.git("tag", "v1.2.0")
	second := f.commit(nil)
	f.git("tag", "--annotate", "--message=release", "1.10.0")
	f.git("update-ref", "refs/pull/7/head", second)
	third := f.commit(nil)
	f.git("tag", "v2.0.0-rc.1")
	f.git("tag", "20300101")
	f.git("tag", "tree", "HEAD^{tree}")
	f.git("branch", "--move", "main")
	tagObject, err := f.repo.Git("rev-parse", "1.10.0")
	f.NoError(err)

	for ref, want := range map[Ref]string{
		{Name: "main"}: third, {Name: "HEAD"}: third, {Name: "master", OrHead: true}: third,
		{Name: "v1.2.0"}: f.first, {Name: "refs/tags/1.10.0"}: second, {Name: "refs/pull/7/head"}: second,
		{Name: second}: second, {Name: strings.TrimSpace(tagObject)}: second, {Name: strings.ToUpper(f.first[:9])}: f.first,
		{Semver: ">=1.2 <2"}: second, {Semver: "~1.2"}: f.first, {Semver: "*"}: second, {Semver: ">=2.0.0-0"}: third,
	} {
		f.resolves(f.follow(f.repo.URL, nil, ref), want)
	}
	for ref, cause := range map[Ref]string{
		master:                          `ref "master" not found in ` + f.repo.URL + " (branches: main; tags: 1.10.0, 20300101, tree, v1.2.0, v2.0.0-rc.1)",
		{Name: strings.Repeat("a", 40)}: "no branch or tag has that name or such a commit",
		{Name: "tree"}:                  "does not point at a commit",
		{Semver: "^3"}:                  `no version matches "^3" (newest: v2.0.0-rc.1, 1.10.0, v1.2.0)`,
		{Semver: "latest"}:              "neither a version nor a range",
	} {
		f.fails(f.follow(f.repo.URL, nil, ref), cause)
	}
	f.Equal(1, f.set.Len())

	empty, err := f.server.NewRepo("empty")
	f.NoError(err)
	f.fails(f.follow(empty.URL, nil, master), "it has no branches or tags")
}

func FuzzLocate(f *testing.F) {
	advertised := packp.NewAdvRefs()
	for i, name := range []string{"refs/heads/main", "refs/heads/both", "refs/tags/both", "refs/tags/v1.0.0", "refs/heads/abcdef1"} {
		advertised.References[name] = plumbing.Hash{byte(i + 1)}
		f.Add(filepath.Base(name), "")
	}
	f.Add("", "^1")
	f.Add("ABCDEF12", "")
	f.Add("refs/../x", "")
	f.Fuzz(func(t *testing.T, name, versions string) {
		found, err := locate(Ref{Name: name, Semver: versions}, advertised, "remote")
		if err == nil && found.commit == "" {
			require.False(t, found.hash.IsZero())
			require.Equal(t, advertised.References[found.name], found.hash)
		} else if err == nil {
			require.Regexp(t, `^[0-9a-f]{7,40}$`, found.commit)
		}
	})
}

func TestIdlePollIsOneRequestForAllFollowers(t *testing.T) {
	f := newFixture(t)
	f.git("branch", "unused")
	var followers []*Follower
	for range 20 {
		followers = append(followers, f.follow(f.repo.URL, nil, master))
	}
	poll := func() {
		asked := time.Now()
		var reading sync.WaitGroup
		for _, follower := range followers {
			reading.Go(func() {
				commit, err := follower.Commit(t.Context(), asked)
				if err == nil {
					_, err = read(follower.Tree(commit), "file")
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		reading.Wait()
	}
	poll()
	f.git("switch", "unused")
	f.commit(rig.Files{"file": "elsewhere"})
	poll()
	f.EqualValues([]int64{2, 1}, []int64{f.server.Listings.Load(), f.server.Packs.Load()})
}

func TestServerThatInsistsOnMultiACK(t *testing.T) {
	f := newFixture(t)
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "multi_ack is required", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		git.ServeHTTP(w, r)
	})
	follower := f.follow(f.repo.URL, nil, master)
	for i := range 4 {
		f.commit(rig.Files{"file": fmt.Sprint(i)})
		f.reads(follower, fmt.Sprint(i))
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestSilentServerTimesOut(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Timeout = time.Second })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.NoError(err)
	defer listener.Close()
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	f.NoError(err)
	for _, scheme := range []string{"http", "https", "ssh"} {
		secret := map[string]string{"identity": string(key), "known_hosts": "#"}
		f.fails(f.follow(scheme+"://"+listener.Addr().String()+"/repo", secret, master), "the server sent nothing for 1s")
	}
}

func TestResetConnectionIsTheSameErrorEachTime(t *testing.T) {
	f := newFixture(t)
	f.server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if conn, _, err := w.(http.Hijacker).Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			conn.Close()
		}
	})
	f.fails(f.follow(f.repo.URL, nil, master), "read tcp "+f.server.Listener.Addr().String()+": read: connection reset")
}

func TestDeadServerDelaysNoOther(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Timeout = time.Hour })
	stalled := make(chan struct{}, 50)
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if !strings.HasPrefix(r.URL.Path, "/dead") {
			git.ServeHTTP(w, r)
			return
		}
		stalled <- struct{}{}
		rig.Stall(w, r, git)
	})
	for i := range cap(stalled) {
		f.follow(fmt.Sprint(f.server.URL, "/dead", i), nil, master).mirror.refreshSoon()
		<-stalled
	}
	f.resolves(f.follow(f.repo.URL, nil, master), f.first)
}

func TestBrokenTransferLeavesNothing(t *testing.T) {
	f := newFixture(t)
	follower := f.follow(f.repo.URL, nil, master)
	f.fetch(follower)
	want := f.commit(rig.Files{"large": noise(256 << 10)})
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		answer := httptest.NewRecorder()
		git.ServeHTTP(answer, r)
		_, _ = w.Write(answer.Body.Next(100 << 10))
	})
	f.fails(follower, "receiving the repository")
	f.server.Intercept(nil)
	f.resolves(follower, want)
	leftovers, _ := filepath.Glob(filepath.Join(f.set.options.Dir, "*", "objects", "pack", "tmp*"))
	f.Empty(leftovers)
}

func diskUse(dir string) (files int, size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			files, size = files+1, size+info.Size()
		}
		return nil
	})
	return files, size
}

var fetches = flag.Int("fetches", 100, "how many fetches TestMirrorStaysCompact makes")

func TestMirrorStaysCompact(t *testing.T) {
	f := newFixture(t)
	follower := f.follow(f.repo.URL, nil, master)
	var mostFiles int
	for i := range *fetches {
		f.commit(rig.Files{"file": fmt.Sprint(i)})
		f.reads(follower, fmt.Sprint(i))
		files, _ := diskUse(f.set.options.Dir)
		mostFiles = max(mostFiles, files)
	}
	_, size := diskUse(f.set.options.Dir)
	t.Logf("%d fetches: at most %d files, %d KiB at the end", *fetches, mostFiles, size>>10)
	f.LessOrEqual(mostFiles, 2*maxPacks)
	f.Less(size, int64(*fetches)<<10)
	f.reads(f.follow(f.repo.URL, nil, Ref{Name: f.first}), "first")
}

func TestForcePushedDataIsDropped(t *testing.T) {
	f := newFixture(t)
	f.git("config", "core.compression", "0")
	follower := f.follow(f.repo.URL, nil, master)
	for range 7 {
		f.resolves(follower, f.commit(rig.Files{"large": noise(3 << 20)}, "--amend"))
	}
	_, size := diskUse(f.set.options.Dir)
	f.Less(size, int64(3*(3<<20)+growthSlack))
}

func TestMirrorRepairsItself(t *testing.T) {
	for name, damage := range map[string]func(pack string) error{
		"pack cut short":  func(pack string) error { return os.Truncate(pack+".pack", 20) },
		"index cut short": func(pack string) error { return os.Truncate(pack+".idx", 20) },
		"pack gone":       func(pack string) error { return os.Remove(pack + ".pack") },
		"mirror gone":     func(pack string) error { return os.RemoveAll(filepath.Join(pack, "..", "..", "..")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			follower := f.follow(f.repo.URL, nil, master)
			f.fetch(follower)
			for pack := range packsIn(follower.mirror.store.dir) {
				f.NoError(errors.Join(os.Chmod(pack+".pack", 0o600), os.Chmod(pack+".idx", 0o600), damage(pack)))
			}
			want := f.commit(rig.Files{"other": "new"})
			f.NoError(rig.Until(t.Context(), func() error {
				commit, err := follower.Commit(t.Context(), time.Now())
				if err != nil {
					return err
				}
				f.Equal(want, commit.Hash.String())
				got, err := read(follower.Tree(commit), "file")
				f.NotErrorIs(err, fs.ErrNotExist, "damage is not absence")
				f.True(err != nil || got == "first")
				return err
			}))
		})
	}
}

func TestSizeLimits(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.MaxSize = 2 << 20 })
	follower := f.follow(f.repo.URL, nil, master)
	f.commit(rig.Files{"large": noise(3 << 20)})
	f.fails(follower, "larger than the limit of 2 MiB")

	f.git("reset", "--hard", f.first)
	f.NoError(errors.Join(rig.Files{"zeros": ""}.Write(f.repo.Dir), os.Truncate(filepath.Join(f.repo.Dir, "zeros"), maxObjectSize+1<<20)))
	f.commit(nil)
	f.fails(follower, "a file of 129 MiB, and the limit is 128 MiB")
	follower.Close()
	<-follower.mirror.done
	files, _ := diskUse(f.set.options.Dir)
	f.Zero(files)
}

func TestPathsAndLinksStayInTheTree(t *testing.T) {
	f := newFixture(t)
	f.NoError(rig.Files{"a/b/deep": "deep"}.Write(f.repo.Dir))
	for link, destination := range map[string]string{
		"a/up": "../file", "short": "a/b", "absolute": "/etc/hostname", "a/out": "../../outside", "loop": "loop", "dangling": "nothing",
	} {
		f.NoError(os.Symlink(destination, filepath.Join(f.repo.Dir, link)))
	}
	f.commit(nil)
	follower := f.follow(f.repo.URL, nil, master)
	tree := follower.Tree(f.fetch(follower))
	for name, want := range map[string]string{"a/up": "first", "short/deep": "deep", "short/../up": "first", "/a//b/./deep": "deep"} {
		got, err := read(tree, name)
		f.NoError(err)
		f.Equal(want, got)
	}
	for name, cause := range map[string]string{
		"absolute": "leads out of the repository", "a/out": "leads out of the repository", "../x": "leads out of the repository",
		"loop": "form a loop", "dangling": "does not exist", "file/x": "does not exist", "a": "is a folder",
	} {
		_, err := read(tree, name)
		f.ErrorContains(err, cause, name)
	}
}
