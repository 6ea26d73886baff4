package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/model"
)

// This file finds the files of a Flux Kustomization's source.

// checkout is a source's files on the disk: the work tree, or a temporary folder with copies from it.
type checkout struct {
	// root is empty outside a work tree.
	root string
	// originals has the file that each one is a copy of. It is nil for the work tree.
	originals map[string]string
}

func (c checkout) original(file string) string { return cmp.Or(c.originals[file], file) }

func (c checkout) close() {
	if c.originals != nil {
		os.RemoveAll(c.root)
	}
}

func (o *object) source() model.ObjectName {
	ref := o.Spec.SourceRef
	return model.ObjectName{Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, o.Namespace), Name: ref.Name}
}

// folderOf finds a Flux Kustomization's path. The caller closes the checkout, even after an error.
func (b *builder) folderOf(k *object) (from checkout, dir string, _ error) {
	source := k.source()
	inside, err := address.Path(k.Spec.Path)
	switch {
	case b.WorkTree == nil:
		err = errors.New("the files are in no git work tree")
	case err != nil:
	case source.Kind == kindExternalArtifact:
		from, err = b.generate(source)
	case source.Kind == model.KindGitRepository && !b.isOwn(source):
		err = errors.New("it comes from another repository, or from a tag or a commit")
	default:
		from.root = b.WorkTree.Root
	}
	if err != nil {
		return from, "", err
	}
	dir = filepath.Join(from.root, filepath.FromSlash(inside))
	if !isFolder(dir) || (inside == "." && source.Kind != model.KindGitRepository && source.Kind != kindExternalArtifact) {
		return from, "", fmt.Errorf("the work tree has no folder %s of %s %s", inside, source.Kind, source.Name)
	}
	return from, dir, nil
}

// isOwn reports whether a GitRepository will have the work tree's files once they are merged. It says yes
// in doubt. flux bootstrap calls its repository flux-system, and a fork keeps the URL in it.
func (b *builder) isOwn(name model.ObjectName) bool {
	repository := b.lookup(name)
	if repository == nil || name.Name == "flux-system" {
		return true
	}
	if ref := repository.Spec.Ref; ref.Tag+ref.Semver+ref.Commit != "" || strings.HasPrefix(ref.Name, "refs/tags/") {
		return false
	}
	location, err := address.Git(repository.Spec.URL)
	return err != nil || len(b.WorkTree.Remotes) == 0 || slices.Contains(b.WorkTree.Remotes, address.Canonical(location))
}

// ignoredIn returns a test for the paths that the .sourceignore files below root keep from Flux.
func ignoredIn(root string) func(path string, isDir bool) bool {
	files, patternsOf := confinedTo(root), map[string][]gitignore.Pattern{}
	return func(path string, isDir bool) bool {
		inside, err := filepath.Rel(root, path)
		if root == "" || err != nil || inside == "." || !filepath.IsLocal(inside) {
			return false
		}
		parts := strings.Split(inside, string(filepath.Separator))
		var patterns []gitignore.Pattern
		for depth := range parts {
			dir := filepath.Join(root, filepath.Join(parts[:depth]...))
			if _, read := patternsOf[dir]; !read {
				text, _ := files.ReadFile(filepath.Join(dir, ".sourceignore")) // Most folders have none.
				patternsOf[dir] = parseIgnore(text, parts[:depth])
			}
			patterns = append(patterns, patternsOf[dir]...)
		}
		return gitignore.NewMatcher(patterns).Match(parts, isDir)
	}
}

func parseIgnore(text []byte, folder []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(string(textfile.Decode(text))) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(strings.TrimRight(line, "\r\n"), folder))
		}
	}
	return patterns
}
