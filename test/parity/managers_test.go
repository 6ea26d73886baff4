package parity

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Under server-side apply an object's managedFields decide what a later upgrade removes, and
// what it conflicts on. So they are compared too, as far as they name Helm or the operator.

const (
	helmManager, operatorManager = "helm", "helm-operator"
	// outsideManager writes the edits from outside.
	outsideManager = "outside"
)

func compareManagers(id objectID, helm, operator *object) (all []difference) {
	first, second := helm.managers(), operator.managers()
	for _, path := range sets.List(keysOf(first, second)) {
		all = append(all, difference{aspect: aspectManagers, id: id, path: path, helm: first[path], operator: second[path]})
	}
	return all
}

// managers says for each field how Helm or the operator has come to own it: by "Apply", by
// "Update", or by both. An apply under any name but Helm's is left out, and so is a difference.
func (o *object) managers() map[string]string {
	operations := map[string]sets.Set[string]{}
	for _, entry := range o.managedFields {
		isOperatorsUpdate := entry.Manager == operatorManager && entry.Operation == metav1.ManagedFieldsOperationUpdate
		if entry.Subresource != "" || (entry.Manager != helmManager && !isOperatorsUpdate) {
			continue
		}
		for _, path := range pathsOf(entry) {
			// The operator sends a Secret's stringData as data, where an edit can take a key from it.
			if key, found := strings.CutPrefix(path, "stringData."); found {
				path = "data." + key
				if o.isManagedBy(outsideManager, path) {
					continue
				}
			}
			if path != "metadata.annotations" && !isOperatorMarkPath(path) {
				operations[path] = operations[path].Union(sets.New(string(entry.Operation)))
			}
		}
	}
	managers := map[string]string{}
	for path, names := range operations {
		managers[path] = strings.Join(sets.List(names), " and ")
	}
	return managers
}

func pathsOf(entry metav1.ManagedFieldsEntry) (paths []string) {
	var fields fieldpath.Set
	_ = fields.FromJSON(entry.FieldsV1.GetRawReader()) // The API server wrote it.
	for field := range fields.Leaves().All() {
		paths = append(paths, strings.TrimPrefix(field.String(), "."))
	}
	return paths
}

func (o *object) isManagedBy(manager, path string) bool {
	return o != nil && slices.ContainsFunc(o.managedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && slices.Contains(pathsOf(entry), path)
	})
}

// copyManagers gives an object the managedFields of the operator's, with Helm in the operator's place.
func (t *twin) copyManagers(id objectID, from *object) error {
	if t.version == helm3 {
		return nil
	}
	entries := slices.Clone(from.managedFields)
	for i, entry := range entries {
		if entry.Manager == operatorManager {
			entries[i].Manager = helmManager
		}
	}
	patch := toJSON(tree{"metadata": tree{"managedFields": entries}})
	_, err := t.api(id).Patch(t.ctx, t.own(id.name), types.MergePatchType, []byte(t.own(patch)), metav1.PatchOptions{})
	return err
}
