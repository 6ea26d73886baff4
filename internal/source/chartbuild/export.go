package chartbuild

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/ignore"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
)

// Limits on a chart's files. The sizes are Helm's own.
const (
	maxFileSize      = 5 << 20
	maxChartSize     = 100 << 20
	maxEntries       = 20_000
	maxDepth         = 64
	maxSubchartDepth = 10
)

var (
	byteOrderMark = []byte("\ufeff")
	lfsPointer    = []byte("version https://git-lfs.github.com/spec/")
)

// exporter reads a chart's folder the way Helm reads one from a disk.
type exporter struct {
	tree    Tree
	ignored *ignore.Rules
	files   []File
	budget  *budget
}

// export reads the chart in a folder of a commit, and puts its files through prepare.
func (b *budget) export(tree Tree, dir string) ([]File, error) {
	root, err := tree.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder %s%s", dir, neighbours(tree, dir))
	} else if err != nil {
		return nil, err
	}
	if _, err := tree.Stat(root.Path + "/Chart.yaml"); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no Chart.yaml in %s: the path must name the chart's folder", dir)
	} else if err != nil {
		return nil, err
	}
	e := &exporter{tree: tree, budget: b}
	e.ignored, err = readIgnoreRules(tree, root)
	if err != nil {
		return nil, err
	}
	if err := e.addFolder(root, ""); err != nil {
		return nil, err
	}
	return b.prepare(e.files)
}

// neighbours names the folders beside a missing one, to show up a misspelling.
func neighbours(tree Tree, missing string) string {
	const shown = 10
	parent, err := tree.Stat(path.Dir(missing))
	if err != nil || !parent.isDir {
		return ""
	}
	entries, _ := tree.List(parent)
	var names []string
	for _, entry := range entries {
		if entry.isDir && len(names) < shown {
			names = append(names, entry.Path)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " (folders: " + strings.Join(names, ", ") + ")"
}

func readIgnoreRules(tree Tree, root Entry) (*ignore.Rules, error) {
	var text []byte
	entry, err := tree.Stat(root.Path + "/" + ignore.HelmIgnore)
	if err == nil {
		text, err = tree.Read(entry, maxFileSize)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(textfile.Decode(text)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", entry.Path, err)
	}
	rules.AddDefaults()
	return rules, nil
}

func (e *exporter) addFolder(dir Entry, name string) error {
	if strings.Count(name, "/") >= maxDepth {
		return fmt.Errorf("%s is more than %d folders deep: check for a symbolic link to a parent folder", dir.Path, maxDepth)
	}
	entries, err := e.tree.List(dir)
	if err != nil {
		return err
	}
	if err := e.spend(0, len(entries)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := e.add(entry, path.Join(name, path.Base(entry.Path))); err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) add(entry Entry, name string) (err error) {
	if entry.isLink && !e.ignored.Ignore(name, kindOnly{}) {
		entry, err = e.tree.Stat(entry.Path)
		if err != nil {
			return fmt.Errorf("following the symbolic link %w", err)
		}
	}
	isFolder := entry.isDir || entry.isSubmodule
	switch {
	case e.ignored.Ignore(name, kindOnly{isDir: isFolder}):
		return nil
	case isFolder:
		return e.addFolder(entry, name)
	}
	content, err := ReadFile(e.tree, entry)
	if err != nil {
		return err
	}
	e.files = append(e.files, File{Name: name, Data: content})
	return e.spend(len(content), 0)
}

func (e *exporter) spend(bytes, entries int) error {
	if err := e.budget.spend(bytes, entries); err != nil {
		return fmt.Errorf("%w: list what it does not need in .helmignore", err)
	}
	return nil
}

// ReadFile reads a file of a commit for use in or with a chart. Like Helm's loader it
// drops a UTF-8 byte order mark and converts nothing, because the file may be binary.
func ReadFile(tree Tree, file Entry) ([]byte, error) {
	content, err := tree.Read(file, maxFileSize)
	if bytes.HasPrefix(content, lfsPointer) {
		return nil, fmt.Errorf("%s is a Git LFS pointer, and LFS objects are not fetched: commit the file itself, or list it in .helmignore", file.Path)
	}
	return bytes.TrimPrefix(content, byteOrderMark), err
}

// kindOnly is an fs.FileInfo with only IsDir, which is all that Helm's ignore rules call.
type kindOnly struct {
	fs.FileInfo
	isDir bool
}

func (k kindOnly) IsDir() bool { return k.isDir }
