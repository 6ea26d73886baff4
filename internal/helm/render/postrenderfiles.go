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

// postRenderFiles post-renders as Helm 4 does by default: the objects of all templates,
// hooks included, go in as one stream, and come out sorted into their templates again.
func postRenderFiles(ctx context.Context, files map[string]string, specs []model.PostRenderer) (map[string]string, error) {
	if !slices.ContainsFunc(specs, func(spec model.PostRenderer) bool { return spec.Kustomize != nil }) {
		return files, nil
	}
	objects, err := parseFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	var changed []*yaml.RNode
	for _, stream := range streamsOf(objects) {
		text, err := postRender(ctx, stream, specs)
		if err != nil {
			return nil, err
		}
		nodes, err := kio.ParseAll(text)
		if err != nil {
			return nil, err
		}
		changed = append(changed, nodes...)
	}
	return sortIntoFiles(changed)
}

func parseFiles(ctx context.Context, files map[string]string) (objects []fileObject, err error) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(path.Base(file), "_") {
			continue
		}
		documents := releaseutil.SplitManifests(files[file])
		order := slices.Collect(maps.Keys(documents))
		sort.Sort(releaseutil.BySplitManifestsOrder(order))
		for _, key := range order {
			// Parse names this source in its errors.
			parsed, err := manifest.Parse(ctx, "# Source: "+file+"\n"+documents[key])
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

func sortIntoFiles(nodes []*yaml.RNode) (map[string]string, error) {
	byFile := map[string][]*yaml.RNode{}
	for i, node := range nodes {
		file := node.GetAnnotations()[fileAnnotation]
		if file == "" {
			// A patch has replaced the annotations. This is Helm's name for such an object.
			file = fmt.Sprintf("generated-by-postrender-%d.yaml", i)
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
