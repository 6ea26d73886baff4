package manifest

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Helm's labels and annotations on the objects of a release.
const (
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
	ManagedByLabel             = "app.kubernetes.io/managed-by"
	// ManagedByHelm is a label selector for those objects.
	ManagedByHelm = ManagedByLabel + "=Helm"
)

// The annotations by which a chart steers Helm.
const (
	HookAnnotation             = "helm.sh/hook"
	HookWeightAnnotation       = "helm.sh/hook-weight"
	HookDeletePolicyAnnotation = "helm.sh/hook-delete-policy"
	ResourcePolicyAnnotation   = "helm.sh/resource-policy"
)

// The labels by which Flux 2 names the HelmRelease behind an object.
const (
	OriginNameLabel      = "helm.toolkit.fluxcd.io/name"
	OriginNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
)

// The annotations that the operator adds.
const (
	// AntecedentAnnotation names the HelmRelease behind an object, as Flux v1 did.
	AntecedentAnnotation = "helm.fluxcd.io/antecedent"
	// HookOwnerAnnotation names the release of a hook's object, which Helm does not record.
	HookOwnerAnnotation = "helm.fluxcd.io/hook-owner"
	// CRDOwnerAnnotation names a CRD's release, as "namespace/name". A CRD from a crds/
	// folder has none of Helm's annotations.
	CRDOwnerAnnotation = "helm.fluxcd.io/crd-owner"
	// FromCRDsFolderAnnotation marks a CRD that has come from a crds/ folder. It is never
	// deleted, not even by a release that has since taken it into its templates.
	FromCRDsFolderAnnotation = "helm.fluxcd.io/from-crds-folder"
)

// Mark gives an object the label and annotations that say to Helm whose it is.
func Mark(o metav1.Object, release types.NamespacedName) {
	LabelAsHelms(o)
	Annotate(o, map[string]string{ReleaseNameAnnotation: release.Name, ReleaseNamespaceAnnotation: release.Namespace})
}

// LabelAsHelms makes an object match ManagedByHelm.
func LabelAsHelms(o metav1.Object) {
	o.SetLabels(Overlay(o.GetLabels(), map[string]string{ManagedByLabel: "Helm"}))
}

// Annotate sets annotations, and removes those whose value is given as empty.
func Annotate(o metav1.Object, annotations map[string]string) {
	o.SetAnnotations(Overlay(o.GetAnnotations(), annotations))
}

// MarkedRelease returns the release that Helm's annotations name, or zero.
func MarkedRelease(o metav1.Object) types.NamespacedName {
	annotations := o.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[ReleaseNamespaceAnnotation], Name: annotations[ReleaseNameAnnotation]}
}

// OwnerOf returns the release that an object names as its own, or zero. Helm's annotations
// come before CRDOwnerAnnotation, since they are what a person changes to hand an object over.
func OwnerOf(o metav1.Object) types.NamespacedName {
	if marked := MarkedRelease(o); marked.Name != "" {
		return marked
	}
	return ParseRelease(o.GetAnnotations()[CRDOwnerAnnotation])
}

// HookOwnerOf returns the release whose hook made an object, if the operator ran that hook.
func HookOwnerOf(o metav1.Object) types.NamespacedName {
	return ParseRelease(o.GetAnnotations()[HookOwnerAnnotation])
}

// ParseRelease reads "namespace/name".
func ParseRelease(text string) types.NamespacedName {
	namespace, name, _ := strings.Cut(text, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// IsHook reports whether an object says that it is a hook's.
func IsHook(o metav1.Object) bool {
	annotations := o.GetAnnotations()
	return annotations[HookAnnotation] != "" || annotations[HookOwnerAnnotation] != ""
}

// HasKeepPolicy reports whether an object asks not to be deleted with its release.
func HasKeepPolicy(o metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(o.GetAnnotations()[ResourcePolicyAnnotation]), "keep")
}

// MetadataPatch returns a merge patch that sets labels and annotations, or removes
// those given as empty. It fails on any object but the one with that UID.
func MetadataPatch(uid types.UID, labels, annotations map[string]string) []byte {
	entries := func(from map[string]string) map[string]*string {
		values := map[string]*string{}
		for key, value := range from {
			values[key] = nil
			if value != "" {
				values[key] = &value
			}
		}
		return values
	}
	return EncodeJSON(map[string]any{"metadata": map[string]any{
		"uid": uid, "labels": entries(labels), "annotations": entries(annotations),
	}})
}
