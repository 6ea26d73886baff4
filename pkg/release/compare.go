package release

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// sameWhereStable reports whether have agrees with the renders in everything on
// which they agree with each other.
func sameWhereStable(have []*unstructured.Unstructured, renders [][]*unstructured.Unstructured) bool {
	// An object with a random name is known by its place among such objects.
	stable := idsOf(renders[0])
	for _, render := range renders[1:] {
		stable = stable.Intersection(idsOf(render))
	}
	var trees []any
	for _, render := range renders {
		trees = append(trees, byIdentity(render, stable))
	}
	return agrees(byIdentity(have, stable), trees)
}

func idsOf(documents []*unstructured.Unstructured) sets.Set[objectID] {
	ids := sets.New[objectID]()
	for _, document := range documents {
		ids.Insert(idOf(document))
	}
	return ids
}

func byIdentity(documents []*unstructured.Unstructured, stable sets.Set[objectID]) map[string]any {
	tree, seen := map[string]any{}, map[objectID]int{}
	for _, document := range documents {
		id := idOf(document)
		if !stable.Has(id) {
			id = objectID{kind: id.kind}
		}
		seen[id]++
		tree[fmt.Sprint(id.kind, " ", id, " ", seen[id])] = document.Object
	}
	return tree
}

// agrees compares one node of decoded JSON with the same node of each render.
func agrees(have any, renders []any) bool {
	if !slices.ContainsFunc(renders, func(other any) bool { return !reflect.DeepEqual(other, renders[0]) }) {
		return reflect.DeepEqual(have, renders[0])
	}
	if all, ok := allOfType[map[string]any](renders); ok {
		own, _ := have.(map[string]any)
		for key := range sets.KeySet(own).Union(sets.KeySet(all[0])) {
			if !agrees(own[key], project(all, func(m map[string]any) any { return m[key] })) {
				return false
			}
		}
		return true
	}
	if all, ok := allOfType[[]any](renders); ok && !slices.ContainsFunc(all, func(list []any) bool { return len(list) != len(all[0]) }) {
		own, _ := have.([]any)
		if len(own) != len(all[0]) {
			return false
		}
		for i := range own {
			if !agrees(own[i], project(all, func(list []any) any { return list[i] })) {
				return false
			}
		}
	}
	return true
}

func allOfType[T any](nodes []any) ([]T, bool) {
	typed := make([]T, len(nodes))
	for i, node := range nodes {
		var ok bool
		if typed[i], ok = node.(T); !ok {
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
