package mirror

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// go-git holds an object in memory while it indexes it, and an entry for each.
	maxObjectSize = 128 << 20
	maxObjects    = 5_000_000

	// Each fetch adds a pack. Small ones are merged once there are enough.
	smallPack    = 128 << 10
	packsToMerge = 16
	deltaWindow  = 10
	// A mirror is fetched afresh at maxPacks, or at twice its first size plus
	// growthSlack. That also drops what force-pushes have left.
	maxPacks    = 48
	growthSlack = 8 << 20
)

// importPack checks a pack as it arrives, and only then has go-git index it.
func importPack(dir string, pack io.Reader) error {
	spool, err := os.CreateTemp(filepath.Join(dir, "objects", "pack"), "tmp_spool_")
	if err != nil {
		return err
	}
	defer removeTemporaries(dir)
	defer spool.Close()
	objects, bases, err := inspectPack(io.TeeReader(pack, spool))
	if err != nil {
		return fmt.Errorf("receiving the repository: %w", err)
	}
	if objects == 0 {
		return nil
	}
	if err := indexPack(dir, spool, bases); err != nil {
		return fmt.Errorf("%w: %w", errIndexing, err)
	}
	return nil
}

// errIndexing is a failure on this side: the pack arrived whole.
var errIndexing = errors.New("adding to the mirror")

// removeTemporaries also catches the file that go-git leaves after an error.
func removeTemporaries(dir string) {
	temporaries, _ := filepath.Glob(filepath.Join(dir, "objects", "pack", "tmp_*"))
	for _, file := range temporaries {
		_ = os.Remove(file) // At worst it goes with the mirror.
	}
}

// inspectPack reads a pack to its end without keeping any object, and enforces the limits.
// bases are the objects that its deltas name by hash, which need not be in the pack.
func inspectPack(pack io.Reader) (objects uint32, bases sets.Set[plumbing.Hash], err error) {
	scanner := packfile.NewScanner(pack)
	_, objects, err = scanner.Header()
	if err != nil {
		return 0, nil, err
	}
	if objects > maxObjects {
		return 0, nil, fmt.Errorf("it has %d objects, and the limit is %d", objects, maxObjects)
	}
	bases = sets.New[plumbing.Hash]()
	for range objects {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return 0, nil, err
		}
		if header.Type == plumbing.REFDeltaObject {
			bases.Insert(header.Reference)
		}
		size, err := unpackedSize(scanner, header)
		if err != nil {
			return 0, nil, err
		}
		if size > maxObjectSize {
			return 0, nil, fmt.Errorf("it has a file of %d MiB, and the limit is %d MiB", size>>20, maxObjectSize>>20)
		}
	}
	_, err = io.Copy(io.Discard, pack)
	return objects, bases, err
}

// unpackedSize returns the size of the object whose header the scanner has just read.
func unpackedSize(scanner *packfile.Scanner, header *packfile.ObjectHeader) (uint64, error) {
	size, start := uint64(header.Length), &head{}
	if size > maxObjectSize {
		return size, nil
	}
	if _, _, err := scanner.NextObject(start); err != nil || !header.Type.IsDelta() {
		return size, err
	}
	// A delta begins with the size of its base and then that of its result.
	sizes := bytes.NewReader(*start)
	if _, err := binary.ReadUvarint(sizes); err != nil {
		return 0, err
	}
	return binary.ReadUvarint(sizes)
}

// head keeps the first bytes that are written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 2*binary.MaxVarintLen64-len(*h))]...)
	return len(p), nil
}

// packsIn returns the size of each pack, by its path without the extension.
func packsIn(dir string) map[string]int64 {
	sizes := map[string]int64{}
	if dir == "" {
		return sizes
	}
	dir = filepath.Join(dir, "objects", "pack")
	entries, _ := os.ReadDir(dir) // An unreadable folder holds no usable pack.
	for _, entry := range entries {
		name, isPack := strings.CutSuffix(entry.Name(), ".pack")
		if info, err := entry.Info(); isPack && err == nil {
			sizes[filepath.Join(dir, name)] = info.Size()
		}
	}
	return sizes
}

func totalSize(packs map[string]int64) (total int64) {
	for _, size := range packs {
		total += size
	}
	return total
}

func (s *store) bloated() bool {
	packs := packsIn(s.dir)
	return len(packs) >= maxPacks || totalSize(packs) > 2*s.freshSize+growthSlack
}

// mergeSmallPacks writes one pack in place of many, and returns the files that
// are then obsolete.
func mergeSmallPacks(dir string) (obsolete []string, err error) {
	small := packsIn(dir)
	maps.DeleteFunc(small, func(_ string, size int64) bool { return size >= smallPack })
	if len(small) < packsToMerge {
		return nil, nil
	}
	hashes := map[plumbing.Hash]bool{}
	for pack := range small {
		if err := addIndexed(hashes, pack+".idx"); err != nil {
			return nil, err
		}
	}
	var merged bytes.Buffer
	checksum, err := packfile.NewEncoder(&merged, openStorage(dir), false).Encode(slices.Collect(maps.Keys(hashes)), deltaWindow)
	if err == nil {
		err = importPack(dir, &merged)
	}
	if err != nil {
		return nil, fmt.Errorf("compacting the mirror: %w", err)
	}
	for pack := range small {
		if !strings.HasSuffix(pack, checksum.String()) {
			obsolete = append(obsolete, pack+".pack", pack+".idx")
		}
	}
	return obsolete, nil
}

func addIndexed(hashes map[plumbing.Hash]bool, file string) error {
	encoded, err := os.Open(file)
	if err != nil {
		return err
	}
	defer encoded.Close()
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(encoded).Decode(index); err != nil {
		return err
	}
	entries, err := index.Entries()
	for err == nil {
		var entry *idxfile.Entry
		entry, err = entries.Next()
		if err == nil {
			hashes[entry.Hash] = true
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
