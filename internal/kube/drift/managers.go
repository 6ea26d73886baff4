package drift

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// helmManagers write what a manifest says: this operator, Flux v1, the Helm CLI and Flux 2.
var helmManagers = sets.New("helm-operator", "helm", "helm-controller")

// Edit is a field that is not as the manifest has it.
type Edit struct {
	Path Path
	// Manager names who set it, if the object tells.
	Manager string
}

func (e Edit) String() string {
	if e.Manager == "" {
		return e.Path.String()
	}
	return fmt.Sprintf("%s (by %s)", e.Path, e.Manager)
}

// Edits attributes differences to the managers in the object's managedFields. It leaves
// out a field that only Helm has written. Such a field differs because an admission
// webhook changed it during that write, and writing it again would change nothing.
func Edits(live *unstructured.Unstructured, paths []Path) (edits []Edit) {
	if len(paths) == 0 {
		return nil
	}
	entries := live.GetManagedFields()
	owned := make([]*fieldpath.Set, len(entries))
	for i, entry := range entries {
		owned[i] = fieldsOf(entry)
	}
	for _, path := range paths {
		others, helmOwnsAll := sets.New[string](), false
		for i, entry := range entries {
			some, all := manages(owned[i], live.Object, path)
			if helmManagers.Has(entry.Manager) {
				helmOwnsAll = helmOwnsAll || all
			} else if some {
				others.Insert(entry.Manager)
			}
		}
		removed := path.In(live.Object) == nil
		if removed || others.Len() > 0 || !helmOwnsAll {
			edits = append(edits, Edit{path, cmp.Or(strings.Join(sets.List(others), ", "), lastWriter(entries))})
		}
	}
	return edits
}

// lastWriter is the best guess for a field that was removed, and so has no manager.
func lastWriter(entries []metav1.ManagedFieldsEntry) string {
	var last metav1.ManagedFieldsEntry
	for _, entry := range entries {
		if entry.Subresource != "status" && entry.Time != nil && (last.Time == nil || !entry.Time.Before(last.Time)) {
			last = entry
		}
	}
	if last.Manager == "" || helmManagers.Has(last.Manager) {
		return ""
	}
	return "perhaps " + last.Manager
}

// fieldsOf returns the fields that an entry owns, or nil if it cannot be read.
func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := &fieldpath.Set{}
	if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return nil
	}
	return fields
}

// manages reports whether the fields include some of what an object has at the path,
// and whether they include all of it.
func manages(fields *fieldpath.Set, node any, path Path) (some, all bool) {
	if fields == nil {
		return false, false
	}
	for _, step := range path {
		_, inList := node.([]any)
		node = Path{step}.In(node)
		element := fieldpath.PathElement{FieldName: &step}
		if inList {
			var listed bool
			element, listed = elementFor(fields, node)
			if !listed {
				return false, false
			}
		}
		below, hasChildren := fields.Children.Get(element)
		if !hasChildren {
			// A member without children is owned whole: a scalar, or an atomic map or list.
			isMember := fields.Members.Has(element)
			return isMember, isMember
		}
		fields = below
	}
	return true, false
}

// elementFor finds how the fields name an item of a list. A JSON pointer names it by
// its index, and managedFields by its merge keys or, in a set, by its value.
func elementFor(fields *fieldpath.Set, item any) (fieldpath.PathElement, bool) {
	for _, element := range slices.AppendSeq(slices.Collect(fields.Children.All()), fields.Members.All()) {
		if identifies(element, item) {
			return element, true
		}
	}
	return fieldpath.PathElement{}, false
}

func identifies(element fieldpath.PathElement, item any) bool {
	if element.Value != nil {
		return value.Equals(*element.Value, value.NewValueInterface(item))
	}
	differs := func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(Path{key.Name}.In(item)))
	}
	return element.Key != nil && !slices.ContainsFunc(*element.Key, differs)
}

// WrittenByHelm reports whether Helm or the operator may have written an object. It is
// false only if the object names its managers, and neither is among them.
func WrittenByHelm(object metav1.Object) bool {
	entries := object.GetManagedFields()
	return len(entries) == 0 || slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return helmManagers.Has(entry.Manager) })
}
