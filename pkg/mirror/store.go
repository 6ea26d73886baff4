package mirror

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/git"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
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
	// freshSize is the size that the repository had after its first fetch.
	freshSize int64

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
func (s *store) addPack(pack io.Reader, tips []plumbing.Hash, afresh bool) (err error) {
	dir := s.dir
	if afresh {
		dir, err = cachedir.NewFolder(s.parent)
		if err != nil {
			return err
		}
	}
	if err := errors.Join(openStorage(dir).Init(), importPack(dir, pack)); err != nil {
		if afresh {
			_ = os.RemoveAll(dir) // The failed import is the error to report.
		} else if errors.Is(err, errIndexing) {
			s.markDamaged()
		}
		return err
	}
	if afresh {
		s.tips, s.freshSize = nil, totalSize(packsIn(dir))
	}
	s.tips = append(tips, s.tips...)
	s.tips = s.tips[:min(len(s.tips), rememberedTips)]
	merged, err := mergeSmallPacks(dir)

	s.mu.Lock()
	defer s.mu.Unlock()
	if afresh {
		merged = append(merged, s.dir)
	}
	// A failed merge has lost nothing, and the next fetch starts afresh.
	s.dir, s.objects, s.damaged = dir, openStorage(dir), err != nil || (s.damaged && !afresh)
	for _, obsolete := range merged {
		err = errors.Join(err, os.RemoveAll(obsolete))
	}
	return err
}

// markDamaged has the next fetch start from scratch. It returns false if that was already so.
func (s *store) markDamaged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew := !s.damaged
	s.damaged = true
	return isNew
}

// unusable reports whether the next fetch has to start from nothing.
func (s *store) unusable() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.damaged || s.dir == "" || len(packsIn(s.dir)) == 0
}

// discard removes the repository. The next fetch starts from nothing.
func (s *store) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// What cannot be removed now goes when the next Set starts.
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

// commit reads the commit at hash, or behind the tag at hash, with what is
// needed to check the signature of either.
func (s *store) commit(hash plumbing.Hash) (*git.Commit, error) {
	commit := &git.Commit{}
	return commit, s.read(func(objects *filesystem.Storage) error {
		for {
			found, err := object.GetObject(objects, hash)
			switch found := found.(type) {
			case *object.Tag:
				hash = found.Target
				if commit.ReferencingTag == nil {
					commit.ReferencingTag = &git.Tag{Hash: git.Hash(found.Hash.String()), Name: found.Name, Signature: found.PGPSignature}
					commit.ReferencingTag.Encoded, err = signedPart(found)
				}
				if err == nil {
					continue
				}
			case *object.Commit:
				commit.Hash, commit.Signature = git.Hash(found.Hash.String()), found.PGPSignature
				commit.Encoded, err = signedPart(found)
				return err
			}
			return cmp.Or(err, errNoCommit)
		}
	})
}

func signedPart(signed interface {
	EncodeWithoutSignature(plumbing.EncodedObject) error
}) ([]byte, error) {
	encoded := &plumbing.MemoryObject{}
	if err := signed.EncodeWithoutSignature(encoded); err != nil {
		return nil, err
	}
	reader, err := encoded.Reader()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
