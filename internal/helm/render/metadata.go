package render

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// helm-controller sets common metadata and origin labels with kustomize's transformers, which
// parse and write each object about ten times over. This file comes to the same text by parsing
// and writing it once.

// parseAsKustomize reads one document by kustomize's rules, under which `yes` and `on` are
// strings. What those refuse, such as a key that occurs twice, is read by Helm's rules.
func parseAsKustomize(ctx context.Context, text string) ([]*unstructured.Unstructured, error) {
	var content map[string]any
	if yaml.Unmarshal([]byte(text), &content) != nil {
		return manifest.Parse(ctx, text)
	}
	if _, isPlain := asDecodedJSON(content); !isPlain {
		encoded, err := json.Marshal(content)
		content = nil
		if err != nil || utiljson.Unmarshal(encoded, &content) != nil {
			return manifest.Parse(ctx, text)
		}
	}
	documents, err := manifest.Objects(ctx, content)
	if err != nil {
		// This error names the template.
		return manifest.Parse(ctx, text)
	}
	return documents, nil
}

// asDecodedJSON gives a YAML tree, in place, the types that it would have if it were read from JSON. isPlain is
// false if it has something that only an encoding as JSON can convert, such as a time, a fraction or binary data.
func asDecodedJSON(node any) (converted any, isPlain bool) {
	isPlain = true
	switch typed := node.(type) {
	case nil, bool, int64:
	case int:
		node = int64(typed)
	case string:
		isPlain = utf8.ValidString(typed)
	case []any:
		for i := 0; i < len(typed) && isPlain; i++ {
			typed[i], isPlain = asDecodedJSON(typed[i])
		}
	case map[string]any:
		for key, value := range typed {
			typed[key], isPlain = asDecodedJSON(value)
			if !isPlain || !utf8.ValidString(key) {
				return node, false
			}
		}
	default:
		isPlain = false
	}
	return node, isPlain
}

// writeWithMetadata sets the labels and annotations on the objects, and returns the text of each template.
func (p postRendering) writeWithMetadata(objects []fileObject) (map[string]string, error) {
	texts := map[string][]string{}
	for _, o := range objects {
		metadata, isMap := o.object.Object["metadata"].(map[string]any)
		if !isMap {
			return nil, fmt.Errorf("%s: a %s needs a metadata.name that is a string", o.file, o.object.GetKind())
		}
		setEntries(metadata, "annotations", p.CommonAnnotations)
		setEntries(metadata, "labels", p.CommonLabels, p.OriginLabels)
		text, err := yaml.Marshal(o.object.Object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.file, err)
		}
		texts[o.file] = append(texts[o.file], p.abridged.add(o.object, string(text)))
	}
	files := map[string]string{}
	for file, documents := range texts {
		files[file] = strings.Join(documents, "---\n")
	}
	return files, nil
}

// setEntries sets labels or annotations, and removes the field if it is left empty. A field
// that is no map stays as it is, for the check of the manifest to report.
func setEntries(metadata map[string]any, field string, layers ...map[string]string) {
	entries, isMap := metadata[field].(map[string]any)
	if !isMap && metadata[field] != nil {
		return
	}
	if entries == nil {
		entries = map[string]any{}
	}
	for _, layer := range layers {
		for key, value := range layer {
			entries[key] = value
		}
	}
	metadata[field] = entries
	if len(entries) == 0 {
		delete(metadata, field)
	}
}
