package mirror

import (
	"errors"
	"regexp"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

var (
	// ancestrySuffix is what git lets follow a name to lead to a commit: ~2, ^2,
	// ^{} and ^{commit}. No ref can have these characters in its own name.
	ancestrySuffix = regexp.MustCompile(`(\^\{(commit)?\}|[~^]\d{0,4})+$`)
	ancestryStep   = regexp.MustCompile(`([~^])(\{|\d*)`)

	errNoAncestor = errors.New("no such ancestor")
)

// cutAncestry splits a name such as "main~2^2" into "main" and the parent to take
// at each step, counted from 0: here 0, 0 and 1.
func cutAncestry(name string) (base string, parents []int) {
	suffix := ancestrySuffix.FindString(name)
	for _, step := range ancestryStep.FindAllStringSubmatch(suffix, -1) {
		number := 1
		if step[2] != "" {
			number, _ = strconv.Atoi(step[2]) // "^{" gives 0, and like "^0" it means the commit itself.
		}
		if step[1] == "~" {
			parents = append(parents, make([]int, number)...)
		} else if number > 0 {
			parents = append(parents, number-1)
		}
	}
	return name[:len(name)-len(suffix)], parents
}

// ancestor walks from a commit through the given parents.
func (s *store) ancestor(hash plumbing.Hash, parents []int) (plumbing.Hash, error) {
	err := s.read(func(objects *filesystem.Storage) error {
		for _, parent := range parents {
			commit, err := object.GetCommit(objects, hash)
			if err != nil {
				return err
			}
			if parent >= len(commit.ParentHashes) {
				return errNoAncestor
			}
			hash = commit.ParentHashes[parent]
		}
		return nil
	})
	return hash, err
}
