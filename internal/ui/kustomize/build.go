package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/source/values"
	"github.com/helmoperator/helm-operator/internal/ui/worktree"
)

// This file runs kustomize on one folder.

// Problem is a mistake, or a warning, about a file. Its Message may name a line.
type Problem struct {
	File, Message string
	Warning       bool
}

// built is one object of kustomize's output, and the file that it has come from.
type built struct {
	*resource.Resource
	file string
}

// FileIn returns a folder's kustomization, or "".
func FileIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// additions are what a Flux Kustomization adds to the kustomization of its folder.
type additions struct {
	types.Kustomization
	// annotations may hold a HelmRelease's gates. Unlike kustomize's own, they go on top-level metadata only.
	annotations map[string]string
}

// addTo edits a kustomization as Flux does. A layer above it would differ: the folder's own
// patches would not reach what the components bring, and two name prefixes would add up.
func (a additions) addTo(own *types.Kustomization) {
	own.Namespace, own.NamePrefix, own.NameSuffix = cmp.Or(a.Namespace, own.Namespace), cmp.Or(a.NamePrefix, own.NamePrefix), cmp.Or(a.NameSuffix, own.NameSuffix)
	own.Patches, own.Components = append(own.Patches, a.Patches...), append(own.Components, a.Components...)
	for _, image := range a.Images {
		own.Images = append(slices.DeleteFunc(own.Images, func(old types.Image) bool { return old.Name == image.Name }), image)
	}
}

// build lays a kustomization over a folder. That one, in a folder of its own, has kustomize note where
// each object comes from. Nothing outside root is read, unless that is empty.
func build(root, dir string, added additions) ([]built, *Problem) {
	problemOf := func(err error) *Problem { return &Problem{File: dir, Message: err.Error()} }
	temporary, err := os.MkdirTemp("", temporaryPrefix)
	if err != nil {
		return nil, problemOf(err)
	}
	defer os.RemoveAll(temporary)
	temporary = worktree.Resolve(temporary)
	var overlay types.Kustomization
	overlay.Resources, err = resourcesIn(root, dir)
	if err != nil || len(overlay.Resources)+len(added.Components) == 0 {
		return nil, problemUnlessNil(dir, err)
	}
	files := confinedTo(root)
	if own := FileIn(dir); own != "" {
		files.edited, files.added = worktree.Resolve(own), added
	} else {
		added.addTo(&overlay)
		for i, component := range overlay.Components {
			overlay.Components[i] = filepath.Join(dir, component)
		}
	}
	if len(added.annotations) > 0 {
		patch, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "any", "metadata": map[string]any{"name": "any", "annotations": added.annotations}})
		overlay.Patches = append(overlay.Patches, types.Patch{Patch: string(patch), Target: &types.Selector{}})
	}
	for _, paths := range [][]string{overlay.Resources, overlay.Components} {
		for i, path := range paths {
			paths[i], _ = filepath.Rel(temporary, path) // Both are absolute.
		}
	}
	overlay.BuildMetadata = []string{types.OriginAnnotations}
	text, _ := json.Marshal(overlay) // It has nothing but text.
	if err := os.WriteFile(filepath.Join(temporary, konfig.DefaultKustomizationFileName()), text, 0o600); err != nil {
		return nil, problemOf(err)
	}

	output, err := run(files, temporary)
	if err != nil {
		return nil, files.explain(dir, err)
	}
	var objects []built
	for _, each := range output.Resources() {
		file := cmp.Or(FileIn(dir), dir)
		if origin, _ := each.GetOrigin(); origin != nil && origin.Repo == "" {
			file = filepath.Join(temporary, cmp.Or(origin.Path, origin.ConfiguredIn))
		}
		if err := each.SetOrigin(nil); err != nil {
			return nil, problemOf(err)
		}
		objects = append(objects, built{each, file})
	}
	return objects, nil
}

// running allows one build at a time, because kustomize keeps its schemas in globals.
var running sync.Mutex

// run survives kustomize's panics. It keeps an object's earlier names in a list with commas, and panics if one has a comma itself.
func run(files filesys.FileSystem, dir string) (_ resmap.ResMap, err error) {
	running.Lock()
	defer running.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it has crashed, as it does at a comma in a name or a namespace: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	return krusty.MakeKustomizer(options).Run(files, dir)
}

