package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// The API server stores the keys of a Secret's stringData under data. Neither Helm's patch
// nor server-side apply then removes a key that the chart drops, so a revoked credential
// would stay for good. This file removes such keys.

// droppedStringData returns the keys that an earlier form of a Secret had under
// stringData, and that the wanted one has nowhere.
func droppedStringData(earlier []*manifest.Object, wanted *manifest.Object) (keys []string) {
	if !wanted.Is(manifest.Secret) {
		return nil
	}
	data, _ := wanted.Object["data"].(map[string]any)
	texts, _ := wanted.Object["stringData"].(map[string]any)
	for _, form := range earlier {
		had, _ := form.Object["stringData"].(map[string]any)
		for key, value := range had {
			_, named := texts[key]
			blanked := named && texts[key] == nil && value != nil
			if data[key] == nil && (!named || blanked) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// withDroppedStringData adds an earlier form that has those keys under data, so that a
// three-way patch removes them.
func withDroppedStringData(earlier []*manifest.Object, wanted *manifest.Object) ([]*manifest.Object, *manifest.Object) {
	dropped := map[string]any{}
	for _, key := range droppedStringData(earlier, wanted) {
		dropped[key] = ""
	}
	if len(dropped) == 0 {
		return earlier, wanted
	}
	if data, _ := wanted.Object["data"].(map[string]any); data == nil {
		// Without the map the patch would remove all of it, and others' keys too.
		wanted = wanted.Copy()
		wanted.Object["data"] = map[string]any{}
	}
	asData := wanted.With(&unstructured.Unstructured{Object: map[string]any{"data": dropped}})
	return append(slices.Clip(earlier), asData), wanted
}
