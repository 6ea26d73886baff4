package objects

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// antecedentInfix is how Flux v1 joined the namespace and the name.
const antecedentInfix = ":helmrelease/"

// Antecedent is the value of manifest.AntecedentAnnotation that names a HelmRelease.
func Antecedent(helmRelease types.NamespacedName) string {
	return helmRelease.Namespace + antecedentInfix + helmRelease.Name
}

// AntecedentOf returns the HelmRelease that an object names, or zero.
func AntecedentOf(live metav1.Object) types.NamespacedName {
	namespace, name, ok := strings.Cut(live.GetAnnotations()[manifest.AntecedentAnnotation], antecedentInfix)
	if !ok {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: namespace, Name: name}
}
