package chartbuild

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/helmoperator/helm-operator/pkg/mirror"
)

// Tree is the files of a commit or of a work tree. No path leads out of it.
type Tree interface {
	// Stat follows symbolic links, and fails with fs.ErrNotExist for what is absent.
	Stat(name string) (Entry, error)
	List(dir Entry) ([]Entry, error)
	Read(file Entry, limit int64) ([]byte, error)
}

// Entry is a file or folder in a Tree.
type Entry struct {
	Path                       string
	isDir, isLink, isSubmodule bool
	inGit                      mirror.Entry
}

// Commit returns the Tree of a commit.
func Commit(tree *mirror.Tree) Tree { return commitTree{tree} }

type commitTree struct{ *mirror.Tree }

func entryOf(e mirror.Entry) Entry { return Entry{e.Path, e.IsDir(), e.IsLink(), e.IsSubmodule(), e} }

func (t commitTree) Stat(name string) (Entry, error) {
	found, err := t.Tree.Stat(name)
	return entryOf(found), err
}

func (t commitTree) List(dir Entry) ([]Entry, error) {
	found, err := t.Tree.List(dir.inGit)
	entries := make([]Entry, len(found))
	for i, each := range found {
		entries[i] = entryOf(each)
	}
	return entries, err
}

func (t commitTree) Read(file Entry, limit int64) ([]byte, error) {
	return t.Tree.Read(file.inGit, limit)
}

// WorkTree returns the Tree of a folder on the disk.
func WorkTree(root *os.Root) Tree { return workTree{root} }

type workTree struct{ root *os.Root }

func (t workTree) Stat(name string) (Entry, error) {
	info, err := t.root.Stat(name)
	return Entry{Path: path.Clean(name), isDir: err == nil && info.IsDir()}, err
}

func (t workTree) List(dir Entry) (entries []Entry, err error) {
	found, err := fs.ReadDir(t.root.FS(), dir.Path)
	for _, each := range found {
		if each.Name() != ".git" {
			entries = append(entries, Entry{Path: path.Join(dir.Path, each.Name()), isDir: each.IsDir(), isLink: each.Type() == fs.ModeSymlink})
		}
	}
	return entries, err
}

func (t workTree) Read(file Entry, limit int64) ([]byte, error) {
	info, err := t.root.Stat(file.Path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", file.Path)
	case t.isGitsOwn(file.Path):
		return nil, fmt.Errorf("%s leads into .git", file.Path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", file.Path, info.Size(), limit)
	}
	return t.root.ReadFile(file.Path)
}

// isGitsOwn reports whether a path, or a link on it, leads into a .git folder. A CI job keeps its token there.
func (t workTree) isGitsOwn(name string) bool {
	resolved, err := filepath.EvalSymlinks(filepath.Join(t.root.Name(), name))
	return err != nil || strings.Contains(strings.ToLower(filepath.ToSlash(strings.TrimPrefix(resolved, t.root.Name()))), "/.git/")
}
