package kustomize

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ui/worktree"
)

// This file follows Flux's Kustomizations from one folder to the next.

// Options say how folders are built.
type Options struct {
	// Variables count in every folder, and before those of a Flux Kustomization.
	Variables Variables
	// Wants tells the kinds that are needed. The others are not substituted or returned.
	Wants func(apiVersion, kind string) bool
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
	// Hidden has, for each variable that it uses, what the files have in place of a value that they do not show, such
	// as the encrypted text. If that differs between two commits, so may the value.
	Hidden map[string]string
	Owner  Owner
}

// Result is what Flux would apply. It is incomplete if one of the Problems is no warning.
type Result struct {
	Documents      []Document
	Problems       []Problem
	Kustomizations Kustomizations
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
		Ref       struct{ Tag, Semver, Commit, Name string }

		// These are of an ArtifactGenerator, a SealedSecret and an ExternalSecret.
		Sources       []generatorSource
		Artifacts     []generatedArtifact
		EncryptedData map[string]string
		Target        struct{ Name string }

		Prune                            *bool
		DeletionPolicy                   string
		Suspend, IgnoreMissingComponents bool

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

	// file is where it is defined, and spec the whole of its spec as JSON.
	file, spec string
	owner      Owner
}

func (o *object) name() model.ObjectName {
	return model.ObjectName{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// builder builds one of the folders that the user has named, and all that it leads to. Two of those
// may be two clusters, whose objects have the same names.
type builder struct {
	Options
	result *Result
	// all are the builders of one call of Build, and id is the path of this one's folder in the work tree.
	all []*builder
	id  string
	// placed has the indexes in Documents of each object from each file. A folder may be built twice, since
	// the Kustomization that Flux begins with is among its own objects.
	placed map[string][]int
	// known has the ConfigMaps, Secrets, sources and Kustomizations so far, and pending the Kustomizations yet to be built.
	known   map[model.ObjectName]*object
	pending []*object
}

// Build builds folders, and those of the Flux Kustomizations in them.
func Build(dirs []string, options Options) Result {
	result, placed := &Result{Kustomizations: Kustomizations{}}, map[string][]int{}
	all := make([]*builder, len(dirs))
	for i, dir := range dirs {
		dir = worktree.Resolve(dir)
		all[i] = &builder{Options: options, result: result, all: all[:i+1], placed: placed, known: map[model.ObjectName]*object{}}
		all[i].id = dir
		if options.WorkTree != nil {
			all[i].id = strings.TrimPrefix(dir, options.WorkTree.Root)
		}
		all[i].add(checkout{root: worktree.RootOf(dir)}, dir, additions{}, nil)
	}
	for _, b := range all {
		b.all = all
		for len(b.pending) > 0 {
			at := b.nextPending()
			next := b.pending[at]
			b.pending = slices.Delete(b.pending, at, at+1)
			b.follow(next)
		}
	}
	return *result
}

// nextPending begins with the Kustomization of the user's folder, which may patch the others. After
// that, one may make the source of another, or the ConfigMap with its variables.
func (b *builder) nextPending() int {
	for _, isReady := range []func(*object) bool{
		func(k *object) bool {
			return b.WorkTree != nil && filepath.Join(b.WorkTree.Root, k.Spec.Path) == b.WorkTree.Root+b.id
		},
		func(k *object) bool { return b.hasItsSource(k) && b.hasItsVariables(k) },
		b.hasItsSource,
	} {
		if at := slices.IndexFunc(b.pending, isReady); at >= 0 {
			return at
		}
	}
	return 0
}

// lookup prefers the builder's own object to that of another folder.
func (b *builder) lookup(name model.ObjectName) *object {
	for _, each := range slices.Concat([]*builder{b}, b.all) {
		if found := each.known[name]; found != nil {
			return found
		}
	}
	return nil
}

func (b *builder) hasItsSource(k *object) bool {
	generator, _ := b.generatorOf(k.source())
	return k.source().Kind != kindExternalArtifact || generator != nil
}

func (b *builder) idOf(k *object) string {
	if k == nil {
		return ""
	}
	return fmt.Sprint(b.id, " ", k.name())
}

func (b *builder) warn(file, format string, args ...any) {
	b.result.Problems = append(b.result.Problems, Problem{File: file, Message: fmt.Sprintf(format, args...), Warning: true})
}

// add builds one folder. by is the Flux Kustomization that names it, if any.
func (b *builder) add(from checkout, dir string, added additions, by *object) {
	output, problem := build(from.root, dir, added)
	if problem != nil {
		problem.File = from.original(problem.File)
		b.result.Problems = append(b.result.Problems, *problem)
		return
	}
	output = slices.DeleteFunc(output, func(each built) bool {
		return !b.Wants(each.GetApiVersion(), each.GetKind()) && each.GetKind() != "Kustomization" && each.GetKind() != kindArtifactGenerator
	})
	documents := make([]Document, len(output))
	for i, each := range output {
		documents[i] = Document{File: from.original(each.file), Owner: Owner{b.idOf(by), b.id, forbidsPruning(each.GetLabels(), each.GetAnnotations())}}
		documents[i].Text, _ = each.AsYAML() // Kustomize has just parsed it.
		if kind := each.GetKind(); kind == "ConfigMap" || strings.HasSuffix(kind, "Secret") {
			b.remember(documents[i])
		}
	}
	variables := b.variablesOf(by)
	for i, each := range output {
		d := documents[i]
		text, unset, err := variables.Substitute(d.Text)
		if err != nil {
			b.result.Problems = append(b.result.Problems, Problem{File: d.File, Message: fmt.Sprintf("%s %s: %v", each.GetKind(), each.GetName(), err)})
			continue
		}
		d.Hidden = b.hiddenVariables(by, d.Text)
		d.Text, d.Unset = text, unset
		if each.GetKind() != "HelmRelease" {
			b.remember(d)
		}
		b.place(fmt.Sprint(d.File, each.GetKind(), each.GetNamespace(), "/", each.GetName()), d)
	}
}

// place keeps both of two objects that two Kustomizations make from one file, as for two clusters.
func (b *builder) place(key string, d Document) {
	for _, at := range b.placed[key] {
		earlier := b.result.Documents[at].Owner
		if (earlier.id == "" && d.Owner.id != "") || earlier.String() == d.Owner.String() {
			b.result.Documents[at] = d
			return
		}
	}
	b.placed[key] = append(b.placed[key], len(b.result.Documents))
	b.result.Documents = append(b.result.Documents, d)
}

// remember passes over an object that does not decode. If a release needs it, that is reported there.
func (b *builder) remember(d Document) {
	o := &object{file: d.File, owner: d.Owner}
	var whole struct{ Spec json.RawMessage }
	if (yaml.Unmarshal(d.Text, o) != nil && o.Kind != "Kustomization") || yaml.Unmarshal(d.Text, &whole) != nil {
		return
	}
	o.spec = string(whole.Spec)
	if name, makesOne := o.madeSecret(); makesOne {
		b.known[name] = o
		return
	}
	earlier := b.known[o.name()]
	isFlux := o.Kind == "Kustomization" && strings.HasPrefix(o.APIVersion, "kustomize.toolkit.fluxcd.io/")
	switch {
	case isFlux && earlier != nil && (earlier.file == o.file || earlier.Spec.Path == o.Spec.Path):
		// If it is still pending, it is built as it is now.
		*earlier = *o
		return
	case isFlux:
		b.pending = append(b.pending, o)
	}
	b.known[o.name()] = o
}

func (b *builder) follow(k *object) {
	noted := k.kustomization()
	from, dir, err := b.folderOf(k)
	defer from.close()
	if err != nil {
		b.warn(k.file, "%s is not followed: %v", k.name(), err)
		noted.notFollowed, noted.definition = err.Error(), k.spec
		if source := b.lookup(k.source()); source != nil {
			noted.definition += source.spec
		}
	}
	b.result.Kustomizations[b.idOf(k)] = noted
	if err != nil {
		return
	}
	spec := &k.Spec
	added := additions{annotations: spec.CommonMetadata.Annotations, Kustomization: types.Kustomization{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix, Patches: spec.Patches, Images: spec.Images,
	}}
	for _, component := range spec.Components {
		if !spec.IgnoreMissingComponents || exists(filepath.Join(dir, component)) {
			added.Components = append(added.Components, filepath.Join(".", component))
		}
	}
	b.add(from, dir, added, k)
}
