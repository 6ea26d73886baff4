package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
)

// helmManagers write what a manifest says: this operator, Flux v1 and the Helm CLI.
var helmManagers = sets.New("helm-operator", "helm")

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

// Edits attributes differences to managers. It leaves out a value that Helm alone
// has written: only a webhook, at that write, can have made it differ.
func Edits(live *unstructured.Unstructured, paths []Path) (edits []Edit) {
	entries := live.GetManagedFields()
	for _, path := range paths {
		var others []string
		helms := false
		for _, entry := range entries {
			switch some, whole := manages(entry, live.Object, path); {
			case helmManagers.Has(entry.Manager):
				helms = helms || whole
			case some:
				others = append(others, entry.Manager)
			}
		}
		if removed := path.In(live.Object) == nil; removed || len(others) > 0 || !helms {
			edits = append(edits, Edit{path, cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(others))), ", "), lastWriter(entries))})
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

// manages reports whether an entry has some of what is at the path, or all of it.
func manages(entry metav1.ManagedFieldsEntry, value any, path Path) (some, whole bool) {
	var fields map[string]any
	if entry.FieldsV1 == nil || utiljson.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
		return false, false
	}
	for _, step := range path {
		_, inList := value.([]any)
		value = Path{step}.In(value)
		child := fields["f:"+step]
		if inList {
			child = fieldsOfItem(fields, value)
		}
		if fields, _ = child.(map[string]any); fields == nil {
			return false, false
		}
		if len(fields) == 0 {
			return true, true
		}
	}
	return true, false
}

// fieldsOfItem finds a list's item by its keys ("k:") or its value ("v:").
func fieldsOfItem(fields map[string]any, item any) any {
	for name, child := range fields {
		kind, text, _ := strings.Cut(name, ":")
		var identity any
		if utiljson.Unmarshal([]byte(text), &identity) != nil {
			continue
		}
		if (kind == "k" || kind == "v") && Differences(Touched(item, identity), identity) == nil {
			return child
		}
	}
	return nil
}

// WrittenByHelm reports whether Helm or the operator may have written an object. It is
// false only if the object names its managers, and neither is among them.
func WrittenByHelm(object metav1.Object) bool {
	entries := object.GetManagedFields()
	return len(entries) == 0 || slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return helmManagers.Has(entry.Manager) })
}
