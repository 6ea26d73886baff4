package compare

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// SameAsRenders reports whether fresh renders account for every field of the
// stored documents. The current renders saw the cluster as it is, and the earlier
// ones as it was before the stored render. It changes none of its arguments.
//
// Either set can account for a field, since the past is only partly known. A
// password that a chart keeps with `lookup` agrees with the current renders. The
// checksum over it agrees with the earlier ones, in which it is random.
func SameAsRenders(have []*unstructured.Unstructured, current, earlier [][]*unstructured.Unstructured) bool {
	if len(current) == 0 {
		current, earlier = earlier, nil
	}
	if len(current) == 0 {
		return false
	}
	stable := stableIDs(current).Union(stableIDs(earlier))
	tree := func(documents []*unstructured.Unstructured) any { return byIdentity(documents, stable) }
	if len(earlier) == 0 {
		return agrees(tree(have), project(current, tree), anyText)
	}
	return agreesWithEither(tree(have), project(current, tree), project(earlier, tree))
}

// stableIDs returns the objects that every render has under the same name.
func stableIDs(renders [][]*unstructured.Unstructured) sets.Set[manifest.ID] {
	stable := sets.New[manifest.ID]()
	for i, render := range renders {
		ids := sets.New[manifest.ID]()
		for _, document := range render {
			if id := manifest.IDOf(document); i == 0 || stable.Has(id) {
				ids.Insert(id)
			}
		}
		stable = ids
	}
	return stable
}

// byIdentity keys documents by kind and name. One with a random name is known by
// its place among the others of its kind that have one.
func byIdentity(documents []*unstructured.Unstructured, stable sets.Set[manifest.ID]) map[string]any {
	tree, seen := map[string]any{}, map[manifest.ID]int{}
	for _, document := range documents {
		id := manifest.IDOf(document)
		if !stable.Has(id) {
			id = manifest.ID{Kind: id.Kind}
		}
		seen[id]++
		tree[fmt.Sprint(id.Kind, " ", id, " ", seen[id])] = withDecodedData(document)
	}
	return tree
}

// withDecodedData returns a document's content, with the data of a Secret as text.
func withDecodedData(document *unstructured.Unstructured) map[string]any {
	data, hasData := document.Object["data"].(map[string]any)
	if !hasData || manifest.IDOf(document).Kind != manifest.Secret {
		return document.Object
	}
	content, decoded := maps.Clone(document.Object), maps.Clone(data)
	for key, value := range data {
		encoded, _ := value.(string)
		if text, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			decoded[key] = string(text)
		}
	}
	content["data"] = decoded
	return content
}

// agreesWithEither reports whether each field below a node of decoded JSON agrees
// with the current renders or with the earlier ones.
func agreesWithEither(have any, current, earlier []any) bool {
	if agrees(have, current, anyText) || agrees(have, earlier, sameFixedWords) {
		return true
	}
	return allChildren(have, slices.Concat(current, earlier), func(child any, renders []any) bool {
		return agreesWithEither(child, renders[:len(current)], renders[len(current):])
	}, false)
}

// agrees reports whether a node of decoded JSON equals the same node of the renders
// wherever these equal each other. Text that differs among them is left to matchText.
func agrees(have any, renders []any, matchText func(have string, renders []string) bool) bool {
	if !slices.ContainsFunc(renders[1:], func(other any) bool { return !reflect.DeepEqual(other, renders[0]) }) {
		return reflect.DeepEqual(have, renders[0])
	}
	if texts, ok := allOfType[string](renders); ok {
		own, _ := have.(string)
		return matchText(own, texts)
	}
	return allChildren(have, renders, func(child any, renders []any) bool { return agrees(child, renders, matchText) }, true)
}

// allChildren reports whether each child of a node passes the check against the
// same child of the renders. It returns otherwise if the renders' children cannot
// be lined up, because they are not all maps, nor all lists of one length.
func allChildren(have any, renders []any, check func(child any, renders []any) bool, otherwise bool) bool {
	if all, ok := allOfType[map[string]any](renders); ok {
		own, _ := have.(map[string]any)
		for key := range sets.KeySet(own).Union(sets.KeySet(all[0])) {
			if !check(own[key], project(all, func(m map[string]any) any { return m[key] })) {
				return false
			}
		}
		return true
	}
	all, ok := allOfType[[]any](renders)
	if !ok || slices.ContainsFunc(all, func(list []any) bool { return len(list) != len(all[0]) }) {
		return otherwise
	}
	own, _ := have.([]any)
	if len(own) != len(all[0]) {
		return false
	}
	for i := range own {
		if !check(own[i], project(all, func(list []any) any { return list[i] })) {
			return false
		}
	}
	return true
}

func anyText(string, []string) bool { return true }

// word matches a whole checksum, UUID or line of base64.
var word = regexp.MustCompile(`[\w+/=-]+`)

// sameFixedWords reports whether text has the words that all renders have, in the
// same places. It tells a changed setting from the generated password beside it.
func sameFixedWords(have string, renders []string) bool {
	words := func(text string) any {
		return project(word.FindAllString(text, -1), func(w string) any { return w })
	}
	return agrees(words(have), project(renders, words), anyText)
}

func allOfType[T any](nodes []any) ([]T, bool) {
	typed := make([]T, len(nodes))
	for i, node := range nodes {
		var ok bool
		typed[i], ok = node.(T)
		if !ok {
			return nil, false
		}
	}
	return typed, true
}

func project[T any](nodes []T, child func(T) any) []any {
	children := make([]any, len(nodes))
	for i, node := range nodes {
		children[i] = child(node)
	}
	return children
}
