package chartbuild

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// Ignoring returns a tree whose folders lack what Flux leaves out of an artifact: the files that a
// .sourceignore in a folder above them matches, or the given patterns, which have the last word.
func Ignoring(tree Tree, patterns string) Tree {
	return ignoringTree{tree, parsePatterns(patterns, nil)}
}

type ignoringTree struct {
	Tree
	last []gitignore.Pattern
}

func (t ignoringTree) List(dir Entry) ([]Entry, error) {
	entries, err := t.Tree.List(dir)
	if err != nil {
		return nil, err
	}
	var (
		patterns []gitignore.Pattern
		folders  = stepsOf(dir.Path)
	)
	for depth := range len(folders) + 1 {
		file, err := t.Stat(path.Join(path.Join(folders[:depth]...), ".sourceignore"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var text []byte
		if err == nil {
			text, err = ReadFile(t, file)
		}
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, parsePatterns(string(text), folders[:depth])...)
	}
	matcher := gitignore.NewMatcher(append(patterns, t.last...))
	// A folder stays, since a later pattern may bring back a file in it.
	return slices.DeleteFunc(entries, func(entry Entry) bool { return !entry.isDir && matcher.Match(stepsOf(entry.Path), entry.isSubmodule) }), nil
}

func stepsOf(name string) []string {
	return strings.FieldsFunc(path.Clean("/"+name), func(r rune) bool { return r == '/' })
}

func parsePatterns(text string, folder []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, folder))
		}
	}
	return patterns
}
