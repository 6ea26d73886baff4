package kustomize

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/worktree"
)

// This file follows Flux's Kustomizations from one folder to the next.

// Options say how folders are built.
type Options struct {
	// Variables count in every folder, and before those of a Flux Kustomization.
	Variables Variables
	// Wants tells the kinds that are needed. The others are not substituted or returned.
	Wants func(kind string) bool
	// WorkTree is the repository in which a Flux Kustomization's path is looked for. It may be nil.
	WorkTree *model.WorkTree
	// ReadLive, if set, returns the data of a ConfigMap or a Secret in the cluster, and whether there is one.
	ReadLive func(model.ObjectName) (data map[string]string, found bool, err error)
}

// Document is one object as YAML.
type Document struct {
	// File is the absolute path of the file that it has come from.
	File string
	Text []byte
	// Unset names its variables whose values are not known.
	Unset []string
}

// Result is what Flux would apply. It is incomplete if one of the Problems is no warning.
type Result struct {
	Documents []Document
	Problems  []Problem
	// Secrets are the values of the variables that have come from Secrets.
	Secrets []string
}

// object has the fields that are read of a Flux Kustomization, and of the objects that one names.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Data              map[string]string `json:"data"`
	StringData        map[string]string `json:"stringData"`
	Sops              any               `json:"sops"`
	Spec              struct {
		URL       string `json:"url"`
		Path      string `json:"path"`
		SourceRef struct{ Kind, Namespace, Name string }

		TargetNamespace, NamePrefix, NameSuffix string
		Components                              []string
		Patches                                 []types.Patch
		Images                                  []types.Image
		CommonMetadata                          struct{ Labels, Annotations map[string]string }
		PostBuild                               *struct {
			Substitute     map[string]string
			SubstituteFrom []struct {
				Kind, Name string
				Optional   bool
			}
		}
	} `json:"spec"`

	// file is where it is defined.
	file string
}

func (o *object) name() model.ObjectName {
	return model.ObjectName{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// builder is one call of Build.
type builder struct {
	Options
	result Result
	// placed has the index in Documents of each object from each file. A folder may be built twice, since
	// the Kustomization that Flux begins with is among its own objects.
	placed map[string]int
	// known has the ConfigMaps, Secrets, GitRepositories and Kustomizations so far, and pending the Kustomizations yet to be built.
	known   map[model.ObjectName]*object
	pending []*object
}

// Build builds folders, and those of the Flux Kustomizations in them.
func Build(dirs []string, options Options) Result {
	b := &builder{Options: options, placed: map[string]int{}, known: map[model.ObjectName]*object{}}
	for _, dir := range dirs {
		b.add(worktree.Resolve(dir), types.Kustomization{}, nil)
	}
	for len(b.pending) > 0 {
		// One Kustomization may make the ConfigMap from which another takes its variables.
		at := max(0, slices.IndexFunc(b.pending, b.hasItsVariables))
		next := b.pending[at]
		b.pending = slices.Delete(b.pending, at, at+1)
		b.follow(next)
	}
	return b.result
}

func (b *builder) warn(file, format string, args ...any) {
	b.result.Problems = append(b.result.Problems, Problem{File: file, Message: fmt.Sprintf(format, args...), Warning: true})
}

// add builds one folder. by is the Flux Kustomization that names it, if any.
func (b *builder) add(dir string, overlay types.Kustomization, by *object) {
	output, problem := build(dir, overlay)
	if problem != nil {
		b.result.Problems = append(b.result.Problems, *problem)
		return
	}
	output = slices.DeleteFunc(output, func(each built) bool { return !b.Wants(each.GetKind()) && each.GetKind() != "Kustomization" })
	texts := make([][]byte, len(output))
	for i, each := range output {
		texts[i], _ = each.AsYAML() // Kustomize has just parsed it.
		if kind := each.GetKind(); kind == "ConfigMap" || kind == "Secret" {
			b.remember(texts[i], each.file)
		}
	}
	variables := b.variablesOf(by)
	for i, each := range output {
		text, unset, err := variables.Substitute(texts[i])
		if err != nil {
			b.result.Problems = append(b.result.Problems, Problem{File: each.file, Message: fmt.Sprintf("%s %s: %v", each.GetKind(), each.GetName(), err)})
			continue
		}
		if each.GetKind() != "HelmRelease" {
			b.remember(text, each.file)
		}
		key := fmt.Sprint(each.file, each.GetKind(), each.GetNamespace(), "/", each.GetName())
		if at, again := b.placed[key]; again {
			b.result.Documents[at] = Document{each.file, text, unset}
			continue
		}
		b.placed[key] = len(b.result.Documents)
		b.result.Documents = append(b.result.Documents, Document{each.file, text, unset})
	}
}

// remember passes over an object that does not decode. If a release needs it, that is reported there.
func (b *builder) remember(text []byte, file string) {
	o := &object{file: file}
	if yaml.Unmarshal(text, o) != nil && o.Kind != "Kustomization" {
		return
	}
	earlier := b.known[o.name()]
	isFlux := strings.HasPrefix(o.APIVersion, "kustomize.toolkit.fluxcd.io/")
	switch {
	case isFlux && earlier != nil && (earlier.file == file || earlier.Spec.Path == o.Spec.Path):
		// If it is still pending, it is built as it is now.
		*earlier = *o
		return
	case isFlux:
		b.pending = append(b.pending, o)
	}
	b.known[o.name()] = o
}

func (b *builder) follow(k *object) {
	dir, whyNot := b.folderOf(k)
	if whyNot != "" {
		b.warn(k.file, "%s is not followed: %s", k.name(), whyNot)
		return
	}
	spec := &k.Spec
	overlay := types.Kustomization{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Patches: spec.Patches, Images: spec.Images,
	}
	for _, component := range spec.Components {
		overlay.Components = append(overlay.Components, filepath.Join(dir, component))
	}
	if annotations := spec.CommonMetadata.Annotations; len(annotations) > 0 {
		// They may hold a HelmRelease's gates. Unlike kustomize's own, they go on top-level metadata only.
		patch, _ := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "any", "metadata": map[string]any{"name": "any", "annotations": annotations}})
		overlay.Patches = append(slices.Clone(overlay.Patches), types.Patch{Patch: string(patch), Target: &types.Selector{}})
	}
	b.add(dir, overlay, k)
}

