package objects

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Purpose says why a release's objects are deleted.
type Purpose int

const (
	// Prune deletes what the new manifest no longer has.
	Prune Purpose = iota
	// CleanUp uninstalls a first install that has failed. Nobody has asked for it.
	CleanUp
	// Uninstall removes a release that is no longer wanted.
	Uninstall
)

// Deletion says which of the objects in a release's manifests one action may delete.
type Deletion struct {
	*Rules
	Purpose Purpose
	// Hooks are those of the revision that the action makes, and Events those that it runs.
	Hooks  []*hooks.Hook
	Events []hooks.Event
	// Created holds the objects that this sync has brought into being.
	Created sets.Set[types.UID]
}

// Allows reports whether the action may delete a live object.
func (d Deletion) Allows(id manifest.ID, live metav1.Object) bool {
	switch {
	case !d.Made(id, live), manifest.HasKeepPolicy(live), live.GetAnnotations()[manifest.FromCRDsFolderAnnotation] != "":
		return false
	case d.Purpose == Uninstall:
		return true
	case id.Kind == manifest.CRD:
		// It would take every custom resource with it.
		return false
	case d.Purpose == CleanUp:
		// Others may have moved into a namespace.
		return id.Kind != manifest.Namespace
	}
	return !d.staysAsHook(id, live)
}

// staysAsHook reports whether an object that the manifest has dropped is a hook's
// now, or again. It is then for the hook's delete policy to remove it.
func (d Deletion) staysAsHook(id manifest.ID, live metav1.Object) bool {
	previous := &d.Previous
	next, _ := hooks.Find(d.Hooks, id, d.Release.Namespace)
	if live.GetAnnotations()[manifest.HookOwnerAnnotation] != "" {
		// If the deployed manifest still has it, only a failed attempt made it a hook.
		return next != nil || !previous.IsDeployed(id)
	}
	if !previous.IsDeployed(id) && !d.Created.Has(live.GetUID()) && !live.GetCreationTimestamp().After(previous.deployedAt) {
		// A failed attempt may have taken over what a hook of the deployed revision made.
		hook, _ := hooks.Find(previous.hooks, id, d.Release.Namespace)
		if hook != nil && !slices.Contains(hook.DeletePolicies, hooks.OnSuccess) {
			return true
		}
	}
	// Charts turn a claim into an install hook precisely to keep it.
	return next != nil && manifest.StorageKinds.Has(id.Kind) && !next.RunsOn(d.Events...)
}
