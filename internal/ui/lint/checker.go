package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fieldpath "k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"sigs.k8s.io/yaml"
)

var typeNames = map[string]string{
	"object": "a map", "array": "a list", "string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"null": "empty",
}

// checker goes through the YAML nodes of one document, to give each violation of the
// schema a line and a message. It also finds unknown and repeated keys, which a schema
// does not refuse. Its messages quote no value that could be secret.
type checker struct {
	*dialect
	// patch is set for a kustomize patch, which may leave out any field.
	patch bool
	// variables is set if a text such as ${NAME} may stand for any value.
	variables bool

	file     string
	findings []Finding
	// unreported holds the violations whose field the checker has yet to reach.
	unreported violations
	// unplaced is what the validator has reported without a path.
	unplaced error
	// unusable is set once the document cannot be decoded.
	unusable bool
}

func (c *checker) report(at *yamlnodes.Node, format string, args ...any) {
	c.findings = append(c.findings, Finding{File: c.file, Line: at.Line, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) warn(at *yamlnodes.Node, format string, args ...any) {
	c.findings = append(c.findings, Finding{File: c.file, Line: at.Line, Message: fmt.Sprintf(format, args...), Warning: true})
}

// checkFields checks a document against the schema.
func (c *checker) checkFields(root *yamlnodes.Node) {
	c.unreported, c.unplaced = validateDocument(c.schema, encode(root))
	c.check(root, root, c.schema, "")
	// YAML reads a key such as `on` as "true", so the validator's path may match no node.
	if len(c.findings) == 0 && len(c.unreported) > 0 {
		c.report(root, "%s is not valid: put its key and its value in quotes", slices.Min(slices.Collect(maps.Keys(c.unreported))))
		c.unusable = true
	}
}

// decode checks a document, and reports whether it could be decoded into hr, whose metadata is given too.
func (c *checker) decode(root *yamlnodes.Node, hr any, decoded *metav1.ObjectMeta) bool {
	c.checkFields(root)
	if c.unusable {
		return false
	}
	if err := cmp.Or(c.unplaced, yaml.Unmarshal(encode(root), hr)); err != nil {
		c.report(root, "it cannot be read as a HelmRelease: %v", err)
		return false
	}
	metadata := *decoded
	metadata.Namespace = cmp.Or(metadata.Namespace, metav1.NamespaceDefault)
	problems := validation.ValidateObjectMeta(&metadata, true, validation.NameIsDNSSubdomain, fieldpath.NewPath("metadata"))
	for _, problem := range problems {
		_, key, _ := strings.Cut(problem.Field, ".")
		// Cut off the examples and the regular expression that end the message.
		message, _, _ := strings.Cut(problem.Error(), " (e.g.")
		c.findings = append(c.findings, Finding{File: c.file, Line: lineOf(root, "metadata", key), Message: message})
	}
	return len(problems) == 0
}

// check reports on a node and all below it. at is where its key is.
func (c *checker) check(at, node *yamlnodes.Node, want *schemaNode, path string) {
	found := c.unreported.take(path)
	if c.variables && isVariable(node) {
		return
	}
	if slices.ContainsFunc(found, func(each *openapierrors.Validation) bool { return each.Code() == openapierrors.InvalidTypeCode }) {
		c.unusable = true
		c.reportType(at, node, want, path)
		return
	}
	for _, violation := range found {
		c.report(node, "%s", describe(violation, node, want, path))
		c.unusable = c.unusable || want.Pattern == durationPattern
	}
	switch node.Kind {
	case yamlnodes.MappingNode:
		c.checkMap(at, node, want, path)
	case yamlnodes.SequenceNode:
		item := &schemaNode{}
		if want.Items != nil {
			item = want.Items.Schema
		}
		for i, child := range node.Content {
			c.check(child, resolved(child), item, fmt.Sprintf("%s[%d]", path, i))
		}
	}
}

const notADuration = "%s must be a duration in h, m, s or ms, such as 5m or 1h30m"

func (c *checker) reportType(at, node *yamlnodes.Node, want *schemaNode, path string) {
	wanted, have := strings.Join(want.Type, ""), typeOf(node)
	if want.Pattern == durationPattern {
		c.report(at, notADuration, path)
		return
	}
	if have == wanted {
		c.report(at, "%s is not a valid %s", path, want.Format)
		return
	}
	c.report(at, "%s must be %s, not %s%s", path, typeNames[wanted], typeNames[have], quoteHint(wanted, node))
}

// describe words a violation by a value of the right type.
func describe(violation *openapierrors.Validation, node *yamlnodes.Node, want *schemaNode, path string) string {
	switch violation.Code() {
	case openapierrors.EnumFailCode:
		var allowed []string
		for _, each := range violation.Values {
			allowed = append(allowed, fmt.Sprint(each))
		}
		return fmt.Sprintf("%s must be one of %s, not %q", path, strings.Join(allowed, ", "), node.Value)
	case openapierrors.PatternFailCode:
		if want.Pattern == durationPattern {
			return fmt.Sprintf(notADuration, path)
		}
		return fmt.Sprintf("%s: %q is not a valid name", path, node.Value)
	}
	return strings.Replace(violation.Error(), " in body", "", 1)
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

func (c *checker) checkMap(at, node *yamlnodes.Node, want *schemaNode, path string) {
	if strings.HasPrefix(path, "spec.valuesFrom[") && strings.HasSuffix(path, "]") && !c.checkValuesSource(c, node, path) {
		return
	}
	fields, within := fieldsOf(node), strings.TrimPrefix(path+".", ".")
	last, lineOfKey := map[string]field{}, map[string]int{}
	for _, each := range fields {
		last[each.key.Value] = each
	}
	for _, each := range fields {
		key := each.key.Value
		if first := lineOfKey[key]; first > 0 {
			c.report(each.key, "%s is given twice, first on line %d", within+key, first)
		}
		lineOfKey[key] = each.key.Line
		child, known := want.Properties[key]
		if want.AdditionalProperties != nil {
			child = *want.AdditionalProperties.Schema
		}
		switch {
		case c.patch && strings.HasPrefix(key, "$"):
			// It is a directive to kustomize, such as $patch.
			c.unreported.take(within + key)
		case !known && len(want.Properties) > 0:
			c.report(each.key, "unknown field %s: %s", within+key, c.suggest(want, path, key))
		case each == last[key] && each.value.Tag != "!!null":
			// The validator saw only the last of a repeated key, and no field that is null.
			c.check(each.key, each.value, &child, within+key)
		}
	}
	for _, key := range want.Required {
		if len(c.unreported.take(within+key)) > 0 && !c.patch {
			c.unusable = true
			c.report(at, "%s is missing", within+key)
		}
	}
}
