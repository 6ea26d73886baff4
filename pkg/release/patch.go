package release

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/drift"
)

// merger combines JSON documents in the way that suits one kind.
type merger struct {
	patchType types.PatchType
	overlay   func(base, top []byte) ([]byte, error)
	threeWay  func(original, modified, live []byte) ([]byte, error)
}

func mergerFor(o *object) merger {
	if typed, err := scheme.Scheme.New(o.GroupVersionKind()); err == nil {
		if fields, err := strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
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
	merge := mergerFor(wanted)
	if slices.ContainsFunc(append(slices.Clip(earlier), wanted), func(form *object) bool { return hasTwinPorts(form.Object) }) {
		merge = plainMerger
	}
	original := []byte("{}")
	for i, form := range slices.Backward(earlier) {
		encoded := encodeJSON(withoutNulls(form.Object, true))
		if i == len(earlier)-1 {
			original = encoded
		} else if both, err := merge.overlay(original, encoded); err == nil {
			// A form that cannot be merged is one that the server refused.
			original = both
		}
	}
	modified := any(wanted.Object)
	if merge.patchType == types.StrategicMergePatchType {
		modified = withoutNulls(modified, false)
	}
	patch, err := merge.threeWay(original, encodeJSON(modified), encodeJSON(live.Object))
	if err != nil {
		// A list item that lacks its key, such as a pull secret with no name,
		// defeats a strategic merge. It must not block every upgrade.
		merge = plainMerger
		patch, err = merge.threeWay(original, encodeJSON(modified), encodeJSON(live.Object))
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
	return merge.patchType, patch, err
}

// hasTwinPorts finds one number with two protocols, as DNS has. A strategic merge
// goes by the number alone, and would write the one's fields into the other.
func hasTwinPorts(tree any) bool {
	children, _ := tree.([]any)
	if fields, ok := tree.(map[string]any); ok {
		ports, _ := fields["ports"].([]any)
		numbers := sets.New[string]()
		for _, port := range ports {
			numbers.Insert(fmt.Sprint(drift.Path{"port"}.In(port), drift.Path{"containerPort"}.In(port)))
		}
		if numbers.Len() < len(ports) {
			return true
		}
		children = slices.Collect(maps.Values(fields))
	}
	return slices.ContainsFunc(children, hasTwinPorts)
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
	patched, refusal := s.api(o).Patch(s.ctx, o.GetName(), patchType, patch, metav1.PatchOptions{DryRun: dryRun})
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

// foldStringData does to a Secret what the API server does when it stores one.
func foldStringData(document *unstructured.Unstructured) {
	texts, _ := document.Object["stringData"].(map[string]any)
	if idOf(document).kind != secretKind || texts == nil {
		return
	}
	data, _ := document.Object["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range texts {
		text, _ := value.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	document.Object["data"] = data
	delete(document.Object, "stringData")
}
