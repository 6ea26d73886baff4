package manifest

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// Parse reads the documents of a manifest, and the items of its lists.
func Parse(ctx context.Context, manifest string) ([]*unstructured.Unstructured, error) {
	var documents []*unstructured.Unstructured
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		var content map[string]any
		if err == nil {
			err = utilyaml.Unmarshal(text, &content)
		}
		if err == nil && len(content) > 0 {
			documents, err = appendDocument(ctx, documents, content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sourceOf(string(text)), err)
		}
	}
}

// Objects is Parse for one document that has been decoded already.
func Objects(ctx context.Context, content map[string]any) ([]*unstructured.Unstructured, error) {
	if len(content) == 0 {
		return nil, nil
	}
	return appendDocument(ctx, nil, content)
}

func appendDocument(ctx context.Context, documents []*unstructured.Unstructured, content map[string]any) (_ []*unstructured.Unstructured, err error) {
	document := &unstructured.Unstructured{Object: content}
	if document.GetAPIVersion() == "" || document.GetKind() == "" {
		return nil, errors.New("an object needs both apiVersion and kind")
	}
	items, hasItems := content["items"]
	if !hasItems || !strings.HasSuffix(document.GetKind(), "List") {
		RememberSecrets(ctx, document)
		return append(documents, document), nil
	}
	list, _ := items.([]any)
	for _, item := range list {
		content, _ := item.(map[string]any)
		if kind := strings.TrimSuffix(document.GetKind(), "List"); content != nil && content["kind"] == nil && content["apiVersion"] == nil {
			content["kind"], content["apiVersion"] = kind, document.GetAPIVersion()
		}
		documents, err = appendDocument(ctx, documents, content)
		if err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// sourceOf names the template that Helm says a document came from.
func sourceOf(text string) string {
	if _, rest, ok := strings.Cut(text, "# Source: "); ok {
		name, _, _ := strings.Cut(rest, "\n")
		return name
	}
	return "the manifest"
}

// RememberSecrets tells the redactor of a Secret's body, which is then masked in any message.
func RememberSecrets(ctx context.Context, document *unstructured.Unstructured) {
	if document.GroupVersionKind().GroupKind() != Secret {
		return
	}
	secrets := redact.From(ctx)
	secrets.AddAll(document.Object["stringData"])
	secrets.AddAll(document.Object["data"])
	data, _ := document.Object["data"].(map[string]any)
	for _, value := range data {
		text, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			secrets.Add(string(decoded))
		}
	}
}