func problemUnlessNil(file string, err error) *Problem {
	if err == nil {
		return nil
	}
	return &Problem{File: file, Message: err.Error()}
}

// resourcesIn is the folder itself if it has a kustomization. Otherwise, as under Flux, it is every
// file of objects below it, and every folder that has a kustomization.
func resourcesIn(root, dir string) (resources []string, _ error) {
	ignored := ignoredIn(root)
	if ignored(dir, true) {
		// The user has asked for a folder that Flux does not see at all.
		ignored = ignoredIn("")
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir() && ignored(path, false), path != dir && FileIn(path) != "" && ignored(FileIn(path), false):
		case entry.IsDir() && FileIn(path) != "":
			resources = append(resources, path)
			return fs.SkipDir
		case path != dir && strings.HasPrefix(entry.Name(), ".") && entry.IsDir(), entry.IsDir() && exists(filepath.Join(path, "Chart.yaml")):
			return fs.SkipDir
		case !entry.IsDir() && isYAML(path) && mayHoldObjects(path):
			resources = append(resources, path)
		}
		return nil
	})
	return resources, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isYAML(path string) bool { return filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml" }

// mayHoldObjects is false for a file such as one of values. One that cannot be read is left for kustomize to report.
func mayHoldObjects(path string) bool {
	text, err := os.ReadFile(path)
	return err != nil || strings.Contains(string(textfile.Decode(text)), "apiVersion")
}

// temporaryPrefix also begins the names of the folders into which kustomize clones a remote base.
const temporaryPrefix = "kustomize-"

// confinedFiles lets kustomize read only a work tree, and remembers what it has read.
type confinedFiles struct {
	filesys.FileSystem
	// root is empty outside a work tree, where anything may be read.
	root string
	read []string
	// edited is the kustomization that is read with the additions.
	edited string
	added  additions
}

func confinedTo(root string) *confinedFiles {
	return &confinedFiles{FileSystem: filesys.MakeFsOnDisk(), root: root}
}

func (f *confinedFiles) ReadFile(path string) ([]byte, error) {
	resolved := worktree.Resolve(path)
	inside, err := filepath.Rel(f.root, resolved)
	isInside := err == nil && filepath.IsLocal(inside) && !slices.Contains(strings.Split(strings.ToLower(inside), string(filepath.Separator)), ".git")
	isTemporary := strings.HasPrefix(resolved, filepath.Join(worktree.Resolve(os.TempDir()), temporaryPrefix))
	if f.root != "" && !isInside && !isTemporary {
		return nil, fmt.Errorf("%s is not a file of the work tree", path)
	}
	content, err := f.FileSystem.ReadFile(path)
	if err == nil && !isTemporary {
		f.read = append(f.read, path)
	}
	var own types.Kustomization
	// A mistake in it is left for kustomize to report.
	if err == nil && resolved == f.edited && own.Unmarshal(content) == nil {
		f.added.addTo(&own)
		return json.Marshal(own)
	}
	return content, err
}

var missingField = regexp.MustCompile(`missing (kind|metadata\.name) in object`)

// explain finds the file that a build has failed at. Kustomize stops at the first mistake,
// and wraps it in the names of all the folders on its way there.
func (f *confinedFiles) explain(dir string, failure error) *Problem {
	problem := &Problem{File: dir, Message: failure.Error()}
	if len(f.read) > 0 && isYAML(f.read[len(f.read)-1]) {
		last := f.read[len(f.read)-1]
		text, readErr := os.ReadFile(last)
		_, syntaxErr := values.Documents(textfile.Decode(text))
		if err := errors.Join(readErr, syntaxErr); err != nil {
			return &Problem{File: last, Message: err.Error()}
		}
		if match := missingField.FindStringSubmatch(problem.Message); match != nil {
			return &Problem{File: last, Message: "an object in this file has no " + match[1]}
		}
	}
	for _, file := range f.read {
		if file == FileIn(filepath.Dir(file)) && (problem.File == dir || strings.Contains(problem.Message, filepath.Dir(file)+"'")) {
			problem.File = file
		}
	}
	for _, wrapper := range []string{"recursed accumulation of path '", "couldn't make target for path '"} {
		if at := strings.LastIndex(problem.Message, wrapper); at >= 0 {
			_, problem.Message, _ = strings.Cut(problem.Message[at:], "': ")
		}
	}
	problem.Message = "kustomize: " + withoutContents(problem.Message)
	return problem
}
