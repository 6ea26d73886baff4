package mirror

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/hash"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A pack is a header that ends with the number of objects, the objects, and a checksum of both.
const (
	packCountOffset = 8
	packHeaderSize  = 12
)

// indexPack adds a pack to the repository in dir.
//
// In a shallow fetch, git leaves out the files that the client has only if it may send a thin
// pack: one with deltas against objects outside it. go-git cannot index that, so those
// of the bases that the repository has are put in front of the pack's own objects.
func indexPack(dir string, pack *os.File, bases sets.Set[plumbing.Hash]) error {
	objects := openStorage(dir)
	outside := slices.DeleteFunc(bases.UnsortedList(), func(base plumbing.Hash) bool { return objects.HasEncodedObject(base) != nil })
	if len(outside) > 0 {
		front, err := os.CreateTemp(filepath.Dir(pack.Name()), "tmp_bases_")
		if err != nil {
			return err
		}
		defer front.Close()
		buffered := bufio.NewWriter(front)
		_, err = packfile.NewEncoder(buffered, objects, false).Encode(outside, 0)
		if err := errors.Join(err, buffered.Flush(), appendObjects(front, pack)); err != nil {
			return err
		}
		pack = front
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return packfile.UpdateObjectStorage(objects, pack)
}

// appendObjects adds the objects of one pack to another. A delta that names its base by
// offset counts back from itself, so it stays right.
func appendObjects(to, from *os.File) error {
	ownCount, ownEnd, ownErr := countAndEnd(to)
	addedCount, addedEnd, addedErr := countAndEnd(from)
	if err := errors.Join(ownErr, addedErr); err != nil {
		return err
	}
	if _, err := to.WriteAt(binary.BigEndian.AppendUint32(nil, ownCount+addedCount), packCountOffset); err != nil {
		return err
	}
	added, err := io.Copy(io.NewOffsetWriter(to, ownEnd), io.NewSectionReader(from, packHeaderSize, addedEnd-packHeaderSize))
	if err != nil {
		return err
	}
	checksum := hash.New(hash.CryptoType)
	if _, err := io.Copy(checksum, io.NewSectionReader(to, 0, ownEnd+added)); err != nil {
		return err
	}
	_, err = to.WriteAt(checksum.Sum(nil), ownEnd+added)
	return err
}

// countAndEnd returns how many objects a pack has, and the offset at which they end.
func countAndEnd(pack *os.File) (count uint32, end int64, err error) {
	info, err := pack.Stat()
	if err != nil {
		return 0, 0, err
	}
	err = binary.Read(io.NewSectionReader(pack, packCountOffset, packHeaderSize-packCountOffset), binary.BigEndian, &count)
	return count, info.Size() - hash.Size, err
}
