package gitservers

import (
	"testing"
	"time"

	"github.com/fluxcd/pkg/git"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/test/rig"
)

// fixture is a real git server with one repository, and a Set that never polls.
type fixture struct {
	*require.Assertions
	t       *testing.T
	server  *rig.GitServer
	repo    *rig.Repo
	first   string
	set     *mirror.Set
	options mirror.Options
}

func newFixture(t *testing.T, adjust ...func(*mirror.Options)) *fixture {
	t.Parallel()
	f := &fixture{Assertions: require.New(t), t: t}
	var err error
	f.server, err = rig.NewGitServer(t.TempDir())
	f.NoError(err)
	f.server.Start()
	t.Cleanup(f.server.Stop)
	f.repo, err = f.server.NewRepo("repo")
	f.NoError(err)
	f.first = f.commit(rig.Files{"file": "first"})

	f.options = mirror.Options{Dir: t.TempDir(), Home: t.TempDir(), Root: t.TempDir(), PollInterval: time.Hour, Timeout: time.Minute}
	for _, change := range adjust {
		change(&f.options)
	}
	f.set, err = mirror.NewSet(f.options)
	f.NoError(err)
	t.Cleanup(f.set.Close)
	return f
}

func (f *fixture) commit(files rig.Files, args ...string) string {
	hash, err := f.repo.Commit(files, args...)
	f.NoError(err)
	return hash
}

func (f *fixture) git(args ...string) string {
	out, err := f.repo.Git(args...)
	f.NoError(err)
	return out
}

var master = mirror.Ref{Name: "master"}

func (f *fixture) follow(url string, secret map[string]string, ref mirror.Ref) *mirror.Follower {
	var data map[string][]byte
	if secret != nil {
		data = map[string][]byte{}
	}
	for key, value := range secret {
		data[key] = []byte(value)
	}
	remote, err := mirror.NewRemote(url, data)
	f.NoError(err)
	return f.set.Follow(remote, ref, func() {})
}

// fetch resolves a ref in a fetch that begins now.
func (f *fixture) fetch(follower *mirror.Follower) *git.Commit {
	f.t.Helper()
	commit, err := follower.Commit(f.t.Context(), time.Now())
	f.NoError(err)
	return commit
}

func (f *fixture) resolves(follower *mirror.Follower, want string) {
	f.t.Helper()
	f.Equal(want, f.fetch(follower).Hash.String())
}

func (f *fixture) fails(follower *mirror.Follower, cause string) {
	f.t.Helper()
	_, err := follower.Commit(f.t.Context(), time.Now())
	f.ErrorContains(err, cause)
}

func read(tree *mirror.Tree, name string) (string, error) {
	entry, err := tree.Stat(name)
	if err != nil {
		return "", err
	}
	content, err := tree.Read(entry, 1<<20)
	return string(content), err
}

// reads checks the content of the file named "file".
func (f *fixture) reads(follower *mirror.Follower, want string) {
	f.t.Helper()
	content, err := read(follower.Tree(f.fetch(follower)), "file")
	f.NoError(err)
	f.Equal(want, content)
}
