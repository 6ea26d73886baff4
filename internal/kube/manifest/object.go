package manifest

import (
	"encoding/json"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Object is a document of a manifest, and where in the API it belongs.
type Object struct {
	*unstructured.Unstructured
	Resource cluster.Resource
}

// Named returns an object that has nothing but a kind and a name.
func Named(resource cluster.Resource, namespace, name string) *Object {
	o := &Object{&unstructured.Unstructured{}, resource}
	o.SetGroupVersionKind(resource.GroupVersionKind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

// With returns another form of the same object, such as the live one.
func (o *Object) With(content *unstructured.Unstructured) *Object {
	return &Object{content, o.Resource}
}

// Copy returns a copy that the caller may change.
func (o *Object) Copy() *Object { return o.With(o.DeepCopy()) }

// ID identifies the object.
func (o *Object) ID() ID { return IDOf(o.Unstructured) }

// Is reports whether the object is of that kind, in any version.
func (o *Object) Is(kind schema.GroupKind) bool { return o.GroupVersionKind().GroupKind() == kind }

// ID is the same for one object under every version of its API.
type ID struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// IDOf identifies a document.
func IDOf(document *unstructured.Unstructured) ID {
	return ID{document.GroupVersionKind().GroupKind(), document.GetNamespace(), document.GetName()}
}

// String reads like "Deployment shop/web".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind.Kind + " " + id.Name
	}
	return id.Kind.Kind + " " + id.Namespace + "/" + id.Name
}

// Names lists objects for a message.
func Names(objects []*Object) string {
	var names []string
	for _, o := range objects {
		names = append(names, o.ID().String())
	}
	return strings.Join(names, ", ")
}

// Filter returns, in a new slice, the objects that pass a test.
func Filter(objects []*Object, passes func(*Object) bool) (passed []*Object) {
	for _, o := range objects {
		if passes(o) {
			passed = append(passed, o)
		}
	}
	return passed
}

// EncodeJSON is for trees that were decoded from JSON, which always encode.
func EncodeJSON(tree any) []byte {
	encoded, _ := json.Marshal(tree)
	return encoded
}

// Overlay returns a copy of labels or annotations with the given entries set. An
// entry whose value is empty is removed.
func Overlay(base, entries map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	for key, value := range entries {
		if value == "" {
			delete(merged, key)
		} else {
			merged[key] = value
		}
	}
	return merged
}
