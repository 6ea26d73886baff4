package parity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

func compareIDs(a, b objectID) int { return strings.Compare(a.String(), b.String()) }

// object is a live object, or one that a manifest states.
type object struct {
	uid     types.UID
	content tree
	// fields holds each scalar as JSON, by a path such as spec.ports[53/UDP].name.
	fields map[string]string
	// lists holds the keys of each list's items, in order.
	lists map[string][]string
	// managedFields is empty for an object of a manifest.
	managedFields []metav1.ManagedFieldsEntry
	// hadStringData is set for a Secret whose manifest gave its data in that field.
	hadStringData bool
}

// newObject drops what the API server assigns, since it differs between any two objects.
func newObject(content tree) *object {
	u := unstructured.Unstructured{Object: content}
	o := &object{uid: u.GetUID(), content: content, managedFields: u.GetManagedFields(), fields: map[string]string{}, lists: map[string][]string{}}
	assigned := []string{"status", "metadata uid", "metadata resourceVersion", "metadata creationTimestamp", "metadata generation", "metadata managedFields"}
	switch u.GetKind() {
	case "Service":
		assigned = append(assigned, "spec clusterIP", "spec clusterIPs")
	case "Pod":
		assigned = append(assigned, "spec nodeName")
	case "Job":
		assigned = append(assigned, "spec selector", "spec template metadata labels controller-uid", "spec template metadata labels batch.kubernetes.io/controller-uid")
	case "Secret":
		o.hadStringData = content["stringData"] != nil
		foldStringData(content)
	}
	for _, path := range assigned {
		unstructured.RemoveNestedField(content, strings.Fields(path)...)
	}
	for name, value := range content {
		o.flatten(name, value)
	}
	return o
}

// foldStringData does to a manifest's Secret what the API server does.
func foldStringData(secret tree) {
	texts, _ := secret["stringData"].(tree)
	for key, text := range texts {
		_ = unstructured.SetNestedField(secret, encode(text.(string)), "data", key) // data is a map, if it is there.
	}
	delete(secret, "stringData")
}

func (o *object) flatten(path string, value any) {
	switch node := value.(type) {
	case tree:
		if len(node) == 0 {
			o.fields[path] = "{}"
		}
		for name, child := range node {
			o.flatten(path+"."+name, child)
		}
	case []any:
		for i, item := range node {
			key := itemKey(item, i)
			for slices.Contains(o.lists[path], key) {
				key += " again"
			}
			o.lists[path] = append(o.lists[path], key)
			o.flatten(path+"["+key+"]", item)
		}
	default:
		o.fields[path] = toJSON(value)
	}
}

// itemKey names a list's item as Kubernetes does, so that one item more or less
// is one difference, and does not shift all the others.
func itemKey(item any, index int) string {
	fields, _ := item.(tree)
	for _, name := range []string{"port", "containerPort"} {
		if number, isPort := fields[name]; isPort {
			return fmt.Sprintf("%v/%v", number, fields["protocol"])
		}
	}
	for _, name := range []string{"mountPath", "name"} {
		if key, found := fields[name].(string); found {
			return key
		}
	}
	return fmt.Sprint(index)
}

func toJSON(value any) string {
	text, _ := json.Marshal(value) // All values here are plain data.
	return string(text)
}

func annotationPath(name string) string { return "metadata.annotations." + name }

// The methods below accept nil, which is an object that is not there.

func (o *object) field(path string) string {
	if o == nil {
		return ""
	}
	return o.fields[path]
}

func (o *object) isHook() bool { return o.field(annotationPath(hookAnnotation)) != "" }

func (o *object) isKept() bool { return o.field(annotationPath(keepAnnotation)) == `"keep"` }

// has reports whether the object has a field at the path or below it.
func (o *object) has(path string) bool {
	if o == nil {
		return false
	}
	for field := range o.fields {
		if within(field, path) {
			return true
		}
	}
	return false
}

func within(field, path string) bool {
	rest, found := strings.CutPrefix(field, path)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// holds reports whether a live object has every field that a manifest states.
func (o *object) holds(stated *object) bool {
	if o == nil || stated == nil {
		return false
	}
	for path, value := range stated.fields {
		// Objects are read as v1, whichever version wrote them. A blank is there to be filled in.
		if o.fields[path] != value && path != "apiVersion" && value != "{}" && value != `""` {
			return false
		}
	}
	return true
}
