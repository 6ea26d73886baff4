package storage

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// NewObjects tells which objects an attempt, or the failed ones right before it, have made. A value is the UID
// of the object that they made, or empty if they made none of that name. It leaves out the objects
// that were in service before, and those that an interrupted attempt may or may not have made.
type NewObjects map[ObjectKey]types.UID

// ObjectKey stands for an object's kind, namespace and name. It is a hash, since a chart may make a name of a secret value.
type ObjectKey string

// KeyOf returns the first 16 hex digits of the SHA-256 of a text such as "Secret shop/login".
func KeyOf(id manifest.ID) ObjectKey {
	sum := sha256.Sum256([]byte(id.String()))
	return ObjectKey(hex.EncodeToString(sum[:8]))
}

// Find returns an object's entry. It spares the hash for an empty list, which is the usual one.
func (n NewObjects) Find(id manifest.ID) (made types.UID, isListed bool) {
	if len(n) > 0 {
		made, isListed = n[KeyOf(id)]
	}
	return made, isListed
}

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
