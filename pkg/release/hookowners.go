package release

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// hookOwnerAnnotation names a hook's release, which Helm does not record.
const hookOwnerAnnotation = "helm.fluxcd.io/hook-owner"

// isHook reports whether an object says that it is a hook.
func isHook(o metav1.Object) bool {
	annotations := o.GetAnnotations()
	return annotations[helmrelease.HookAnnotation] != "" || annotations[hookOwnerAnnotation] != ""
}

// createHook makes an object of a hook, and leaves the server's form of it in info.
func (s *session) createHook(info *resource.Info) error {
	o := objectOf(info)
	if o.id().kind != crdKind {
		o.SetAnnotations(overlay(o.GetAnnotations(), map[string]string{hookOwnerAnnotation: s.release.String()}))
	}
	taken := s.create(info)
	if !apierrors.IsAlreadyExists(taken) {
		return taken
	}
	live, err := s.live(s.ctx, o)
	if err != nil || live == nil {
		return cmp.Or(err, taken)
	}
	if o.id().kind == crdKind {
		// Helm never deletes these, and so can run one only once.
		if conflict := s.conflict(o.id(), live); conflict != nil {
			return conflict
		}
		return s.update(info, live, false)
	}
	if _, kept := s.kept[o.id()]; kept || (o.id().kind == namespaceKind && o.GetName() == s.release.Namespace) {
		// It could not make way without taking data with it, so it serves as it is.
		return nil
	}
	if err := s.hookConflict(o.id(), live); err != nil {
		return err
	}
	// What an attempt that was cut short has left must not block every later one.
	deletedOnSuccess := strings.Contains(o.GetAnnotations()[helmrelease.HookDeleteAnnotation], string(helmrelease.HookSucceeded))
	leftByLastAttempt := s.resumed && (o.id().kind == podKind || o.id().kind == jobKind)
	if (!deletedOnSuccess && !leftByLastAttempt) || !isHook(live) {
		return taken
	}
	if err := errors.Join(s.deleteHook(o), s.awaitDeletion(o, s.timeout())); err != nil {
		return err
	}
	if _, kept := s.kept[o.id()]; kept {
		return nil
	}
	return s.create(info)
}

// deleteHook passes over an object that is not the release's. A create that follows reports it.
func (s *session) deleteHook(o *object) error {
	if o.GetName() == "" {
		return nil
	}
	var problem error
	err := s.deleteIf(o, func(live *unstructured.Unstructured) bool {
		problem = s.hookConflict(o.id(), live)
		return problem == nil
	})
	if _, conflict := errors.AsType[*ConflictError](problem); conflict {
		return err
	}
	return cmp.Or(err, problem)
}

// hookConflict fails unless a hook may delete the live object that has its name.
// Helm would delete whatever is there. Here it has to be the release's own, or a
// hook that has outlived its release and holds no data.
func (s *session) hookConflict(id objectID, live *unstructured.Unstructured) error {
	owner, helmRelease := ownerOf(live), antecedentOf(live)
	switch {
	case s.made(id, live), s.madeAsHook(id, live):
		return nil
	case owner.Name != "":
		return &ConflictError{object: id, owner: owner, helmRelease: helmRelease}
	case !isHook(live), dataKinds.Has(id.kind), helmRelease.Name != "" && helmRelease != s.hr.Ref.Key():
		return &ConflictError{object: id, hook: true}
	}
	owner, err := s.liveHookOwner(id, live)
	if owner.Name == "" || err != nil {
		return err
	}
	return &ConflictError{object: id, owner: owner}
}

// madeAsHook reports whether a hook of this release made the live object. The
// operator marks its hooks; for those of Helm and Flux v1 the records have to tell.
func (s *session) madeAsHook(id objectID, live metav1.Object) bool {
	if ownerOf(live).Name != "" {
		return false
	}
	if marked := live.GetAnnotations()[hookOwnerAnnotation]; marked != "" {
		return marked == s.release.String()
	}
	hook, _ := s.findHook(s.ctx, s.past.hooks, id)
	if hook == nil || isHook(live) {
		return hook != nil
	}
	// An item of a List has no hook annotation, and others may lose theirs. It is
	// the hook's if it dates from the hook's run and was not to be deleted then.
	return hook.LastRun.Phase == helmrelease.HookPhaseSucceeded && !slices.Contains(hook.DeletePolicies, helmrelease.HookSucceeded) &&
		!live.GetCreationTimestamp().After(hook.LastRun.CompletedAt.Time)
}

// findHook returns the first of the hooks that has the object, and its form there.
func (t *target) findHook(ctx context.Context, hooks []*helmrelease.Hook, id objectID) (*helmrelease.Hook, *unstructured.Unstructured) {
	for _, hook := range hooks {
		if hook.Name != id.name && !strings.HasSuffix(hook.Kind, "List") {
			continue
		}
		documents, _ := parseManifest(ctx, hook.Manifest) // One that cannot be read has made nothing.
		for _, document := range documents {
			found := idOf(document)
			if found.kind == id.kind && found.name == id.name && (id.namespace == "" || id.namespace == cmp.Or(found.namespace, t.release.Namespace)) {
				return hook, document
			}
		}
	}
	return nil, nil
}

// liveHookOwner returns the other release that a hook object belongs to. It is
// zero if that release is gone, or if no release beside it has such a hook.
func (s *session) liveHookOwner(id objectID, live metav1.Object) (types.NamespacedName, error) {
	if marked := bindings.ReleaseOf(live.GetAnnotations()[hookOwnerAnnotation]); marked.Name != "" {
		gone, err := s.isGone(s.ctx, marked)
		if gone {
			return types.NamespacedName{}, nil
		}
		return marked, err
	}
	histories, err := s.recordsIn(id.namespace)
	if apierrors.IsForbidden(err) {
		histories, err = s.recordsIn(s.release.Namespace)
	}
	if err != nil {
		return types.NamespacedName{}, err
	}
	for _, name := range slices.SortedFunc(maps.Keys(histories), compareNames) {
		other := s.client.newTarget(s.hr, name, nil)
		other.history = histories[name]
		stored, err := other.load(s.ctx, other.history.latest().version)
		if apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return types.NamespacedName{}, err
		}
		if hook, _ := other.findHook(s.ctx, stored.release.Hooks, id); hook != nil {
			return name, nil
		}
	}
	return types.NamespacedName{}, nil
}

// formerHook returns the earlier forms of an object that has been a hook until now,
// so that a patch removes what only the hook had.
func (s *session) formerHook(o *object) []*object {
	marks := &unstructured.Unstructured{}
	marks.SetAnnotations(map[string]string{
		hookOwnerAnnotation: "", helmrelease.HookAnnotation: "", helmrelease.HookWeightAnnotation: "", helmrelease.HookDeleteAnnotation: "",
	})
	forms := []*object{{marks, o.resource}}
	for _, hook := range slices.Concat(s.past.attemptedHooks, s.past.hooks) {
		if _, form := s.findHook(s.ctx, []*helmrelease.Hook{hook}, o.id()); form != nil {
			forms = append(forms, &object{form, o.resource})
		}
	}
	return forms
}
