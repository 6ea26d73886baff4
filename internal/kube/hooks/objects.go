package hooks

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Find returns the first of the hooks that has an object, and the object's form there.
// namespace is that of the hooks' release.
func Find(hooks []*Hook, id manifest.ID, namespace string) (*Hook, *unstructured.Unstructured) {
	for _, hook := range hooks {
		if hook.Name != id.Name && !strings.HasSuffix(hook.Kind, "List") {
			continue
		}
		documents, _ := manifest.Parse(context.Background(), hook.Manifest) // One that cannot be read has made nothing.
		for _, document := range documents {
			found := manifest.IDOf(document)
			inNamespace := id.Namespace == "" || id.Namespace == cmp.Or(found.Namespace, namespace)
			if found.Kind == id.Kind && found.Name == id.Name && inNamespace {
				return hook, document
			}
		}
	}
	return nil, nil
}
