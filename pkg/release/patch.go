package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// merger combines JSON documents in the way that suits one kind.
type merger struct {
	patchType types.PatchType
	overlay   func(base, top []byte) ([]byte, error)
	threeWay  func(original, modified, live []byte) ([]byte, error)
}

func mergerFor(o *object) merger {
	if typed, err := scheme.Scheme.New(o.GroupVersionKind()); err == nil {
		if known, err := strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
			fields := lenientFields{known}
			return merger{
				patchType: types.StrategicMergePatchType,
				overlay: func(base, top []byte) ([]byte, error) {
					return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(base, top, fields)
				},
				threeWay: func(original, modified, live []byte) ([]byte, error) {
					return strategicpatch.CreateThreeWayMergePatch(original, modified, live, fields, true)
				},
			}
		}
	}
	return plainMerger
}

// lenientFields lets a strategic merge pass over a field that the kind's Go type
// lacks, such as one of a newer Kubernetes. It merges like a field of plain JSON.
type lenientFields struct {
	known strategicpatch.LookupPatchMeta
}

func (f lenientFields) Name() string { return "object" }

func (f lenientFields) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return f.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, key)
}

func (f lenientFields) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return f.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, key)
}

type fieldLookup func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (f lenientFields) lookUp(find fieldLookup, key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if f.known != nil {
		if below, meta, err := find(f.known, key); err == nil {
			return lenientFields{below}, meta, nil
		}
	}
	return lenientFields{}, strategicpatch.PatchMeta{}, nil
}

// plainMerger replaces lists whole.
var plainMerger = merger{
	patchType: types.MergePatchType,
	overlay:   jsonpatch.MergePatch,
	threeWay: func(original, modified, live []byte) ([]byte, error) {
		return jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, live)
	},
}

// threeWayPatch returns what sets the wanted fields on the live object and
// removes those that any earlier form had. It is nil if nothing differs.
//
// Helm patches a custom resource by the difference between two manifests, which
// is wrong after an attempt that was applied only in part.
func threeWayPatch(earlier []*object, wanted *object, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	var forms []any
	for _, form := range earlier {
		forms = append(forms, form.Object)
	}
	merge, diff := mergerFor(wanted), merger.diff
	if merge.patchType == types.StrategicMergePatchType && hasTwinPorts(append([]any{wanted.Object, live.Object}, forms...)) {
		diff = merger.diffWithTwinPorts
	}
	patchType, patch, err := diff(merge, forms, wanted.Object, live.Object)
	if err != nil {
		// A list item that lacks its key, such as a pull secret with no name,
		// defeats a strategic merge. It must not block every upgrade.
		patchType, patch, err = plainMerger.diff(forms, withoutNulls(wanted.Object, false), live.Object)
	}
	if err != nil {
		if wanted.id().kind == secretKind {
			err = errSecretPatch
		}
		return "", nil, fmt.Errorf("comparing %s with the cluster: %w", wanted.id(), err)
	}
	if string(patch) == "{}" {
		return "", nil, nil
	}
	patch, err = onlyFor(live.GetUID(), patch)
	return patchType, patch, err
}

// diff is a three-way merge whose original is all earlier forms together. Those
// are given newest first.
func (m merger) diff(earlier []any, wanted, live any) (types.PatchType, []byte, error) {
	original := []byte("{}")
	for i, form := range slices.Backward(earlier) {
		encoded := encodeJSON(withoutNulls(form, true))
		if i == len(earlier)-1 {
			original = encoded
		} else if both, err := m.overlay(original, encoded); err == nil {
			// A form that cannot be merged is one that the server refused.
			original = both
		}
	}
	if m.patchType == types.StrategicMergePatchType {
		wanted = withoutNulls(wanted, false)
	}
	patch, err := m.threeWay(original, encodeJSON(wanted), encodeJSON(live))
	return m.patchType, patch, err
}

// errSecretPatch replaces an error that would quote the live Secret.
var errSecretPatch = errors.New("the two differ in structure")

// onlyFor makes a patch fail on any object but the one with that UID.
func onlyFor(uid types.UID, patch []byte) ([]byte, error) {
	var content map[string]any
	if err := utiljson.Unmarshal(patch, &content); err != nil {
		return nil, err
	}
	err := unstructured.SetNestedField(content, string(uid), "metadata", "uid")
	return encodeJSON(content), err
}

// withoutNulls drops the null items of lists, on which a strategic merge panics.
// With fields it also drops null fields, which in an overlay would delete.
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

// encodeJSON is for trees that were decoded from JSON, which always encode.
func encodeJSON(tree any) []byte {
	encoded, _ := json.Marshal(tree)
	return encoded
}

var dryRun = []string{metav1.DryRunAll}

// tryPatch returns what a patch would make of an object, with the server's defaults
// and webhooks applied. If the dry run is refused, it returns that error beside its
// own best guess.
func (s *session) tryPatch(o *object, live *unstructured.Unstructured, patchType types.PatchType, patch []byte) (*unstructured.Unstructured, error) {
	patched, refusal := s.api(o).Patch(s.writing(o), o.GetName(), patchType, patch, metav1.PatchOptions{DryRun: dryRun})
	if refusal == nil {
		return patched, nil
	} else if cluster.IsOutage(refusal) {
		return nil, requestError(refusal, "comparing %s", o.id())
	}
	merge := plainMerger
	if patchType == types.StrategicMergePatchType {
		merge = mergerFor(o)
	}
	merged, err := merge.overlay(encodeJSON(live.Object), patch)
	if patched = (&unstructured.Unstructured{}); err != nil || patched.UnmarshalJSON(merged) != nil {
		return nil, requestError(refusal, "comparing %s", o.id())
	}
	foldStringData(patched)
	return patched, refusal
}
