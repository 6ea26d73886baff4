package mirror

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
)

const (
	// objectCacheSize is per mirror, and there may be hundreds.
	objectCacheSize = 512 * cache.KiByte
	// rememberedTips is how many earlier tips a fetch names to the server, so
	// that it can leave out what came with them.
	rememberedTips = 64
)

// store is the bare repository of one mirror. Only the mirror's goroutine
// changes it; others read it through read.
type store struct {
	parent string
	// commits are the latest that were fetched, the newest first. Each has all its files here.
	commits []plumbing.Hash
	// wholeTips are the objects that were fetched with their whole history, the newest first.
	wholeTips []plumbing.Hash
	// hasAllHistory is set once that has been done for every branch and tag.
	hasAllHistory bool
	// freshSize is the size that the repository had after its first fetch.
	freshSize int64

	// mu also serialises reads: a go-git handle is not safe even for those.
	mu sync.Mutex
	folder
	replaced *folder
	damaged  bool
}

// folder is a bare repository on disk, and a handle to it.
type folder struct {
	dir     string
	objects *filesystem.Storage
	// packs holds the size of each pack, as the last fetch left them.
	packs map[string]int64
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

// readAny is read for a commit that was resolved a moment ago, perhaps from the folder that has since been replaced.
func (s *store) readAny(fn func(*filesystem.Storage) error) error {
	return s.read(func(objects *filesystem.Storage) error {
		err := fn(objects)
		if errors.Is(err, plumbing.ErrObjectNotFound) && s.replaced != nil {
			return fn(s.replaced.objects)
		}
		return err
	})
}

// requestFor leaves out the wants that the store has with all their history, and names what it has.
func (s *store) requestFor(wants []plumbing.Hash, depth int) packRequest {
	if depth != unlimited {
		return packRequest{wants: wants, haves: s.commits, depth: depth}
	}
	whole := sets.New(s.wholeTips...)
	return packRequest{wants: slices.DeleteFunc(wants, whole.Has), haves: s.wholeTips[:min(len(s.wholeTips), rememberedTips)], depth: depth}
}

// addPack stores the answer to a request. It writes through a handle of its own, so that
// readers need not wait for the network.
func (s *store) addPack(pack io.Reader, request packRequest) (err error) {
	dir := s.dir
	if dir == "" {
		dir, err = cachedir.NewFolder(s.parent)
		if err != nil {
			return err
		}
		s.mu.Lock()
		s.dir = dir
		s.mu.Unlock()
	}
	if err := errors.Join(openStorage(dir).Init(), importPack(dir, pack)); err != nil {
		if errors.Is(err, errIndexing) {
			s.markDamaged()
		}
		return err
	}
	merged, err := mergeSmallPacks(dir)

	s.mu.Lock()
	// A failed merge has lost nothing, and the next fetch starts afresh.
	s.objects, s.damaged = openStorage(dir), err != nil || s.damaged
	for _, obsolete := range merged {
		err = errors.Join(err, os.RemoveAll(obsolete))
	}
	s.packs = packsIn(dir)
	s.mu.Unlock()
	s.remember(request)
	return err
}

// remember notes what a request has brought, for later requests to name.
func (s *store) remember(request packRequest) {
	if request.depth == unlimited {
		s.wholeTips = slices.Concat(request.wants, s.wholeTips)
	}
	for _, want := range request.wants[:min(len(request.wants), rememberedTips)] {
		// A server refuses a request that names anything but a commit as shallow.
		if commit, err := s.commit(want); err == nil {
			s.commits = slices.Concat([]plumbing.Hash{plumbing.NewHash(commit.Hash.String())}, s.commits)
		}
	}
	s.commits = s.commits[:min(len(s.commits), rememberedTips)]
}

// replaceWith takes over the folder of a store that was fetched from scratch. The old folder
// stays readable until dropReplaced, because the new one lacks the commit that a reader may still hold.
func (s *store) replaceWith(fresh *store) {
	s.commits, s.wholeTips, s.hasAllHistory = fresh.commits, fresh.wholeTips, fresh.hasAllHistory
	s.freshSize = totalSize(packsIn(fresh.dir))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects == nil || fresh.objects == nil {
		_ = os.RemoveAll(s.dir) // What cannot be removed now goes when the next Set starts.
	} else {
		s.replaced = new(s.folder)
	}
	s.folder, s.damaged = fresh.folder, fresh.damaged
}

func (s *store) dropReplaced() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replaced != nil {
		_ = os.RemoveAll(s.replaced.dir) // What cannot be removed now goes when the next Set starts.
		s.replaced = nil
	}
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
	// Requests leave out what was fetched before, so none would bring back a pack that has been removed or cut short.
	onDisk := packsIn(s.dir)
	for name, size := range s.packs {
		if onDisk[name] != size {
			return true
		}
	}
	return s.damaged || len(onDisk) == 0
}

// discard removes the repository. The next fetch starts from nothing.
func (s *store) discard() {
	s.dropReplaced()
	s.commits, s.wholeTips, s.hasAllHistory = nil, nil, false
	s.mu.Lock()
	defer s.mu.Unlock()
	// What cannot be removed now goes when the next Set starts.
	_ = os.RemoveAll(s.dir)
	s.folder, s.damaged = folder{}, false
}
