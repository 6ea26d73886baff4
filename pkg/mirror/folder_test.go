package mirror

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestNewSetDeletesOnlyMirrors(t *testing.T) {
	f := newFixture(t)
	running := f.follow(f.repo.URL, nil, master)
	f.fetch(running)
	dir, mirror := t.TempDir(), running.mirror.store.dir
	// A killed process leaves its mirrors, and earlier versions named them by a number.
	for _, name := range []string{filepath.Base(mirror), "1234567890", "111", "not-a-number"} {
		f.NoError(os.CopyFS(filepath.Join(dir, name), os.DirFS(mirror)))
	}
	f.git("clone", "--quiet", "--mirror", ".", filepath.Join(dir, "222"))
	f.NoError(os.Mkdir(filepath.Join(dir, "333"), 0o700))
	f.NoError(os.Symlink(mirror, filepath.Join(dir, "444")))
	f.NoError(rig.Files{
		"1234567890/objects/pack/tmp_spool_1": "", "111/notes": "", "2024/notes": "", "555": "", "helm-operator-backup/notes": "", "known_hosts2": "",
	}.Write(dir))

	set, err := NewSet(Options{Dir: dir})
	f.NoError(err)
	set.Close()
	entries, err := os.ReadDir(dir)
	f.NoError(err)
	var left []string
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	f.Equal("111 2024 222 333 444 555 helm-operator-backup known_hosts2 not-a-number", strings.Join(left, " "))
}

func TestFolderIsRemovedWhileInUse(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	f := newFixture(t, func(o *Options) { o.Dir = filepath.Join(cache, "mirrors") })
	follower := f.follow(f.repo.URL, nil, master)
	f.fetch(follower)
	f.NoError(os.RemoveAll(cache))
	f.commit(rig.Files{"file": "second"})
	f.reads(follower, "second")

	f.NoError(os.RemoveAll(follower.mirror.store.dir))
	f.reads(follower, "second")
}
