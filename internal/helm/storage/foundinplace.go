package storage

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// maxFoundInPlace keeps the list well inside the limit on annotations.
const maxFoundInPlace = 200

// EncodeFoundInPlace returns the value of Labels.FoundInPlace for names such as "Secret shop/login".
// A list that is too long becomes unknown, since a part of it would pass for the whole.
func EncodeFoundInPlace(names sets.Set[string]) string {
	if names.Len() > maxFoundInPlace {
		return ""
	}
	return string(manifest.EncodeJSON(sets.List(names)))
}

// DecodeFoundInPlace is the reverse of EncodeFoundInPlace.
func DecodeFoundInPlace(encoded string) (names sets.Set[string], isKnown bool) {
	var listed []string
	err := json.Unmarshal([]byte(encoded), &listed)
	return sets.New(listed...), err == nil
}
