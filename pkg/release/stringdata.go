package release

import (
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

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

// withDroppedStringData makes a patch remove the keys that a Secret had under
// stringData and no longer has. The API server keeps them under data, where Helm's
// patch never looks, so a revoked credential would stay for good.
func withDroppedStringData(earlier []*object, wanted *object) ([]*object, *object) {
	if wanted.id().kind != secretKind {
		return earlier, wanted
	}
	data, _ := wanted.Object["data"].(map[string]any)
	texts, _ := wanted.Object["stringData"].(map[string]any)
	dropped := map[string]any{}
	for _, form := range earlier {
		had, _ := form.Object["stringData"].(map[string]any)
		for key, value := range had {
			_, named := texts[key]
			blanked := named && texts[key] == nil && value != nil
			if data[key] == nil && (!named || blanked) {
				dropped[key] = ""
			}
		}
	}
	if len(dropped) == 0 {
		return earlier, wanted
	}
	if data == nil {
		// Without the map the patch would remove all of it, and others' keys too.
		wanted = &object{wanted.DeepCopy(), wanted.resource}
		wanted.Object["data"] = map[string]any{}
	}
	asData := &object{&unstructured.Unstructured{Object: map[string]any{"data": dropped}}, wanted.resource}
	return append(slices.Clip(earlier), asData), wanted
}
