package drift

import (
	"fmt"
	"github.com/go-openapi/jsonpointer"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Path leads to a field, by keys and list indexes. The empty one is the object.
type Path []string

// ParsePath reads a JSON pointer.
func ParsePath(pointer string) (Path, error) {
	parsed, err := jsonpointer.New(pointer)
	if err != nil {
		return nil, fmt.Errorf("%q is not a JSON pointer, such as /spec/replicas", pointer)
	}
	return parsed.DecodedTokens(), nil
}

// String is the JSON pointer, ready for an ignore rule.
func (p Path) String() string {
	var pointer strings.Builder
	for _, step := range p {
		pointer.WriteString("/" + jsonpointer.Escape(step))
	}
	return pointer.String()
}

// In returns what a tree of decoded JSON has at the path, or nil.
func (p Path) In(tree any) any {
	for _, step := range p {
		child, _, err := jsonpointer.GetForToken(tree, step)
		if err != nil {
			return nil
		}
		tree = child
	}
	return tree
}

// Differences returns, in order, the deepest paths at which two trees differ.
func Differences(a, b any) []Path { return differences(nil, a, b) }

func differences(at Path, a, b any) (found []Path) {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	for _, step := range commonSteps(a, b) {
		found = append(found, differences(append(slices.Clip(at), step), Path{step}.In(a), Path{step}.In(b))...)
	}
	if found == nil {
		return []Path{at}
	}
	return found
}

// commonSteps is empty unless both are maps, or lists of one length.
func commonSteps(a, b any) (steps []string) {
	switch x := a.(type) {
	case map[string]any:
		if y, ok := b.(map[string]any); ok {
			return sets.List(sets.KeySet(x).Union(sets.KeySet(y)))
		}
	case []any:
		if y, ok := b.([]any); ok && len(x) == len(y) {
			for i := range x {
				steps = append(steps, strconv.Itoa(i))
			}
		}
	}
	return steps
}

// Touched returns the part of live that a merge patch would overwrite.
func Touched(live, patch any) any {
	fields, isMap := patch.(map[string]any)
	if !isMap {
		return live
	}
	touched := map[string]any{}
	for key, value := range fields {
		// A directive of a strategic merge, such as $setElementOrder/env, is about that field.
		if _, field, ok := strings.Cut(key, "/"); ok && strings.HasPrefix(key, "$") {
			key = field
		}
		touched[key] = Touched(Path{key}.In(live), value)
	}
	return touched
}
