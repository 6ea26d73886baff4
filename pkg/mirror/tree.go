package mirror

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	// maxLinks is how many symbolic links one path may pass through.
	maxLinks      = 32
	maxLinkLength = 4096
	// lookupsKept is how many folders and commits a mirror keeps decoded.
	lookupsKept = 24
)

// Tree reads the files of one commit. Paths and symbolic links resolve inside
// the commit and nowhere else. A Tree is for one goroutine.
type Tree struct {
	mirror    *mirror
	commit    string
	footprint Footprint
}

// Footprint records what each path that was looked up led to.
type Footprint map[string]plumbing.Hash

// Entry is a file or folder in a Tree.
type Entry struct {
	// Path leads to the entry from the root, without symbolic links.
	Path string
	mode filemode.FileMode
	hash plumbing.Hash
}

// IsDir reports whether the entry is a folder.
func (e Entry) IsDir() bool { return e.mode == filemode.Dir }

// IsLink reports whether the entry is a symbolic link. Stat follows it.
func (e Entry) IsLink() bool { return e.mode == filemode.Symlink }

// IsSubmodule reports whether the entry stands for another repository.
func (e Entry) IsSubmodule() bool { return e.mode == filemode.Submodule }

// Footprint returns the lookups that were made so far.
func (t *Tree) Footprint() Footprint { return t.footprint }

// Matches reports whether every lookup of another commit gives the same here,
// in which case whatever was read from that one would be read from this one.
// It compares content, so it holds across force-pushes and unrelated histories.
func (t *Tree) Matches(footprint Footprint) bool {
	for name, hash := range footprint {
		entry, err := t.Stat(name)
		if entry.hash != hash || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
			return false
		}
	}
	return true
}

// Stat finds a path, following symbolic links. It fails with fs.ErrNotExist if
// there is no such entry.
func (t *Tree) Stat(name string) (Entry, error) {
	root, err := t.root()
	if err != nil {
		return Entry{}, err
	}
	entry, err := t.descend(name, root)
	t.footprint[name] = entry.hash
	return entry, err
}

func (t *Tree) descend(name string, root Entry) (Entry, error) {
	trail, rest := []Entry{root}, strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		step, here := rest[0], trail[len(trail)-1]
		rest = rest[1:]
		switch {
		case step == "" || step == ".":
			continue
		case step == ".." && len(trail) == 1:
			return Entry{}, fmt.Errorf("%s leads out of the repository", name)
		case step == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		next, err := t.child(here, step)
		if err != nil {
			return Entry{}, fmt.Errorf("%s: %w", name, err)
		}
		if !next.IsLink() {
			trail = append(trail, next)
			continue
		}
		links++
		if links > maxLinks {
			return Entry{}, fmt.Errorf("%s: symbolic links form a loop", name)
		}
		destination, err := t.Read(next, maxLinkLength)
		if err != nil {
			return Entry{}, err
		}
		if path.IsAbs(string(destination)) {
			return Entry{}, fmt.Errorf("%s leads out of the repository", name)
		}
		rest = append(strings.Split(string(destination), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func (t *Tree) root() (root Entry, err error) {
	if known, ok := t.mirror.lookups.Get(t.commit); ok {
		return known.(Entry), nil
	}
	err = t.read(func(objects *filesystem.Storage) error {
		commit, err := object.GetCommit(objects, plumbing.NewHash(t.commit))
		if err == nil {
			root = Entry{Path: ".", mode: filemode.Dir, hash: commit.TreeHash}
			t.mirror.lookups.Add(t.commit, root)
		}
		return err
	})
	return root, err
}

func (t *Tree) child(dir Entry, name string) (Entry, error) {
	if !dir.IsDir() && !dir.IsSubmodule() {
		return Entry{}, fs.ErrNotExist
	}
	byName, err := t.index(dir)
	if err != nil {
		return Entry{}, err
	}
	entry, found := byName[name]
	if !found {
		return Entry{}, fs.ErrNotExist
	}
	entry.Path = path.Join(dir.Path, name)
	return entry, nil
}

// index returns a folder's entries by name, and caches them. At each commit every chart
// in a folder is looked up in it, so decoding it each time would take quadratic time.
func (t *Tree) index(dir Entry) (map[string]Entry, error) {
	if known, ok := t.mirror.lookups.Get(dir.hash); ok {
		return known.(map[string]Entry), nil
	}
	entries, err := t.List(dir)
	byName := make(map[string]Entry, len(entries))
	for _, entry := range slices.Backward(entries) {
		byName[path.Base(entry.Path)] = entry
	}
	if err == nil {
		t.mirror.lookups.Add(dir.hash, byName)
	}
	return byName, err
}

// List returns the entries of a folder.
func (t *Tree) List(dir Entry) ([]Entry, error) {
	if dir.IsSubmodule() {
		return nil, submoduleError(dir)
	}
	var tree *object.Tree
	if err := t.read(func(objects *filesystem.Storage) (err error) {
		tree, err = object.GetTree(objects, dir.hash)
		return err
	}); err != nil {
		return nil, err
	}
	entries := make([]Entry, len(tree.Entries))
	for i, entry := range tree.Entries {
		if entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/") {
			return nil, fmt.Errorf("%s holds an entry with the invalid name %q", dir.Path, entry.Name)
		}
		entries[i] = Entry{Path: path.Join(dir.Path, entry.Name), mode: entry.Mode, hash: entry.Hash}
	}
	return entries, nil
}

// Read returns the content of a file of at most limit bytes.
func (t *Tree) Read(file Entry, limit int64) (content []byte, err error) {
	if file.IsSubmodule() {
		return nil, submoduleError(file)
	}
	if file.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not a file", file.Path)
	}
	var size int64
	err = t.read(func(objects *filesystem.Storage) (err error) {
		size, err = objects.EncodedObjectSize(file.hash)
		if err == nil && size <= limit {
			content, err = readBlob(objects, file.hash)
		}
		return err
	})
	if size > limit {
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", file.Path, size, limit)
	}
	return content, err
}

func readBlob(objects *filesystem.Storage, hash plumbing.Hash) ([]byte, error) {
	blob, err := objects.EncodedObject(plumbing.BlobObject, hash)
	if err != nil {
		return nil, err
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content := make([]byte, blob.Size())
	_, err = io.ReadFull(reader, content)
	return content, err
}

// read treats any failure as damage to the mirror, because a fetch brings every object
// that its commits refer to.
func (t *Tree) read(fn func(*filesystem.Storage) error) error {
	if err := t.mirror.store.readAny(fn); err != nil {
		return t.mirror.damaged(err)
	}
	return nil
}

func submoduleError(entry Entry) error {
	return fmt.Errorf("%s is a git submodule, and submodules are not fetched: commit its files, or point the chart at its repository", entry.Path)
}
