package chartbuild

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/test/rig"
)

// gitFixture is a real repository, whose chart is in charts/web.
type gitFixture struct {
	*require.Assertions
	t        *testing.T
	repo     *rig.Repo
	follower *mirror.Follower
}

func newGitFixture(t *testing.T) *gitFixture {
	t.Parallel()
	f := &gitFixture{Assertions: require.New(t), t: t}
	server, err := rig.NewGitServer(t.TempDir())
	f.NoError(err)
	server.Start()
	t.Cleanup(server.Stop)
	f.repo, err = server.NewRepo("repo")
	f.NoError(err)
	mirrors, err := mirror.NewSet(mirror.Options{Dir: t.TempDir(), PollInterval: time.Hour, Timeout: time.Minute})
	f.NoError(err)
	t.Cleanup(mirrors.Close)
	remote, err := mirror.NewRemote(f.repo.URL, nil)
	f.NoError(err)
	f.follower = mirrors.Follow(remote, mirror.Ref{Name: "master"}, func() {})
	return f
}

// build commits files, named from charts/, and assembles the chart. Downloads fail.
func (f *gitFixture) build(files rig.Files) (*Chart, error) {
	_, err := f.repo.Commit(files.Under("charts"))
	f.NoError(err)
	commit, err := f.follower.Commit(f.t.Context(), time.Now())
	f.NoError(err)
	return FromTree(Commit(f.follower.Tree(commit)), "charts/web", gone)
}

func (f *gitFixture) refuses(files rig.Files, cause string) {
	f.t.Helper()
	_, err := f.build(files)
	f.ErrorContains(err, cause)
}

func webNeeding(dependency string) rig.Files {
	return described("web", "1.0.0", dependency).Under("web")
}

func TestLocalDependencyThatCannotBeHad(t *testing.T) {
	f := newGitFixture(t)
	for dependency, cause := range map[string]string{
		"{name: db, version: 2.0.0, repository: 'file://../db'}":       `has version 1.0.0, which does not fit "2.0.0"`,
		"{name: db, version: 1.0.0, repository: 'file://../../../db'}": "leads out of the repository",
		"{name: db, version: 1.0.0, repository: 'file:///etc'}":        "is outside the repository",
		"{name: web, version: 1.0.0, repository: 'file://.'}":          "depend on each other",
	} {
		f.refuses(webNeeding(dependency).With(described("db", "1.0.0").Under("db")), cause)
	}
}

func TestDependencyOfALocalDependency(t *testing.T) {
	f := newGitFixture(t)
	assembled, err := f.build(webNeeding("{name: outer, version: 1.0.0, repository: 'file://../outer'}").
		With(described("outer", "1.0.0", "{name: inner, version: 1.0.0, repository: 'file://../inner'}").Under("outer")).
		With(described("inner", "1.0.0").With(rig.Files{"templates/config.yaml": ""}).Under("inner")))
	f.NoError(err)
	loaded, err := assembled.Load()
	f.NoError(err)
	inner := loaded.Dependencies()[0].Dependencies()[0]
	f.Equal("inner", inner.Name())
	f.Len(inner.Templates, 1)
}

func TestCommittedSubchartFolder(t *testing.T) {
	f := newGitFixture(t)
	assembled, err := f.build(webNeeding(needs("1.x")).With(described("db", "1.0.0").With(rig.Files{"values.yaml": "setting: patched"}).Under("web/charts/db")))
	f.NoError(err, "a folder may have been edited, so nothing is downloaded in its place")
	loaded, err := assembled.Load()
	f.NoError(err)
	f.Equal("patched", loaded.Dependencies()[0].Values["setting"])

	f.refuses(webNeeding("{name: db, version: 2.0.0}"), "depends on db 2.0.0")
	f.refuses(described("db", "2.0.0", "{name: ignored, version: 1.0.0}").Under("web/charts/db"), "charts/db/: chart db depends on ignored")
}

func TestChartWithFilesThatGitDoesNotHold(t *testing.T) {
	f := newGitFixture(t)
	f.refuses(described("web", "1.0.0").With(rig.Files{"files/big.bin": string(lfsPointer) + "v1\n"}).Under("web"), "charts/web/files/big.bin is a Git LFS pointer")

	head, err := f.repo.Git("rev-parse", "HEAD")
	f.NoError(err)
	f.NoError(os.MkdirAll(filepath.Join(f.repo.Dir, "charts/web/charts/module"), 0o755))
	_, err = f.repo.Git("update-index", "--add", "--cacheinfo", "160000,"+head+",charts/web/charts/module")
	f.NoError(err)
	f.refuses(rig.Files{"web/.helmignore": "files/\r\n"}, "charts/web/charts/module is a git submodule")
	_, err = f.build(rig.Files{"web/.helmignore": "files/\nmodule/\n"})
	f.NoError(err)

	link := filepath.Join(f.repo.Dir, "charts/web/link")
	for destination, cause := range map[string]string{"/etc": "leads out of the repository", ".": "check for a symbolic link to a parent folder"} {
		f.NoError(os.Symlink(destination, link))
		f.refuses(nil, cause)
		f.NoError(os.Remove(link))
	}
}
