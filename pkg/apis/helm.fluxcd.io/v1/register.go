package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// SchemeGroupVersion is the API group and version of HelmRelease.
var SchemeGroupVersion = schema.GroupVersion{Group: "helm.fluxcd.io", Version: "v1"}

// Names that the operator reads or writes on objects.
const (
	// Finalizer holds a HelmRelease until its release and claims are gone.
	Finalizer = "helm.fluxcd.io/release"
	// AntecedentAnnotation names, on each live object of a release, the
	// HelmRelease behind it, as "<namespace>:helmrelease/<name>".
	AntecedentAnnotation = "helm.fluxcd.io/antecedent"
	// RequestedAtAnnotation, given a new value, fetches the chart at once and
	// starts the retries afresh.
	RequestedAtAnnotation = "reconcile.fluxcd.io/requestedAt"
	// ForceAtAnnotation, given the same new value as RequestedAtAnnotation, asks for one
	// install or upgrade even if nothing has changed.
	ForceAtAnnotation = "reconcile.fluxcd.io/forceAt"
	// ApproveAnnotation holds the id of the plan that may go ahead.
	ApproveAnnotation = "helm.fluxcd.io/approve"
)

// AddToScheme registers the types of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion, &HelmRelease{}, &HelmReleaseList{})
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
