package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/lint"
	"github.com/helmoperator/helm-operator/internal/ui/worktree"
)

// base is what --base names, as files on the disk.
type base struct {
	// root is its counterpart of the folder top, in which the head's files are. If it stands for one file, both are files.
	root, top string
	// label begins the names of its files, where root is a temporary folder.
	label string
	// revision is its commit, or a word in its place.
	revision string
}

func (b *base) close() {
	if b.label != "" {
		os.RemoveAll(b.root)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// openBase takes the head's input and its work tree, which may be nil. note is for the user.
func openBase(name string, head lint.Input, tree *worktree.Tree) (_ *base, note string, _ error) {
	paths := slices.Concat(head.Paths, head.Kustomizations)
	switch isCommit := tree != nil && tree.Has(name); {
	case isCommit && exists(name):
		return nil, "", fmt.Errorf("--base %s is both a folder and a commit: write ./%[1]s or %[1]s~0", name)
	case exists(name):
		opened, err := folderBase(worktree.Resolve(name), paths, head.Kustomize.WorkTree)
		return opened, "", err
	case tree == nil:
		return nil, "", fmt.Errorf("--base %s is no folder, and the files are in no git work tree that can be read", name)
	case slices.Contains(paths, "-"):
		return nil, "", errors.New("a commit has no standard input: with -f -, give --base the file that has the earlier output")
	}
	commit, note, err := tree.Base(name)
	if err != nil {
		return nil, "", fmt.Errorf("--base: %w", err)
	}
	dir, err := os.MkdirTemp("", "helm-operator-base-")
	if err != nil {
		return nil, "", err
	}
	opened := &base{root: worktree.Resolve(dir), top: head.Kustomize.WorkTree.Root, label: name + ":", revision: commit.Hash.String()}
	if err := worktree.Export(commit, dir); err != nil {
		opened.close()
		return nil, "", fmt.Errorf("--base: %w", err)
	}
	return opened, note, nil
}

// folderBase takes a folder for another copy of the work tree, or of the working folder, if it looks
// like one. Otherwise it stands for the one path that is planned.
func folderBase(dir string, paths []string, tree *model.WorkTree) (*base, error) {
	const revision = "base"
	tops := []string{worktree.Resolve(".")}
	if tree != nil {
		tops = slices.Insert(tops, 0, tree.Root)
	}
	for _, top := range tops {
		isCopy := slices.ContainsFunc(paths, func(path string) bool {
			inside, err := filepath.Rel(top, worktree.Resolve(path))
			first, _, _ := strings.Cut(inside, string(filepath.Separator))
			return path != "-" && err == nil && filepath.IsLocal(inside) && (exists(filepath.Join(dir, first)) || (worktree.RootOf(dir) == dir && worktree.RootOf(top) == top))
		})
		if isCopy {
			return &base{root: dir, top: top, revision: revision}, nil
		}
	}
	if len(paths) > 1 {
		return nil, fmt.Errorf("--base %s has none of the paths that are planned: name another copy of the whole work tree", dir)
	}
	if same := filepath.Join(dir, filepath.Base(paths[0])); isFile(paths[0]) && isFile(same) {
		dir = same
	}
	return &base{root: dir, top: worktree.Resolve(paths[0]), revision: revision}, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// counterpart returns where the base would have a path of the head, or "" if the path lies outside.
func (b *base) counterpart(path string) string {
	inside, err := filepath.Rel(b.top, worktree.Resolve(path))
	if err != nil || !filepath.IsLocal(inside) {
		return ""
	}
	return filepath.Join(b.root, inside)
}

// inputs returns what to read on each side. A path may be missing on one of them, as when the change adds or deletes it.
func (b *base) inputs(head lint.Input) (before, after lint.Input, err error) {
	before, after = head, head
	var pathsErr, kustomizationsErr error
	before.Paths, after.Paths, pathsErr = b.split(head.Paths)
	before.Kustomizations, after.Kustomizations, kustomizationsErr = b.split(head.Kustomizations)
	before.NameOf = func(path string) string {
		if inside, err := filepath.Rel(b.root, path); err == nil && b.label != "" {
			return b.label + inside
		}
		return fromWorkingFolder(path)
	}
	if head.Kustomize.WorkTree == nil && !isFile(b.root) {
		after.Kustomize.WorkTree = &model.WorkTree{Root: b.top, Branches: defaultBranches}
	}
	// If the base stands for less than the work tree, both sides have the same charts.
	if tree := after.Kustomize.WorkTree; tree != nil && tree.Root == b.top {
		before.Kustomize.WorkTree = &model.WorkTree{Root: b.root, Revision: b.revision, Remotes: tree.Remotes, Branches: tree.Branches}
	}
	return before, after, errors.Join(pathsErr, kustomizationsErr)
}

func (b *base) split(paths []string) (before, after []string, _ error) {
	for _, path := range paths {
		old := b.counterpart(path)
		switch inHead := path == "-" || exists(path); {
		case old == "":
			return nil, nil, fmt.Errorf("%s is outside %s, so --base has nothing to compare it with", path, b.top)
		case !inHead && !exists(old):
			return nil, nil, fmt.Errorf("%s does not exist, here or in the base", path)
		case inHead:
			after = append(after, path)
		}
		if exists(old) {
			before = append(before, old)
		}
	}
	return before, after, nil
}
