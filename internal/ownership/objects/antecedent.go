package objects

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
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

// OriginOf returns the HelmRelease of Flux 2 that an object's labels name, or zero.
func OriginOf(live metav1.Object) model.Ref {
	labels := live.GetLabels()
	namespace, name := labels[manifest.OriginNamespaceLabel], labels[manifest.OriginNameLabel]
	if namespace == "" || name == "" {
		return model.Ref{}
	}
	return model.Ref{API: model.FluxV2, Namespace: namespace, Name: name}
}

// HelmReleasesOf returns the HelmReleases that an object names: by its origin labels, and then
// by its annotation.
func HelmReleasesOf(live metav1.Object) (named []model.Ref) {
	if origin := OriginOf(live); !origin.IsZero() {
		named = append(named, origin)
	}
	if antecedent := AntecedentOf(live); antecedent.Name != "" {
		named = append(named, model.Ref{API: model.FluxV1, Namespace: antecedent.Namespace, Name: antecedent.Name})
	}
	return named
}

// HelmReleaseOf returns the HelmRelease that an object names by either means, or zero. The labels
// count first, because helm-controller leaves the annotation on what it takes over from Flux v1.
func HelmReleaseOf(live metav1.Object) model.Ref {
	if named := HelmReleasesOf(live); len(named) > 0 {
		return named[0]
	}
	return model.Ref{}
}
