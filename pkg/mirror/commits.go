package mirror

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/git"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

var errNoCommit = errors.New("not a commit")

// holds reports whether the store has all that it takes to resolve a target.
func (s *store) holds(found target) bool {
	if found.commit != "" {
		matches := s.commitsWithPrefix(found.commit)
		if len(matches) == 0 || (found.isAbbreviated() && !s.hasAllHistory) {
			return false
		}
		found.hash = matches[0]
	}
	if len(found.parents) == 0 {
		return s.has(found.hash)
	}
	_, err := s.commitOf(found)
	return !errors.Is(err, plumbing.ErrObjectNotFound)
}

// commitOf reads a target's commit. An ancestor comes without the tag that led
// there, whose signature was given for another commit.
func (s *store) commitOf(found target) (*git.Commit, error) {
	commit, err := s.commit(found.hash)
	if err != nil || len(found.parents) == 0 {
		return commit, err
	}
	ancestor, err := s.ancestor(plumbing.NewHash(commit.Hash.String()), found.parents)
	if err != nil {
		return nil, err
	}
	return s.commit(ancestor)
}

// commitsWithPrefix returns the commits whose hash starts with the hex digits. It marks a store that cannot be read as damaged.
func (s *store) commitsWithPrefix(digits string) (commits []plumbing.Hash) {
	err := s.read(func(objects *filesystem.Storage) (err error) {
		hashes := []plumbing.Hash{plumbing.NewHash(digits)}
		// A whole hash needs no search, which would go through the index of every pack.
		if len(digits) < hashLength {
			wholeBytes, _ := hex.DecodeString(digits[:len(digits)&^1])
			hashes, err = objects.HashesWithPrefix(wholeBytes)
		}
		for _, hash := range hashes {
			if !strings.HasPrefix(hash.String(), digits) || slices.Contains(commits, hash) {
				continue
			}
			if _, err := objects.EncodedObject(plumbing.CommitObject, hash); err == nil {
				commits = append(commits, hash)
			} else if !errors.Is(err, plumbing.ErrObjectNotFound) {
				return err
			}
		}
		return err
	})
	if err != nil && !errors.Is(err, plumbing.ErrObjectNotFound) {
		s.markDamaged()
	}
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
