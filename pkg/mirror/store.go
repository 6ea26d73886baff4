package mirror

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/git"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	// objectCacheSize is per mirror, and there may be hundreds.
	objectCacheSize = 512 * cache.KiByte
	// rememberedTips is how many earlier tips a fetch names to the server, so
	// that it can leave out their history.
	rememberedTips = 64
)

var errNoCommit = errors.New("not a commit")

// store is the bare repository of one mirror. Only the mirror's goroutine
// changes it; others read it through read.
type store struct {
	parent string
	tips   []plumbing.Hash

	// mu also serialises reads: a go-git handle is not safe even for those.
	mu      sync.Mutex
	dir     string
	objects *filesystem.Storage
	damaged bool
}

func openStorage(dir string) *filesystem.Storage {
	return filesystem.NewStorage(osfs.New(dir, osfs.WithBoundOS()), cache.NewObjectLRU(objectCacheSize))
}

// read runs fn with the repository to itself.
func (s *store) read(fn func(*filesystem.Storage) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects == nil {
		return plumbing.ErrObjectNotFound
	}
	return fn(s.objects)
}

func (s *store) has(hash plumbing.Hash) bool {
	return s.read(func(objects *filesystem.Storage) error { return objects.HasEncodedObject(hash) }) == nil
}

func (s *store) recentTips() []plumbing.Hash { return slices.Clone(s.tips) }

// addPack stores a pack that brings the given tips. It writes through a handle
// of its own, so that readers need not wait for the network.
func (s *store) addPack(pack io.Reader, tips []plumbing.Hash) error {
	if s.dir == "" {
		if err := s.create(); err != nil {
			return err
		}
	}
	if err := packfile.UpdateObjectStorage(openStorage(s.dir), pack); err != nil {
		return errors.Join(err, s.removePartialPacks())
	}
	s.tips = append(tips, s.tips...)
	s.tips = s.tips[:min(len(s.tips), rememberedTips)]

	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects = openStorage(s.dir)
	return nil
}

func (s *store) create() error {
	dir, err := os.MkdirTemp(s.parent, "")
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir = dir
	return openStorage(dir).Init()
}

// removePartialPacks deletes the temporary file that go-git leaves behind when
// a transfer breaks off.
func (s *store) removePartialPacks() error {
	partial, err := filepath.Glob(filepath.Join(s.dir, "objects", "pack", "tmp_*"))
	for _, file := range partial {
		err = errors.Join(err, os.Remove(file))
	}
	return err
}

// markDamaged reports whether the damage is news.
func (s *store) markDamaged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	news := !s.damaged
	s.damaged = true
	return news
}

func (s *store) discardIfDamaged() {
	s.mu.Lock()
	damaged := s.damaged
	s.mu.Unlock()
	if _, err := os.Stat(s.dir); damaged || err != nil {
		s.discard()
	}
}

// discard removes the repository. The next fetch starts from nothing.
func (s *store) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// What cannot be removed now goes when the next Set empties the folder.
	_ = os.RemoveAll(s.dir)
	s.dir, s.objects, s.tips, s.damaged = "", nil, nil, false
}

// commitsWithPrefix returns the commits whose hash starts with the hex digits.
func (s *store) commitsWithPrefix(digits string) (commits []plumbing.Hash) {
	wholeBytes, _ := hex.DecodeString(digits[:len(digits)&^1])
	_ = s.read(func(objects *filesystem.Storage) error {
		hashes, err := objects.HashesWithPrefix(wholeBytes)
		for _, hash := range hashes {
			if !strings.HasPrefix(hash.String(), digits) || slices.Contains(commits, hash) {
				continue
			}
			if _, err := objects.EncodedObject(plumbing.CommitObject, hash); err == nil {
				commits = append(commits, hash)
			}
		}
		return err
	})
	return commits
}

// commit reads the commit at hash, or behind the tag at hash.
func (s *store) commit(hash plumbing.Hash) (commit *git.Commit, err error) {
	err = s.read(func(objects *filesystem.Storage) error {
		for {
			found, err := object.GetObject(objects, hash)
			switch found := found.(type) {
			case *object.Tag:
				hash = found.Target
				continue
			case *object.Commit:
				commit = &git.Commit{Hash: git.Hash(found.Hash.String())}
				return nil
			}
			return cmp.Or(err, errNoCommit)
		}
	})
	return commit, err
}
