package manifest

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// FoldStringData does to a Secret what the API server does when it stores one.
func FoldStringData(document *unstructured.Unstructured) {
	texts, _ := document.Object["stringData"].(map[string]any)
	if IDOf(document).Kind != Secret || texts == nil {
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
