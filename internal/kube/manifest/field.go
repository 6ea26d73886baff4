package manifest

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Field returns what a tree of decoded JSON has below these keys, or nil.
func Field(tree any, keys ...string) any {
	for _, key := range keys {
		fields, _ := tree.(map[string]any)
		tree = fields[key]
	}
	return tree
}

// WithoutNullItems returns a copy of a tree whose lists have no null items. A strategic
// merge panics on those.
func WithoutNullItems(tree any) any { return withoutNulls(tree, false) }

// WithoutNulls returns a copy of a tree with no null items and no null fields. In a
// patch, a null field would delete.
func WithoutNulls(tree any) any { return withoutNulls(tree, true) }

func withoutNulls(tree any, fields bool) any {
	switch node := tree.(type) {
	case map[string]any:
		pruned := make(map[string]any, len(node))
		for key, value := range node {
			if value != nil || !fields {
				pruned[key] = withoutNulls(value, fields)
			}
		}
		return pruned
	case []any:
		pruned := make([]any, 0, len(node))
		for _, item := range node {
			if item != nil {
				pruned = append(pruned, withoutNulls(item, fields))
			}
		}
		return pruned
	}
	return tree
}

// PodSelector returns the selector of a workload's or a Service's pods. ok is false for
// any other kind, and for a selector that would match all pods.
func PodSelector(o *Object) (selector labels.Selector, ok bool) {
	stated := EncodeJSON(Field(o.Object, "spec", "selector"))
	var parsed metav1.LabelSelector
	var err error
	switch kind := o.ID().Kind; {
	case kind == Service || kind == schema.GroupKind{Kind: "ReplicationController"}:
		err = json.Unmarshal(stated, &parsed.MatchLabels)
	case kind == Job || kind.Group == Deployment.Group:
		err = json.Unmarshal(stated, &parsed)
	}
	if err != nil {
		return nil, false
	}
	selector, err = metav1.LabelSelectorAsSelector(&parsed)
	return selector, err == nil && !selector.Empty()
}
