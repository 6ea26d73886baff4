package kustomize

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/worktree"
)

// This file puts together the ExternalArtifacts that an ArtifactGenerator copies from the work tree.

const (
	kindArtifactGenerator = "ArtifactGenerator"
	kindExternalArtifact  = "ExternalArtifact"
)

type generatorSource struct{ Alias, Kind, Namespace, Name string }

type generatedArtifact struct {
	Name string
	Copy []copyRule
}

type copyRule struct {
	From, To, Strategy string
	Exclude            []string
}

// generatorOf returns nil if the files have no ArtifactGenerator that makes an ExternalArtifact.
func (b *builder) generatorOf(name model.ObjectName) (*object, []copyRule) {
	for _, each := range b.known {
		at := slices.IndexFunc(each.Spec.Artifacts, func(artifact generatedArtifact) bool { return artifact.Name == name.Name })
		if at >= 0 && each.Kind == kindArtifactGenerator && each.Namespace == name.Namespace {
			return each, each.Spec.Artifacts[at].Copy
		}
	}
	return nil, nil
}

// generate copies an artifact's files into a temporary folder. The caller closes it, even after an error.
func (b *builder) generate(name model.ObjectName) (artifact checkout, _ error) {
	generator, rules := b.generatorOf(name)
	if generator == nil {
		return artifact, fmt.Errorf("no ArtifactGenerator in the files makes %s", name)
	}
	dir, err := os.MkdirTemp("", "helm-operator-artifact-")
	if err != nil {
		return artifact, err
	}
	artifact = checkout{root: worktree.Resolve(dir), originals: map[string]string{}}
	for _, rule := range rules {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(rule.From, "@"), "/")
		at := slices.IndexFunc(generator.Spec.Sources, func(source generatorSource) bool { return source.Alias == alias })
		if at < 0 {
			return artifact, fmt.Errorf("%s has no source with the alias %s", generator.name(), alias)
		}
		source := generator.Spec.Sources[at]
		if source.Kind != model.KindGitRepository || !b.isOwn(model.ObjectName{Kind: source.Kind, Namespace: cmp.Or(source.Namespace, generator.Namespace), Name: source.Name}) {
			return artifact, fmt.Errorf("%s has files from another repository", name)
		}
		if rule.Strategy != "" && rule.Strategy != "Overwrite" {
			return artifact, fmt.Errorf("%s is made with the strategy %s", name, rule.Strategy)
		}
		if err := artifact.copyFrom(b.WorkTree.Root, pattern, rule); err != nil {
			return artifact, fmt.Errorf("copying %s into %s: %w", rule.From, name, err)
		}
	}
	return artifact, nil
}

// copyFrom works like cp: a file or a folder goes into the target by its own name, and of a pattern only what
// lies below its last plain folder is kept.
func (c checkout) copyFrom(root, pattern string, rule copyRule) error {
	plain, isPattern := pattern, false
	if at := strings.IndexAny(pattern, "*?[{"); at >= 0 {
		plain, isPattern = path.Dir(pattern[:at]+"x"), true
	}
	from, err := address.Path(plain)
	if err != nil {
		return err
	}
	to, err := address.Path(strings.TrimPrefix(rule.To, "@artifact"))
	if err != nil {
		return err
	}
	start := filepath.Join(root, filepath.FromSlash(from))
	if !isPattern && (isFolder(start) || strings.HasSuffix(rule.To, "/") || isFolder(filepath.Join(c.root, to))) {
		to = path.Join(to, path.Base(from))
	}
	wanted, excluded := matcher(path.Clean(pattern)), matcher(rule.Exclude...)
	files, ignored := confinedTo(root), ignoredIn(root)
	return filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		inRoot, _ := filepath.Rel(root, file) // All three are absolute.
		below, _ := filepath.Rel(start, file)
		inRoot = filepath.ToSlash(inRoot)
		switch {
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.Type().IsRegular(), entry.Name() == ".git", isPattern && !wanted(inRoot), ignored(file, false),
			excluded(inRoot), excluded(filepath.ToSlash(below)), excluded(entry.Name()):
			return nil
		}
		content, err := files.ReadFile(file)
		if err != nil {
			return err
		}
		target := filepath.Join(c.root, filepath.FromSlash(to), below)
		c.originals[target] = file
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		return os.WriteFile(target, content, 0o600)
	})
}

// matcher takes patterns in which **/ may also stand for no folder. One that is malformed matches nothing.
func matcher(patterns ...string) func(string) bool {
	var globs []glob.Glob
	for _, pattern := range patterns {
		for _, form := range []string{pattern, strings.ReplaceAll(pattern, "**/", "")} {
			if compiled, err := glob.Compile(form, '/'); err == nil {
				globs = append(globs, compiled)
			}
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(globs, func(each glob.Glob) bool { return each.Match(name) })
	}
}
