package lint

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	yamlnodes "go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fieldpath "k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/deploy"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

type schemaNode = apiextensionsv1.JSONSchemaProps

// rootSchema is the CRD's, with the metadata that every CRD leaves to the server.
var rootSchema = sync.OnceValue(func() *schemaNode {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(deploy.CRD, &crd); err != nil {
		panic(err)
	}
	metadata := schemaNode{Type: "object", Required: []string{"name"}, Properties: map[string]schemaNode{}}
	for each := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(each.Tag.Get("json"), ",")
		metadata.Properties[name] = schemaNode{}
	}
	text := schemaNode{Type: "string"}
	texts := schemaNode{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Schema: &text}}
	maps.Copy(metadata.Properties, map[string]schemaNode{"name": text, "namespace": text, "labels": texts, "annotations": texts})
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	root.Properties["metadata"], root.Properties["status"] = metadata, schemaNode{}
	root.Required = append(root.Required, "metadata")
	return root
})

var typeNames = map[string]string{
	"object": "a map", "array": "a list", "string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
}

// checker walks one document. Its messages quote no value that could be secret.
type checker struct {
	file     string
	findings []Finding
	// unusable is set once the document cannot be decoded.
	unusable bool
}

func (c *checker) report(at *yamlnodes.Node, format string, args ...any) {
	c.findings = append(c.findings, Finding{File: c.file, Line: at.Line, Message: fmt.Sprintf(format, args...)})
}

// helmRelease checks a document, and decodes it if it can.
func (c *checker) helmRelease(root *yamlnodes.Node) *v1.HelmRelease {
	if c.check(root, root, rootSchema(), ""); c.unusable {
		return nil
	}
	hr := &v1.HelmRelease{}
	if err := yaml.Unmarshal(encode(root), hr); err != nil {
		c.report(root, "it cannot be read as a HelmRelease: %v", err)
		return nil
	}
	metadata := hr.ObjectMeta
	metadata.Namespace = cmp.Or(metadata.Namespace, metav1.NamespaceDefault)
	for _, problem := range validation.ValidateObjectMeta(&metadata, true, validation.NameIsDNSSubdomain, fieldpath.NewPath("metadata")) {
		_, key, _ := strings.Cut(problem.Field, ".")
		// The rest of the message is a regular expression.
		message, _, _ := strings.Cut(problem.Error(), " (e.g.")
		c.findings, hr = append(c.findings, Finding{File: c.file, Line: lineOf(root, "metadata", key), Message: message}), nil
	}
	return hr
}

// check compares a node with its schema. at is where its key is.
func (c *checker) check(at, node *yamlnodes.Node, want *schemaNode, path string) {
	have := typeOf(node)
	switch {
	case have == "null":
	case want.Type != "" && have != want.Type:
		c.unusable = true
		c.report(at, "%s must be %s, not %s%s", path, typeNames[want.Type], typeNames[have], quoteHint(want.Type, node))
	case have == "object":
		c.checkMap(at, node, want, path)
	case have == "array":
		item := &schemaNode{}
		if want.Items != nil {
			item = want.Items.Schema
		}
		for i, child := range node.Content {
			c.check(child, resolved(child), item, fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		c.checkScalar(node, want, path)
	}
}

func quoteHint(want string, node *yamlnodes.Node) string {
	switch {
	case node.Kind != yamlnodes.ScalarNode || want == "object" || want == "array":
		return ""
	case want == "string":
		return ": put it in quotes"
	}
	return ": write it without quotes or a unit"
}

func (c *checker) checkScalar(node *yamlnodes.Node, want *schemaNode, path string) {
	var allowed []string
	for _, each := range want.Enum {
		allowed = append(allowed, strings.Trim(string(each.Raw), `"`))
	}
	if len(allowed) > 0 && !slices.Contains(allowed, node.Value) {
		c.report(node, "%s must be one of %s, not %q", path, strings.Join(allowed, ", "), node.Value)
	}
	if want.Pattern != "" && !regexp.MustCompile(want.Pattern).MatchString(node.Value) {
		c.report(node, "%s: %q is not a valid name", path, node.Value)
	}
}

func (c *checker) checkMap(at, node *yamlnodes.Node, want *schemaNode, path string) {
	if strings.HasPrefix(path, "spec.valuesFrom[") && strings.HasSuffix(path, "]") && !c.checkValuesSource(node, path) {
		return
	}
	seen, within := map[string]int{}, strings.TrimPrefix(path+".", ".")
	for _, each := range fieldsOf(node) {
		key := each.key.Value
		if first := seen[key]; first > 0 {
			c.report(each.key, "%s is given twice, first on line %d", within+key, first)
		}
		seen[key] = each.key.Line
		child, known := want.Properties[key]
		if want.AdditionalProperties != nil {
			child = *want.AdditionalProperties.Schema
		}
		if known || len(want.Properties) == 0 {
			c.check(each.key, each.value, &child, within+key)
		} else {
			c.report(each.key, "unknown field %s: %s", within+key, suggest(want, path, key))
		}
	}
	for _, key := range want.Required {
		if nodeAt(node, key) == nil {
			c.unusable = true
			c.report(at, "%s is missing", within+key)
		}
	}
}

// checkValuesSource reports whether an entry of valuesFrom is worth a closer look.
func (c *checker) checkValuesSource(node *yamlnodes.Node, path string) bool {
	if reference := map[string]string{"ConfigMap": "configMapKeyRef", "Secret": "secretKeyRef"}[textAt(node, "kind")]; reference != "" {
		c.report(node, "%s has Flux 2's form: write %s: {name: %s, key: %s}", path, reference, textAt(node, "name"), cmp.Or(textAt(node, "valuesKey"), "values.yaml"))
		return false
	}
	references := slices.DeleteFunc(fieldsOf(node), func(each field) bool { return !strings.HasSuffix(each.key.Value, "Ref") || each.value.Tag == "!!null" })
	if len(references) != 1 {
		c.report(node, "%s needs exactly one of configMapKeyRef, secretKeyRef, externalSourceRef and chartFileRef", path)
	}
	return true
}
