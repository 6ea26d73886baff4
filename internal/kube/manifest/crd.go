package manifest

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// KindsDefinedBy returns what a CRD serves, and nothing for another object.
func KindsDefinedBy(document *unstructured.Unstructured) []cluster.Resource {
	if IDOf(document).Kind != CRD {
		return nil
	}
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(document.Object, append([]string{"spec"}, path...)...)
		return value
	}
	field, _, _ := unstructured.NestedFieldNoCopy(document.Object, "spec", "versions")
	versions, _ := field.([]any)
	var kinds []cluster.Resource
	for _, entry := range versions {
		version, _ := entry.(map[string]any)
		if name, _ := version["name"].(string); version["served"] == true {
			gvk := schema.GroupVersionKind{Group: text("group"), Version: name, Kind: text("names", "kind")}
			kinds = append(kinds, cluster.NewResource(gvk, text("names", "plural"), text("scope") == string(apiextensionsv1.NamespaceScoped)))
		}
	}
	return kinds
}
