package chartbuild

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
)

// mostInMemory is the most compressed bytes that a chart keeps in memory, if it has a folder for more.
const mostInMemory = 32 << 10

// packedFiles holds a chart's files while nobody needs them, each compressed by itself.
type packedFiles struct {
	// entries are sorted by name.
	entries []packedEntry
	content io.ReaderAt
	// size is that of all the files unpacked.
	size int64
}

type packedEntry struct {
	name       string
	start, end int
	// isNil tells one kind of empty file from the other, as Helm's record and its check of values do.
	isNil bool
}

// packFiles takes files that are sorted by name. dir may be empty.
func packFiles(files []File, dir string) *packedFiles {
	packed := &packedFiles{entries: make([]packedEntry, len(files))}
	var content, block []byte
	for i, file := range files {
		block = s2.Encode(block[:cap(block)], file.Data)
		packed.entries[i] = packedEntry{file.Name, len(content), len(content) + len(block), file.Data == nil}
		content, packed.size = append(content, block...), packed.size+int64(len(file.Data))
	}
	if dir != "" && len(content) > mostInMemory {
		// A full disk must not fail a release, so the content then stays in memory.
		if file, err := namelessFile(dir, content); err == nil {
			packed.content = file
			return packed
		}
	}
	packed.content = bytes.NewReader(slices.Clone(content))
	return packed
}

// namelessFile returns an open file that no folder lists. So it outlasts the removal of the
// cache folder, and its space is freed once the garbage collector has closed it.
func namelessFile(dir string, content []byte) (*os.File, error) {
	name, err := cachedir.NewFile(dir, content)
	if err != nil {
		return nil, err
	}
	defer os.Remove(name)
	return os.Open(name)
}

func (p *packedFiles) find(name string) (packedEntry, bool) {
	i, found := slices.BinarySearchFunc(p.entries, name, func(entry packedEntry, name string) int { return strings.Compare(entry.name, name) })
	if !found {
		return packedEntry{}, false
	}
	return p.entries[i], true
}

func (p *packedFiles) unpack(entries ...packedEntry) ([]File, error) {
	files := make([]File, len(entries))
	var block []byte
	for i, entry := range entries {
		block = slices.Grow(block[:0], entry.end-entry.start)[:entry.end-entry.start]
		_, err := p.content.ReadAt(block, int64(entry.start))
		if err == nil && !entry.isNil {
			files[i].Data, err = s2.Decode([]byte{}, block)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s back from --cache-dir: %w", entry.name, err)
		}
		files[i].Name = entry.name
	}
	return files, nil
}
