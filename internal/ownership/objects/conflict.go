package objects

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// ConflictError says that an object which the chart renders is someone else's.
type ConflictError struct {
	Object manifest.ID
	// Owner is the other release, or zero if the object belongs to none.
	Owner       types.NamespacedName
	helmRelease types.NamespacedName
	// hook is set if it is a hook that needs the object's name.
	hook bool
	// ReservedUntil is set for a CRD that its owner has yet to create.
	ReservedUntil time.Time
}

// HeldBy returns the conflict over a live object that is a HelmRelease's.
func HeldBy(helmRelease model.Ref, id manifest.ID, live metav1.Object) *ConflictError {
	return &ConflictError{Object: id, Owner: manifest.OwnerOf(live), helmRelease: helmRelease.Key()}
}

func (e *ConflictError) Error() string {
	switch {
	case !e.ReservedUntil.IsZero() && e.Owner.Name == "":
		return fmt.Sprintf("%s is being created by other means than a release", e.Object)
	case !e.ReservedUntil.IsZero():
		return fmt.Sprintf("%s is reserved by release %s", e.Object, e.Owner)
	case e.hook:
		return fmt.Sprintf("%s has the name of a hook, and this release did not make it: rename the hook, or delete the object yourself", e.Object)
	case e.helmRelease.Name != "" && e.Owner.Name == "":
		return fmt.Sprintf("%s belongs to HelmRelease %s: only one of the two may render it", e.Object, e.helmRelease)
	case e.helmRelease.Name != "":
		return fmt.Sprintf("%s belongs to release %s of HelmRelease %s: only one of the two may render it", e.Object, e.Owner, e.helmRelease)
	case e.Owner.Name != "":
		return fmt.Sprintf("%s belongs to release %s: only one of the two may render it", e.Object, e.Owner)
	}
	return fmt.Sprintf("%s exists and belongs to no Helm 3 release: delete it, or hand it over with the label %s and the annotations %s and %s",
		e.Object, manifest.ManagedByHelm, manifest.ReleaseNameAnnotation, manifest.ReleaseNamespaceAnnotation)
}
