package objects

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Rules say which live objects are one release's.
type Rules struct {
	// Release is the release as Helm's annotations name it.
	Release     types.NamespacedName
	HelmRelease model.Ref
	// BoundCRDs names the CRDs that the HelmRelease's status lists as its own.
	BoundCRDs []string
	Previous  Previous
}

// Owns reports whether a live object is the release's to change. One without Helm's marks
// is, if a successful revision had it: Helm before 3.2 set none, and kubectl replace drops them.
func (r *Rules) Owns(id manifest.ID, live metav1.Object) bool {
	if owner := manifest.OwnerOf(live); owner.Name != "" {
		// An object that was copied here along with its release's records still names that release.
		return owner == r.Release || (owner == r.Previous.origin && r.Previous.copied[id])
	}
	if id.Kind != manifest.CRD {
		hookOwner := live.GetAnnotations()[manifest.HookOwnerAnnotation]
		return r.Previous.IsDeployed(id) && (hookOwner == "" || hookOwner == r.Release.String())
	}
	if origin := OriginOf(live); !origin.IsZero() && origin == r.HelmRelease {
		// That is all the mark which helm-controller gives a CRD from crds/.
		return true
	}
	// A CRD that is newer than that revision is someone else's of the same name.
	hadIt := r.Previous.IsDeployed(id) || slices.Contains(r.BoundCRDs, id.Name)
	return hadIt && !live.GetCreationTimestamp().After(r.Previous.deployedAt)
}

// Made is Owns for a deletion, which needs more than a name in a manifest. Someone may
// have deleted the release's object, and created one of their own in its place.
func (r *Rules) Made(id manifest.ID, live metav1.Object) bool {
	return r.Owns(id, live) && (manifest.OwnerOf(live).Name != "" || drift.WrittenByHelm(live))
}

// MadeAsHook reports whether a hook of the release made a live object. The
// operator marks its hooks; for those of Helm and Flux v1 the records have to tell.
func (r *Rules) MadeAsHook(id manifest.ID, live metav1.Object) bool {
	if manifest.OwnerOf(live).Name != "" {
		return false
	}
	if marked := live.GetAnnotations()[manifest.HookOwnerAnnotation]; marked != "" {
		return marked == r.Release.String()
	}
	hook, _ := hooks.Find(r.Previous.hooks, id, r.Release.Namespace)
	if hook == nil || manifest.IsHook(live) {
		return hook != nil
	}
	// An item of a List has no hook annotation, and others may lose theirs. It is
	// the hook's if it dates from the hook's run and was not to be deleted then.
	return hook.LastRun.Phase == hooks.Succeeded && !slices.Contains(hook.DeletePolicies, hooks.OnSuccess) &&
		!live.GetCreationTimestamp().After(hook.LastRun.CompletedAt.Time)
}

// Conflict says whose a live object is, unless the release owns it or made it as a hook.
func (r *Rules) Conflict(id manifest.ID, live metav1.Object) *ConflictError {
	if r.Owns(id, live) || r.MadeAsHook(id, live) {
		return nil
	}
	owner := manifest.OwnerOf(live)
	if owner.Name == "" {
		return &ConflictError{Object: id}
	}
	return HeldBy(HelmReleaseOf(live), id, live)
}

// IsNamedOn reports whether a live object names the HelmRelease, by either means.
func (r *Rules) IsNamedOn(live metav1.Object) bool {
	return slices.Contains(HelmReleasesOf(live), r.HelmRelease)
}

// MadeInAnyWay reports whether the release made a live object, from its manifest or as a hook.
func (r *Rules) MadeInAnyWay(id manifest.ID, live metav1.Object) bool {
	return r.Made(id, live) || r.MadeAsHook(id, live)
}

// HookConflict is for a live object that has a hook's name and that the release has not
// made. Helm would delete it, whatever it is. Here it may go only if it is another release's
// hook and holds no data. For such an object HookConflict returns nil, and the caller still has
// to make sure that the other release is gone.
func (r *Rules) HookConflict(id manifest.ID, live metav1.Object) *ConflictError {
	owner, helmRelease := manifest.OwnerOf(live), AntecedentOf(live)
	switch {
	case owner.Name != "":
		return HeldBy(HelmReleaseOf(live), id, live)
	case !manifest.IsHook(live), manifest.DataKinds.Has(id.Kind), helmRelease.Name != "" && !r.IsNamedOn(live):
		return &ConflictError{Object: id, hook: true}
	}
	return nil
}

// IsInherited reports whether an object that the release owns was in service before the
// HelmRelease came to it, as when Helm's records of a running release are lost.
func (r *Rules) IsInherited(live metav1.Object) bool {
	return !r.IsNamedOn(live) && !manifest.HasKeepPolicy(live) && !manifest.IsHook(live) && live.GetDeletionTimestamp() == nil
}

// EarlierForms returns the forms that the release gave an object before, newest first. If it
// has been a hook until now they include the hook's, so that a patch removes what only that had.
func (r *Rules) EarlierForms(wanted *manifest.Object, live metav1.Object) []*manifest.Object {
	forms := r.Previous.forms[wanted.ID()]
	if antecedent := live.GetAnnotations()[manifest.AntecedentAnnotation]; antecedent != "" && !OriginOf(wanted).IsZero() {
		// The origin labels take the annotation's place, so it has to go like a field that the chart has dropped.
		annotated := append(slices.Clip(forms), wanted)[0].Copy()
		manifest.Annotate(annotated, map[string]string{manifest.AntecedentAnnotation: antecedent})
		forms = append(slices.Clip(forms), annotated)
	}
	if manifest.IsHook(wanted) || !manifest.IsHook(live) {
		return forms
	}
	marks := &unstructured.Unstructured{}
	marks.SetAnnotations(map[string]string{
		manifest.HookOwnerAnnotation: "", manifest.HookAnnotation: "", manifest.HookWeightAnnotation: "", manifest.HookDeletePolicyAnnotation: "",
	})
	forms = append(slices.Clip(forms), wanted.With(marks))
	for _, hook := range slices.Concat(r.Previous.attemptedHooks, r.Previous.hooks) {
		if _, form := hooks.Find([]*hooks.Hook{hook}, wanted.ID(), r.Release.Namespace); form != nil {
			forms = append(forms, wanted.With(form))
		}
	}
	return forms
}
