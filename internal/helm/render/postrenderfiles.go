package render

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	// fileAnnotation is how Helm 4 follows an object through a post-renderer, back to its template.
	fileAnnotation = "postrenderer.helm.sh/postrender-filename"
	// noFile stands in fileAnnotation for an object that is to be left out of the result.
	noFile = "-"
)

// fileObject is an object and the name of the template that it came from.
type fileObject struct {
	file   string
	object *unstructured.Unstructured
}

// postRendering is all that is done to the output of Helm 4's templates.
type postRendering struct {
	specs []model.PostRenderer
	model.Rendering
	// abridged is filled with the documents that the result has only in short.
	abridged abridged
}

func (p postRendering) usesKustomize() bool {
	return slices.ContainsFunc(p.specs, func(spec model.PostRenderer) bool { return spec.Kustomize != nil })
}

// run takes and returns the output of each template. By default the objects of all templates,
// hooks included, are post-rendered as one stream.
func (p postRendering) run(ctx context.Context, files map[string]string) (map[string]string, error) {
	switch {
	case !p.usesKustomize() && !p.SetsMetadata():
		return files, nil
	case p.Hooks != model.HooksSeparate && p.Hooks != model.HooksLeftOut:
		return p.runOn(ctx, files, "")
	}
	// Joining the two streams adds line breaks, after which a short document would not be recognised.
	p.abridged = nil
	hookFiles, otherFiles, err := partHooks(files)
	if err == nil && p.Hooks == model.HooksSeparate {
		hookFiles, err = p.runOn(ctx, hookFiles, "hooks-")
	}
	if err != nil {
		return nil, err
	}
	otherFiles, err = p.runOn(ctx, otherFiles, "manifests-")
	for file, text := range otherFiles {
		appendDocuments(hookFiles, file, text)
	}
	return hookFiles, err
}

// partHooks parts the output of each template into its hooks and its other documents.
func partHooks(files map[string]string) (hookFiles, otherFiles map[string]string, err error) {
	hooks, others, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	hookFiles, otherFiles = map[string]string{}, map[string]string{}
	for _, hook := range hooks {
		appendDocuments(hookFiles, hook.Path, hook.Manifest)
	}
	for _, other := range others {
		appendDocuments(otherFiles, other.Name, other.Content)
	}
	return hookFiles, otherFiles, err
}

func appendDocuments(files map[string]string, file, text string) {
	if earlier, has := files[file]; has {
		text = earlier + "\n---\n" + text
	}
	files[file] = text
}

// runOn post-renders files as one stream, and sorts the objects into their templates again.
// stream goes into the name of the file for an object that has lost track of its template.
func (p postRendering) runOn(ctx context.Context, files map[string]string, stream string) (map[string]string, error) {
	parse := manifest.Parse
	if p.SetsMetadata() {
		parse = parseAsKustomize
	}
	objects, err := parseFiles(ctx, files, parse)
	if err != nil {
		return nil, err
	}
	if !p.usesKustomize() {
		return p.writeWithMetadata(objects)
	}
	var changed []*yaml.RNode
	for _, text := range streamsOf(objects) {
		text, err := postRender(ctx, text, p.specs)
		if err != nil {
			return nil, err
		}
		nodes, err := kio.ParseAll(text)
		if err != nil {
			return nil, err
		}
		changed = append(changed, nodes...)
	}
	files, err = sortIntoFiles(changed, stream)
	if err != nil || !p.SetsMetadata() {
		return files, err
	}
	objects, err = parseFiles(ctx, files, parse)
	if err != nil {
		return nil, err
	}
	return p.writeWithMetadata(objects)
}

// parser reads the objects of a YAML document.
type parser func(context.Context, string) ([]*unstructured.Unstructured, error)

func parseFiles(ctx context.Context, files map[string]string, parse parser) (objects []fileObject, err error) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(path.Base(file), "_") {
			continue
		}
		documents := releaseutil.SplitManifests(files[file])
		order := slices.Collect(maps.Keys(documents))
		sort.Sort(releaseutil.BySplitManifestsOrder(order))
		for _, key := range order {
			// Parse names this source in its errors.
			parsed, err := parse(ctx, "# Source: "+file+"\n"+documents[key])
			if err != nil {
				return nil, err
			}
			for _, object := range parsed {
				objects = append(objects, fileObject{file, object})
			}
		}
	}
	return objects, nil
}

// streamsOf returns the manifests to post-render, which is usually one.
//
// Kustomize cannot have two objects of one kind and name, but a chart can: a hook often
// has the name of an ordinary object, or of another hook. The second of that name then
// goes into a second manifest, and so on. Each manifest is filled up with the other
// objects, marked noFile, because a patch whose target is missing is an error.
func streamsOf(objects []fileObject) []string {
	var ids []manifest.ID
	byID, count := map[manifest.ID][]fileObject{}, 0
	for _, o := range objects {
		id := manifest.IDOf(o.object)
		if byID[id] == nil {
			ids = append(ids, id)
		}
		byID[id] = append(byID[id], o)
		count = max(count, len(byID[id]))
	}
	streams := make([]string, count)
	for i := range streams {
		var text strings.Builder
		for _, id := range ids {
			o := fileObject{noFile, byID[id][0].object}
			if i < len(byID[id]) {
				o = byID[id][i]
			}
			fmt.Fprintf(&text, "---\n%s\n", manifest.EncodeJSON(o.annotated()))
		}
		streams[i] = text.String()
	}
	return streams
}

// annotated returns the object with fileAnnotation. Unstructured's own setter would
// drop all other annotations if one of them were not a string.
func (o fileObject) annotated() map[string]any {
	content := maps.Clone(o.object.Object)
	givenMetadata, _ := content["metadata"].(map[string]any)
	givenAnnotations, _ := givenMetadata["annotations"].(map[string]any)
	fields, annotations := map[string]any{}, map[string]any{}
	maps.Copy(fields, givenMetadata)
	maps.Copy(annotations, givenAnnotations)
	content["metadata"], fields["annotations"], annotations[fileAnnotation] = fields, annotations, o.file
	return content
}

func sortIntoFiles(nodes []*yaml.RNode, stream string) (map[string]string, error) {
	byFile := map[string][]*yaml.RNode{}
	for i, node := range nodes {
		file := node.GetAnnotations()[fileAnnotation]
		if file == "" {
			// A patch has replaced the annotations. This is Helm's name for such an object.
			file = fmt.Sprintf("generated-by-postrender-%s%d.yaml", stream, i)
		}
		if err := node.PipeE(yaml.ClearAnnotation(fileAnnotation)); err != nil {
			return nil, err
		}
		byFile[file] = append(byFile[file], node)
	}
	delete(byFile, noFile)
	files := map[string]string{}
	for file, nodes := range byFile {
		text, err := kio.StringAll(nodes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		files[file] = text
	}
	return files, nil
}
