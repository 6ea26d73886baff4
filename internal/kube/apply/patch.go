package apply

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Patch is a patch for one live object. It holds that object's UID, and fails on any other.
type Patch struct {
	Type types.PatchType
	// Data is nil if nothing differs.
	Data []byte
}

// IsEmpty reports whether there is nothing to send.
func (p Patch) IsEmpty() bool { return p.Data == nil }

// Patch returns the three-way patch that makes the change under client-side apply.
func (c Change) Patch() (Patch, error) {
	earlier, wanted := withDroppedStringData(c.Earlier, c.wantedWithBlanksFilled(clientSideBlanks))
	return ThreeWay(earlier, wanted, c.Live)
}

// Predict works out in process what the change would make of the object. It stands in
// for a dry run that the API server has refused.
func (c Change) Predict() (*unstructured.Unstructured, error) {
	patch, err := c.Patch()
	if err != nil || patch.IsEmpty() {
		return c.Live, err
	}
	return patch.Predict(c.Wanted, c.Live)
}

// Predict applies the patch in process, with none of the server's defaults or webhooks.
func (p Patch) Predict(o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	merge := plainMerger
	if p.Type == types.StrategicMergePatchType {
		merge = mergerFor(o)
	}
	patched := &unstructured.Unstructured{}
	merged, err := merge.overlay(manifest.EncodeJSON(live.Object), p.Data)
	if err == nil {
		err = patched.UnmarshalJSON(merged)
	}
	if err != nil {
		return nil, comparisonError(o, err)
	}
	manifest.FoldStringData(patched)
	return patched, nil
}

// ThreeWay returns the patch that sets the wanted fields on the live object, and removes
// those that any earlier form had and the wanted one lacks.
//
// Helm 3 patches a custom resource by the difference between two manifests alone. That is
// wrong after an attempt that was applied only in part, so here the live object always counts.
func ThreeWay(earlier []*manifest.Object, wanted *manifest.Object, live *unstructured.Unstructured) (Patch, error) {
	forms := treesOf(earlier)
	merge, diff := mergerFor(wanted), merger.diff
	if merge.patchType == types.StrategicMergePatchType && hasTwinPorts(append([]any{wanted.Object, live.Object}, forms...)) {
		diff = merger.diffWithTwinPorts
	}
	patchType, data, err := diff(merge, forms, wanted.Object, live.Object)
	if err != nil {
		// A list item that lacks its key, such as a pull secret with no name,
		// defeats a strategic merge. It must not block every upgrade.
		patchType, data, err = plainMerger.diff(forms, manifest.WithoutNullItems(wanted.Object), live.Object)
	}
	if err != nil {
		return Patch{}, comparisonError(wanted, err)
	}
	if string(data) == "{}" {
		return Patch{}, nil
	}
	return patchFor(live.GetUID(), patchType, data)
}

// Overwrite returns the patch that sets the wanted fields, and replaces their lists whole.
func Overwrite(wanted *manifest.Object, live *unstructured.Unstructured) (Patch, error) {
	return patchFor(live.GetUID(), types.MergePatchType, manifest.EncodeJSON(wanted.Object))
}

// patchFor adds the UID to a patch. The UID is immutable, so the patch fails on any other object.
func patchFor(uid types.UID, patchType types.PatchType, data []byte) (Patch, error) {
	var content map[string]any
	if err := utiljson.Unmarshal(data, &content); err != nil {
		return Patch{}, err
	}
	err := unstructured.SetNestedField(content, string(uid), "metadata", "uid")
	return Patch{patchType, manifest.EncodeJSON(content)}, err
}

// comparisonError hides the cause for a Secret, since it would quote the live data.
func comparisonError(o *manifest.Object, cause error) error {
	if o.Is(manifest.Secret) {
		cause = errors.New("the two differ in structure")
	}
	return fmt.Errorf("comparing %s with the cluster: %w", o.ID(), cause)
}

func treesOf(objects []*manifest.Object) (trees []any) {
	for _, o := range objects {
		trees = append(trees, o.Object)
	}
	return trees
}
