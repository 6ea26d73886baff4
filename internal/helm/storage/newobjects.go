package storage

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// NewObjects tells which objects an attempt, or the failed ones right before it, have made. Its keys are
// names such as "Secret shop/login". A value is the UID of the object that they made, or empty if they
// made none of that name. It leaves out the objects that were in service before, and those that an
// interrupted attempt may or may not have made.
type NewObjects map[string]types.UID

// NoNewObjects is Labels.NewObjects of a revision whose objects have all become the release's.
const NoNewObjects = "{}"

// maxNewObjectsBytes keeps the list well inside the limit on annotations.
const maxNewObjectsBytes = 64 << 10

// Encode returns the value of Labels.NewObjects. A list that is too long
// becomes unknown, since a part of it would pass for the whole.
func (n NewObjects) Encode() string {
	if len(n) == 0 {
		return NoNewObjects
	}
	if encoded := manifest.EncodeJSON(n); len(encoded) <= maxNewObjectsBytes {
		return string(encoded)
	}
	return ""
}

// DecodeNewObjects is the reverse of NewObjects.Encode.
func DecodeNewObjects(encoded string) (listed NewObjects, isKnown bool) {
	err := json.Unmarshal([]byte(encoded), &listed)
	return listed, err == nil
}
