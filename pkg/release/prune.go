package release

import (
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// EventPruneRefused is the reason of the warning that an object which the chart
// no longer has could not be deleted.
const EventPruneRefused = "PruneRefused"

// prune deletes what earlier revisions had and the applied manifest has not. As
// under Helm, a refusal does not fail the action.
func (s *session) prune(applied kube.ResourceList) error {
	manifest, uids := objectsOf(applied), sets.New[types.UID]()
	for _, o := range manifest {
		uids.Insert(o.GetUID())
	}
	refused, err := s.deleteDropped(s.dropped(manifest), uids)
	if err == nil {
		s.stamp.leftovers = encodeLeftovers(refused)
	}
	return err
}

// dropped returns the release's earlier objects that a manifest lacks, in the order
// in which to delete them. It also notes which namespaces the manifest still uses.
func (s *session) dropped(manifest []*object) []*object {
	wanted := sets.New[objectID]()
	for _, o := range manifest {
		wanted.Insert(o.id())
		s.namespacesInUse.Insert(o.GetNamespace())
	}
	var others, namespaces []*object
	for _, o := range slices.Backward(s.past.objects) {
		switch {
		case wanted.Has(o.id()):
		case o.id().kind == namespaceKind:
			namespaces = append(namespaces, o)
		default:
			others = append(others, o)
		}
	}
	return append(others, namespaces...)
}

// deleteDropped returns the objects that the API server would not let go. applied
// holds the UIDs of the manifest's objects: one object may be served by two API groups.
func (s *session) deleteDropped(dropped []*object, applied sets.Set[types.UID]) (refused []*object, err error) {
	var causes []string
	for _, o := range dropped {
		err := s.deleteIf(o, func(live *unstructured.Unstructured) bool { return s.removable(o, live) && !applied.Has(live.GetUID()) })
		if s.isRefusal(err) {
			refused, causes = append(refused, o), append(causes, err.Error())
		} else if err != nil {
			return nil, err
		}
	}
	if len(refused) > 0 {
		s.warn(EventPruneRefused, "the chart no longer has %s, whose deletion will be tried again: %s", namesOf(refused), strings.Join(causes, "; "))
	}
	return refused, nil
}

// removable reports whether the action may delete a live object as one of the
// release's manifests.
func (s *session) removable(o *object, live metav1.Object) bool {
	switch kind := o.id().kind; {
	case !s.made(o.id(), live), keep(live), live.GetAnnotations()[shippedAnnotation] != "":
		return false
	case s.final:
		return true
	case kind == crdKind:
		// It would take every custom resource with it.
		return false
	case s.action == Uninstall:
		// A clean-up spares a namespace, which others may have moved into.
		return kind != namespaceKind
	}
	return !s.staysAsHook(o.id(), live)
}

// staysAsHook reports whether an object that the manifest has dropped is a hook's
// now, or again. It is then for the hook's delete policy to remove it.
func (s *session) staysAsHook(id objectID, live metav1.Object) bool {
	next, _ := s.findHook(s.ctx, s.hooks, id)
	if live.GetAnnotations()[hookOwnerAnnotation] != "" {
		// Only a failed attempt made it a hook if the deployed manifest still has it.
		return next != nil || !s.past.deployed.Has(id)
	}
	if !s.past.deployed.Has(id) && !s.created.Has(live.GetUID()) && !live.GetCreationTimestamp().After(s.past.deployedAt) {
		// A failed attempt may have taken over what a hook of the deployed revision made.
		if hook, _ := s.findHook(s.ctx, s.past.hooks, id); hook != nil && !slices.Contains(hook.DeletePolicies, helmrelease.HookSucceeded) {
			return true
		}
	}
	// Charts turn a claim into an install hook precisely to keep it.
	return next != nil && storageKinds.Has(id.kind) && !s.runs(next)
}

func keep(live metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(live.GetAnnotations()[kube.ResourcePolicyAnno]), kube.KeepPolicy)
}

// deleteOwned deletes an object for an uninstall. One that Helm would not even try to
// delete does not hold the uninstall up.
func (s *session) deleteOwned(o *object) error {
	err := s.deleteIf(o, func(live *unstructured.Unstructured) bool { return s.removable(o, live) })
	if s.isRefusal(err) && s.past.unknownToHelm(o.id()) {
		s.kept[o.id()] = "the API server refuses its deletion"
		return nil
	}
	return err
}

// deleteIf is the one place that deletes an object of a release. It deletes the
// very object that allowed looked at, and no successor.
func (s *session) deleteIf(o *object, allowed func(*unstructured.Unstructured) bool) error {
	live, err := s.doomed(o, allowed)
	if err != nil || live == nil {
		return err
	}
	if err := s.detachClaims(o, live); err != nil {
		return err
	}
	options := metav1.NewPreconditionDeleteOptions(string(live.GetUID()))
	options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	err = s.api(o).Delete(s.ctx, o.GetName(), *options)
	if err == nil {
		s.deleted[o.id()] = live.GetUID()
	}
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return requestError(err, "deleting %s", o.id())
}

// doomed returns the live object if deleteIf would delete it, and otherwise nil.
func (s *session) doomed(o *object, allowed func(*unstructured.Unstructured) bool) (*unstructured.Unstructured, error) {
	live, err := s.live(s.ctx, o)
	if err != nil || live == nil || !allowed(live) {
		return nil, err
	}
	reason, err := s.reasonToKeep(o, live)
	if err != nil {
		return nil, err
	}
	if reason != "" {
		s.kept[o.id()] = reason
		return nil, nil
	}
	return live, nil
}

// foreseeDeletions returns the live forms of the objects that deleteOwned would
// delete. It deletes nothing, but notes them as deleted for the rest of the session.
func (s *session) foreseeDeletions(objects []*object) (doomed []*object, err error) {
	for _, o := range objects {
		live, err := s.doomed(o, func(live *unstructured.Unstructured) bool { return s.removable(o, live) })
		if err != nil {
			return nil, err
		}
		if live != nil {
			s.deleted[o.id()] = live.GetUID()
			doomed = append(doomed, &object{live, o.resource})
		}
	}
	return doomed, nil
}

func namesOf(objects []*object) string {
	var names []string
	for _, o := range objects {
		names = append(names, o.id().String())
	}
	return strings.Join(names, ", ")
}
