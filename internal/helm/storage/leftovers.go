package storage

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// maxLeftovers keeps the list well inside the limit on annotations.
const maxLeftovers = 500

// leftover is the stored form of an object that is still to be deleted.
type leftover struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// EncodeLeftovers returns the value of Labels.Leftovers. A very long list is cut at its end.
func EncodeLeftovers(objects []*manifest.Object) string {
	var listed []leftover
	for _, o := range objects[:min(len(objects), maxLeftovers)] {
		listed = append(listed, leftover{o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName()})
	}
	if listed == nil {
		return ""
	}
	return string(manifest.EncodeJSON(listed))
}

// DecodeLeftovers returns documents with nothing but a kind and a name.
func DecodeLeftovers(encoded string) (documents []*unstructured.Unstructured) {
	var listed []leftover
	_ = json.Unmarshal([]byte(encoded), &listed) // A list that cannot be read names nothing to delete.
	for _, each := range listed {
		document := &unstructured.Unstructured{Object: map[string]any{"apiVersion": each.APIVersion, "kind": each.Kind}}
		document.SetNamespace(each.Namespace)
		document.SetName(each.Name)
		documents = append(documents, document)
	}
	return documents
}

func namesOfLeftovers(encoded string) string {
	var names []string
	for _, document := range DecodeLeftovers(encoded) {
		names = append(names, manifest.IDOf(document).String())
	}
	return strings.Join(names, ", ")
}
