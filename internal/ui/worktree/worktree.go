package worktree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/model"
)

// RootOf returns the top of the work tree that a path is in, or "". The path need not exist.
func RootOf(name string) string {
	for dir := Resolve(name); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, git.GitDirName)); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Resolve returns an absolute path without symbolic links, as far as it exists.
func Resolve(name string) string {
	whole, _ := filepath.Abs(name) // Without a working folder, nothing can be read either.
	if resolved, err := filepath.EvalSymlinks(whole); err == nil || whole == filepath.Dir(whole) {
		return resolved
	}
	return filepath.Join(Resolve(filepath.Dir(whole)), filepath.Base(whole))
}

// Tree is a work tree and its repository.
type Tree struct {
	root       string
	repository *git.Repository
}

// Open takes the result of RootOf.
func Open(root string) (*Tree, error) {
	repository, err := openRepository(root)
	if err != nil {
		return nil, fmt.Errorf("cannot read the git repository in %s: %w", root, err)
	}
	return &Tree{root, repository}, nil
}

// Describe says which charts are in the work tree. base is the revision that the change
// is compared with, or "". If that names no branch, the change is taken to go to the default one.
func (t *Tree) Describe(base string) *model.WorkTree {
	described := &model.WorkTree{Root: t.root}
	remotes, _ := t.repository.Remotes() // Open has read the configuration.
	candidates := map[plumbing.ReferenceName]string{plumbing.NewBranchReferenceName(base): base}
	defaults := []string{"main", "master"}
	for _, remote := range remotes {
		for _, raw := range remote.Config().URLs {
			if location, err := address.Git(raw); err == nil {
				described.Remotes = append(described.Remotes, address.Canonical(location))
			}
		}
		name := remote.Config().Name
		branch := strings.TrimPrefix(strings.TrimPrefix(base, "refs/remotes/"), name+"/")
		candidates[plumbing.NewRemoteReferenceName(name, branch)] = branch
		if head, err := t.repository.Reference(plumbing.NewRemoteHEADReferenceName(name), false); err == nil {
			defaults = append(defaults, strings.TrimPrefix(head.Target().Short(), name+"/"))
		}
	}
	for name, branch := range candidates {
		if _, err := t.repository.Reference(name, true); err == nil && branch != "HEAD" && branch != "" {
			described.Branches = []string{branch}
		}
	}
	if described.Branches == nil {
		described.Branches = defaults
	}
	if head, err := t.repository.Head(); err == nil && head.Name().IsBranch() {
		described.Branches = append(described.Branches, head.Name().Short())
	}
	return described
}

// Has reports whether a revision names a commit.
func (t *Tree) Has(revision string) bool {
	_, err := t.repository.ResolveRevision(plumbing.Revision(revision))
	return err == nil
}

// Base returns the commit that the work tree's changes begin at: where HEAD has left the revision. What
// has been added to the revision since is no part of the change. If the history does not reach back that
// far, as in a shallow clone, it is the revision's own commit. note tells the user of either case.
func (t *Tree) Base(revision string) (_ *object.Commit, note string, _ error) {
	hash, err := t.repository.ResolveRevision(plumbing.Revision(revision))
	if err != nil {
		return nil, "", fmt.Errorf("%q is neither a folder nor a commit of the repository in %s: in a shallow clone, fetch it first", revision, t.root)
	}
	tip, err := t.repository.CommitObject(*hash)
	if err != nil {
		return nil, "", fmt.Errorf("reading %s: %w", revision, err)
	}
	switch common := t.commonAncestor(tip); {
	case common == nil:
		return tip, fmt.Sprintf("this clone has no common ancestor of HEAD and %s, so what only %[1]s has added shows as removed: fetch more of the history", revision), nil
	case common.Hash != tip.Hash:
		return common, fmt.Sprintf("%s has commits that this branch lacks, so the base is their common ancestor %.7s", revision, common.Hash.String()), nil
	}
	return tip, "", nil
}

// commonAncestor is nil if none can be found.
func (t *Tree) commonAncestor(tip *object.Commit) *object.Commit {
	reference, err := t.repository.Head()
	if err != nil {
		return nil
	}
	head, err := t.repository.CommitObject(reference.Hash())
	if err != nil {
		return nil
	}
	if common, err := tip.MergeBase(head); err == nil && len(common) > 0 {
		return common[0]
	}
	// MergeBase fails at the edge of a shallow clone, even if the ancestor is within it.
	ofHead := map[plumbing.Hash]bool{}
	for _, commit := range t.history(head) {
		ofHead[commit.Hash] = true
	}
	var newest *object.Commit
	for _, commit := range t.history(tip) {
		if ofHead[commit.Hash] && (newest == nil || commit.Committer.When.After(newest.Committer.When)) {
			newest = commit
		}
	}
	return newest
}

// history returns a commit and those of its ancestors that the clone has, the nearest first.
func (t *Tree) history(from *object.Commit) []*object.Commit {
	commits, seen := []*object.Commit{from}, map[plumbing.Hash]bool{}
	for i := 0; i < len(commits); i++ {
		for _, hash := range commits[i].ParentHashes {
			if parent, err := t.repository.CommitObject(hash); err == nil && !seen[hash] {
				commits, seen[hash] = append(commits, parent), true
			}
		}
	}
	return commits
}

// Export writes a commit's files into an empty folder, which then counts as a work tree. Submodules stay empty.
func Export(commit *object.Commit, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	files, err := commit.Files()
	if err == nil {
		err = files.ForEach(func(file *object.File) error { return write(root, file) })
	}
	if err != nil {
		return fmt.Errorf("reading commit %.7s, whose files a partial clone may lack: %w", commit.Hash.String(), err)
	}
	return root.Mkdir(git.GitDirName, 0o700)
}

func write(root *os.Root, file *object.File) error {
	if err := root.MkdirAll(path.Dir(file.Name), 0o700); err != nil {
		return err
	}
	if file.Mode == filemode.Symlink {
		target, err := file.Contents()
		if err != nil {
			return err
		}
		return root.Symlink(target, file.Name)
	}
	from, err := file.Reader()
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.Create(file.Name)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
