package chartrepo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"k8s.io/utils/lru"
)

// cache keeps the most recently used archives on disk. It only saves downloads,
// so any trouble with a file just makes a miss.
type cache struct {
	dir   string
	limit int64

	mu      sync.Mutex
	size    int64
	entries *lru.Cache
}

type cached struct {
	size   int64
	digest string
}

func newCache(dir string, limit int64) (*cache, error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("cannot keep charts in --cache-dir: %w", err)
	}
	c := &cache{dir: dir, limit: limit}
	c.entries = lru.NewWithEvictionFunc(0, func(id lru.Key, entry any) {
		c.size -= entry.(cached).size
		_ = os.Remove(filepath.Join(dir, id.(string)))
	})
	return c, nil
}

func (c *cache) get(id string) []byte {
	entry, ok := c.entries.Get(id)
	if !ok {
		return nil
	}
	archive, err := os.ReadFile(filepath.Join(c.dir, id))
	if err != nil || digestOf(archive) != entry.(cached).digest {
		return nil
	}
	return archive
}

func (c *cache) put(id string, archive []byte) {
	entry := cached{size: int64(len(archive)), digest: digestOf(archive)}
	if entry.size > c.limit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(id)
	for c.size+entry.size > c.limit {
		c.entries.RemoveOldest()
	}
	c.size += entry.size
	c.entries.Add(id, entry)
	if os.WriteFile(filepath.Join(c.dir, id), archive, 0o600) != nil {
		c.entries.Remove(id)
	}
}
