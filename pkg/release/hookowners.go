package release

import (
	"cmp"
	"errors"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/bindings"
)

// hookOwnerAnnotation names a hook's release, which Helm does not record.
const hookOwnerAnnotation = "helm.fluxcd.io/hook-owner"

func isHook(o *object) bool { return o.GetAnnotations()[helmrelease.HookAnnotation] != "" }

// hookConflict fails if the live object under a hook's name is another release's.
// Hooks outlive their release, so one whose release is gone is nobody's.
func (s *session) hookConflict(id objectID, live *unstructured.Unstructured) error {
	owner, helmRelease := ownerOf(live), antecedentOf(live)
	if owner.Name != "" && owner != s.release {
		return &ConflictError{object: id, owner: owner, helmRelease: helmRelease}
	}
	if owner.Name == "" && helmRelease.Name != "" && helmRelease != s.hr.Key() {
		return &ConflictError{object: id}
	}
	owner = bindings.ReleaseOf(live.GetAnnotations()[hookOwnerAnnotation])
	if owner.Name == "" || owner == s.release {
		return nil
	}
	if gone, err := s.isGone(s.ctx, owner); gone || err != nil {
		return err
	}
	return &ConflictError{object: id, owner: owner}
}

// deleteHook passes over another release's object. A create that follows reports it.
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

// supersedeHook deals with a hook whose name is taken. What an attempt that was
// cut short has left must not block every later one.
func (s *session) supersedeHook(o *object, taken error) (*unstructured.Unstructured, error) {
	live, err := s.live(s.ctx, o)
	if err != nil || live == nil {
		return nil, cmp.Or(err, taken)
	}
	if o.id().kind == crdKind {
		// Helm never deletes these, and so can run one only once.
		if conflict := s.conflict(o.id(), live); conflict != nil {
			return nil, conflict
		}
		return s.patch(o, live)
	}
	if err := s.hookConflict(o.id(), live); err != nil {
		return nil, err
	}
	if !strings.Contains(o.GetAnnotations()[helmrelease.HookDeleteAnnotation], string(helmrelease.HookSucceeded)) {
		return nil, taken
	}
	if err := errors.Join(s.deleteHook(o), s.awaitDeletion(o, s.hr.Spec.GetTimeout())); err != nil {
		return nil, err
	}
	return s.post(o)
}
