package lint

import (
	"math"
	"slices"

	yamlnodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

type field struct{ key, value *yamlnodes.Node }

func resolved(node *yamlnodes.Node) *yamlnodes.Node {
	if node.Kind == yamlnodes.AliasNode {
		return node.Alias
	}
	return node
}

// fieldsOf returns a map's own entries, and then those that merge keys bring in.
func fieldsOf(node *yamlnodes.Node) (fields []field) {
	if node == nil || node.Kind != yamlnodes.MappingNode {
		return nil
	}
	var merged []*yamlnodes.Node
	for pair := range slices.Chunk(node.Content, 2) {
		switch value := resolved(pair[1]); {
		case pair[0].Tag != "!!merge":
			fields = append(fields, field{pair[0], value})
		case value.Kind == yamlnodes.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		for _, each := range fieldsOf(resolved(source)) {
			if !slices.ContainsFunc(fields, func(own field) bool { return own.key.Value == each.key.Value }) {
				fields = append(fields, each)
			}
		}
	}
	return fields
}

// nodeAt is nil for an absent or null entry.
func nodeAt(node *yamlnodes.Node, key string) *yamlnodes.Node {
	for _, each := range fieldsOf(node) {
		if each.key.Value == key && each.value.Tag != "!!null" {
			return each.value
		}
	}
	return nil
}

func textAt(node *yamlnodes.Node, key string) string {
	if value := nodeAt(node, key); value != nil {
		return value.Value
	}
	return ""
}

func firstText(node *yamlnodes.Node) string {
	if len(node.Content) > 0 {
		return firstText(node.Content[0])
	}
	return node.Value
}

// lineOf finds the key at a path, or the last one on the way there.
func lineOf(node *yamlnodes.Node, path ...string) int {
	line := node.Line
	for _, key := range path {
		fields := fieldsOf(node)
		i := slices.IndexFunc(fields, func(each field) bool { return each.key.Value == key })
		if i < 0 {
			break
		}
		line, node = fields[i].key.Line, fields[i].value
	}
	return line
}

// typeOf names a node's type as a schema does. kubectl reads YAML 1.1, in which
// words like yes and off are booleans.
func typeOf(node *yamlnodes.Node) string {
	switch {
	case node.Kind == yamlnodes.MappingNode:
		return "object"
	case node.Kind == yamlnodes.SequenceNode:
		return "array"
	case node.Style != 0 && node.Style&yamlnodes.TaggedStyle == 0:
		return "string"
	}
	var value any
	_ = yaml.Unmarshal(encode(node), &value) // A value that cannot be read counts as null here. Decoding the document reports it.
	switch value := value.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case float64:
		if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	}
	return "null"
}

// encode writes a node as text, with aliases written out.
func encode(node *yamlnodes.Node) []byte {
	text, _ := yamlnodes.Marshal(bare(node)) // Nodes that came from the parser can always be written.
	return text
}

func bare(node *yamlnodes.Node) *yamlnodes.Node {
	node = resolved(node)
	copied := &yamlnodes.Node{Kind: node.Kind, Style: node.Style &^ yamlnodes.FlowStyle, Tag: node.Tag, Value: node.Value}
	if node.Style&(yamlnodes.LiteralStyle|yamlnodes.FoldedStyle) != 0 {
		copied.Style = yamlnodes.DoubleQuotedStyle
	}
	children := node.Content
	if node.Kind == yamlnodes.MappingNode {
		children = nil
		for _, each := range fieldsOf(node) {
			children = append(children, each.key, each.value)
		}
	}
	for _, child := range children {
		copied.Content = append(copied.Content, bare(child))
	}
	return copied
}
