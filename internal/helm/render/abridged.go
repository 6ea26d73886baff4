package render

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// abridged spares Helm's sorting from parsing the documents that post-rendering has just written.
// Helm sorts an object that is no hook by its kind alone, so it gets a document with only that.
// The map has the whole text for each such document. A nil one abridges nothing.
type abridged map[string]string

// add returns what is to be sorted in place of an object's text.
func (a abridged) add(object *unstructured.Unstructured, text string) string {
	annotations, _, err := unstructured.NestedStringMap(object.Object, "metadata", "annotations")
	if _, isHook := annotations[manifest.HookAnnotation]; a == nil || isHook || err != nil {
		return text
	}
	short := fmt.Sprintf("{kind: %+q, number: %d}\n", object.GetKind(), len(a))
	a[short] = text
	return short
}

// whole is the reverse of add.
func (a abridged) whole(document string) string { return cmp.Or(a[document], document) }
