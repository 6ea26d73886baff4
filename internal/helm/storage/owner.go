package storage

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Owner is the HelmRelease that a release belongs to. The zero value is nobody.
type Owner struct {
	api       model.API
	Namespace string
	// name is shortened where it does not fit a label.
	name string
}

// shortenedMark cannot occur in the name of a HelmRelease.
const shortenedMark = "_"

// OwnerFor returns a HelmRelease as its records name it.
func OwnerFor(helmRelease model.Ref) Owner {
	name := helmRelease.Name
	if len(name) > validation.LabelValueMaxLength {
		hash := Hash([]byte(name))
		name = name[:validation.LabelValueMaxLength-len(hash)-len(shortenedMark)] + shortenedMark + hash
	}
	return Owner{api: helmRelease.API, Namespace: helmRelease.Namespace, name: name}
}

// Hash is 160 bits of SHA-256 in hexadecimal, which fit a label.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:20])
}

// IsRef reports whether the owner is that HelmRelease.
func (o Owner) IsRef(helmRelease model.Ref) bool { return o == OwnerFor(helmRelease) }

// Ref names the HelmRelease. whole is false if the name was too long to be stored whole.
func (o Owner) Ref() (ref model.Ref, whole bool) {
	return model.Ref{API: o.api, Namespace: o.Namespace, Name: o.name}, !strings.Contains(o.name, shortenedMark)
}
