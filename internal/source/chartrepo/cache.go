package chartrepo

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"sync"

	"helm.sh/helm/v3/pkg/chart/loader"
	"k8s.io/utils/lru"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
)

// cache keeps the most recently used archives on disk. It only saves downloads,
// so a file that cannot be written or read back counts as not cached.
type cache struct {
	dir   string
	limit int64

	mu      sync.Mutex
	size    int64
	entries *lru.Cache
}

type cached struct {
	file   string
	size   int64
	digest string
}

func newCache(dir string, limit int64) (*cache, error) {
	if err := cachedir.Sweep(dir, isOlderDownload); err != nil {
		return nil, fmt.Errorf("cannot keep charts in --cache-dir: %w", err)
	}
	c := &cache{dir: dir, limit: limit}
	c.entries = lru.NewWithEvictionFunc(0, func(_ lru.Key, entry any) {
		c.size -= entry.(cached).size
		_ = os.Remove(entry.(cached).file)
	})
	return c, nil
}

var packageID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// isOlderDownload recognises what earlier versions cached: a packaged chart named
// by its package's ID. A file named by the digest of its own content belongs to
// some other program's store.
func isOlderDownload(path string, entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil || !packageID.MatchString(entry.Name()) || !info.Mode().IsRegular() || info.Size() > maxArchiveSize {
		return false
	}
	archive, err := os.ReadFile(path)
	if err != nil || digestOf(archive) == "sha256:"+entry.Name() {
		return false
	}
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	return err == nil && slices.ContainsFunc(files, func(file *loader.BufferedFile) bool { return file.Name == "Chart.yaml" })
}

func (c *cache) get(id string) []byte {
	entry, ok := c.entries.Get(id)
	if !ok {
		return nil
	}
	archive, err := os.ReadFile(entry.(cached).file)
	if err != nil || digestOf(archive) != entry.(cached).digest {
		return nil
	}
	return archive
}

func (c *cache) put(id string, archive []byte) {
	size, digest := int64(len(archive)), digestOf(archive)
	if size > c.limit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(id)
	for c.size+size > c.limit {
		c.entries.RemoveOldest()
	}
	file, err := cachedir.NewFile(c.dir, archive)
	if err != nil {
		return
	}
	c.size += size
	c.entries.Add(id, cached{file: file, size: size, digest: digest})
}
