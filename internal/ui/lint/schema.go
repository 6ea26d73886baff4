package lint

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/helmoperator/helm-operator/deploy"
)

type schemaNode = spec.Schema

// dialect is what the checker knows of one API.
type dialect struct {
	schema *schemaNode
	// otherFields says what to do about the fields that people bring from the other API.
	other       string
	otherFields map[string]string
	// checkValuesSource reports whether an entry of valuesFrom is worth a closer look.
	checkValuesSource func(c *checker, node *yamlnodes.Node, path string) bool
}

// crdSchema is the schema of the operator's CRD. A CRD does not describe metadata,
// which the API server checks by itself, so that is added here. The status may be
// anything, because applying a file ignores it.
func crdSchema() *schemaNode {
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema *schemaNode }
			}
		}
	}
	text, err := utilyaml.ToJSON(deploy.CRD)
	if err := errors.Join(err, json.Unmarshal(text, &crd)); err != nil {
		panic(err) // The CRD is generated, and compiled in.
	}
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	root.Properties["metadata"], root.Properties["status"] = metadataSchema(), schemaNode{}
	return root.AddRequired("metadata")
}

func metadataSchema() schemaNode {
	metadata := new(schemaNode).Typed("object", "").WithRequired("name")
	for each := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(each.Tag.Get("json"), ",")
		metadata.SetProperty(name, schemaNode{})
	}
	text, texts := *spec.StringProperty(), *spec.MapProperty(spec.StringProperty())
	maps.Copy(metadata.Properties, map[string]schemaNode{"name": text, "namespace": text, "labels": texts, "annotations": texts})
	return *metadata
}

// violations holds what a schema refuses, by the path of the field: spec.dependsOn[0].name.
type violations map[string][]*openapierrors.Validation

// validateDocument runs the validator that the API server runs on custom resources.
// apiextensions-apiserver only wraps it, and would link CEL and OpenTelemetry into the
// operator. The error holds what the validator reports without a path.
func validateDocument(schema *schemaNode, text []byte) (violations, error) {
	var object map[string]any
	if err := utilyaml.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	dropNulls(object)
	found := violations{}
	var pathless []error
	for _, err := range validate.NewSchemaValidator(schema, nil, "", strfmt.Default).Validate(object).Errors {
		violation, ok := errors.AsType[*openapierrors.Validation](err)
		if !ok {
			pathless = append(pathless, err)
			continue
		}
		path := strings.TrimPrefix(violation.Name, ".")
		found[path] = append(found[path], violation)
	}
	return found, errors.Join(pathless...)
}

// take removes the violations at a path, and returns them.
func (v violations) take(path string) []*openapierrors.Validation {
	found := v[path]
	delete(v, path)
	return found
}

// dropNulls removes fields that are null, as the API server does before it validates.
func dropNulls(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, child any) bool { return child == nil })
		for _, child := range node {
			dropNulls(child)
		}
	case []any:
		for _, child := range node {
			dropNulls(child)
		}
	}
}
