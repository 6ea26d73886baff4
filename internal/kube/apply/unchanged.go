package apply

import (
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Most objects of an upgrade are as they were. This file finds those for which a server-side
// apply would change nothing, so that the request can be left out, as an empty patch is.

// isAppliedAlready reports whether the manager owns exactly the fields of a configuration, and
// the live object has its values. In any doubt it is false.
func (c Change) isAppliedAlready(configuration *manifest.Object, manager string) bool {
	// Ownership alone does not tell a map that is owned as a whole from one that was applied empty.
	hasChanged := func(earlier *manifest.Object) bool { return !sameApartFromMetadata(earlier, c.Wanted) }
	if len(c.Earlier) == 0 || slices.ContainsFunc(c.Earlier, hasChanged) {
		return false
	}
	entries := c.Live.GetManagedFields()
	i := slices.IndexFunc(entries, isApplyBy(manager))
	if i < 0 || entries[i].APIVersion != configuration.GetAPIVersion() || entries[i].FieldsV1 == nil {
		return false
	}
	owned := fieldpath.NewSet()
	if owned.FromJSON(entries[i].FieldsV1.GetRawReader()) != nil {
		return false
	}
	return ownsExactly(owned, withoutIdentity(configuration.Object), c.Live.Object)
}

func sameApartFromMetadata(a, b *manifest.Object) bool {
	first, second := maps.Clone(a.Object), maps.Clone(b.Object)
	delete(first, "metadata")
	delete(second, "metadata")
	return reflect.DeepEqual(first, second)
}

// withoutIdentity leaves out the fields that name an object, which never have a manager.
func withoutIdentity(object map[string]any) map[string]any {
	metadata, _ := object["metadata"].(map[string]any)
	object, metadata = maps.Clone(object), maps.Clone(metadata)
	delete(metadata, "name")
	delete(metadata, "namespace")
	delete(object, "apiVersion")
	delete(object, "kind")
	delete(object, "metadata")
	if len(metadata) > 0 {
		object["metadata"] = metadata
	}
	return object
}

// ownsExactly reports whether the owned fields are those of a wanted map or list, and have its values in the live one.
func ownsExactly(owned *fieldpath.Set, wanted, live any) bool {
	elements := slices.Collect(owned.Children.All())
	for member := range owned.Members.All() {
		if _, hasChildren := owned.Children.Get(member); !hasChildren {
			elements = append(elements, member)
		}
	}
	matches := func(element fieldpath.PathElement, wanted, live any) bool {
		if children, hasChildren := owned.Children.Get(element); hasChildren {
			return ownsExactly(children, wanted, live)
		}
		return reflect.DeepEqual(wanted, live)
	}
	switch node := wanted.(type) {
	case map[string]any:
		return len(elements) == len(node) && !slices.ContainsFunc(elements, func(element fieldpath.PathElement) bool {
			if element.FieldName == nil {
				return true
			}
			value, isStated := node[*element.FieldName]
			return !isStated || !matches(element, value, manifest.Field(live, *element.FieldName))
		})
	case []any:
		// An apply also puts the items in order, so the live list must have the same ones in the same places.
		items, _ := live.([]any)
		if len(elements) != len(node) || len(items) != len(node) {
			return false
		}
		for i, item := range node {
			found := slices.IndexFunc(elements, func(element fieldpath.PathElement) bool {
				return namesItem(element, item) && namesItem(element, items[i])
			})
			if found < 0 || !matches(elements[found], item, items[i]) {
				return false
			}
			elements = slices.Delete(elements, found, found+1)
		}
		return true
	}
	return false
}