// folderOf finds a Flux Kustomization's path in the work tree.
func (b *builder) folderOf(k *object) (dir, whyNot string) {
	ref := k.Spec.SourceRef
	source := b.known[model.ObjectName{Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, k.Namespace), Name: ref.Name}]
	inside, err := address.Path(k.Spec.Path)
	switch {
	case b.WorkTree == nil:
		return "", "the files are in no git work tree"
	case err != nil:
		return "", err.Error()
	case source != nil && ref.Kind == model.KindGitRepository && !b.isOwn(source):
		return "", "it comes from another repository"
	}
	dir = filepath.Join(b.WorkTree.Root, filepath.FromSlash(inside))
	if !exists(dir) || (inside == "." && ref.Kind != model.KindGitRepository) {
		return "", fmt.Sprintf("the work tree has no folder %s of %s %s", inside, ref.Kind, ref.Name)
	}
	return dir, ""
}

// isOwn says yes in doubt. flux bootstrap calls its repository flux-system, and a fork keeps the URL in it.
func (b *builder) isOwn(repository *object) bool {
	location, err := address.Git(repository.Spec.URL)
	return err != nil || repository.Name == "flux-system" || len(b.WorkTree.Remotes) == 0 || slices.Contains(b.WorkTree.Remotes, address.Canonical(location))
}

func (b *builder) hasItsVariables(k *object) bool {
	if k.Spec.PostBuild == nil {
		return true
	}
	for _, from := range k.Spec.PostBuild.SubstituteFrom {
		if b.known[model.ObjectName{Kind: from.Kind, Namespace: k.Namespace, Name: from.Name}] == nil {
			return false
		}
	}
	return true
}

// variablesOf takes a nil Kustomization for a folder that the user has named.
func (b *builder) variablesOf(k *object) Variables {
	if k == nil {
		return b.Variables
	}
	if k.Spec.PostBuild == nil {
		return Variables{}
	}
	variables := Variables{Values: map[string]string{}, Complete: true}
	for _, from := range k.Spec.PostBuild.SubstituteFrom {
		data, isKnown := b.dataOf(model.ObjectName{Kind: from.Kind, Namespace: k.Namespace, Name: from.Name}, from.Optional)
		variables.Complete = variables.Complete && isKnown
		for name, value := range data {
			// Flux takes the line breaks out.
			variables.Values[name] = strings.ReplaceAll(value, "\n", "")
			if from.Kind == "Secret" {
				b.result.Secrets = append(b.result.Secrets, variables.Values[name])
			}
		}
	}
	maps.Copy(variables.Values, k.Spec.PostBuild.Substitute)
	maps.Copy(variables.Values, b.Variables.Values)
	return variables
}

// dataOf reads a ConfigMap or a Secret from the files, or else from the cluster.
func (b *builder) dataOf(name model.ObjectName, optional bool) (data map[string]string, isKnown bool) {
	if o := b.known[name]; o != nil && o.Sops == nil {
		data = map[string]string{}
		for key, value := range o.Data {
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && name.Kind == "Secret" {
				value = string(decoded)
			}
			data[key] = value
		}
		maps.Copy(data, o.StringData)
		return data, true
	}
	if b.ReadLive == nil {
		return nil, false
	}
	data, found, err := b.ReadLive(name)
	return data, err == nil && (found || (optional && b.known[name] == nil))
}
