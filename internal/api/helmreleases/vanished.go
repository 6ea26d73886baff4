package helmreleases

import "github.com/helmoperator/helm-operator/internal/model"

// A HelmRelease has vanished if it is gone although the operator's finalizer was on it.
//
// The API server looks for finalizers when a deletion arrives, and not again when it removes the
// object. In between it calls the admission webhooks, which can take seconds. So a finalizer that
// is added in that time is accepted, and holds nothing.

func (s *Store[T, L]) noteIfVanished(before, after *object) {
	isGone := before != nil && (after == nil || after.def.UID != before.def.UID)
	if isGone && before.def.HasFinalizer && !before.def.Deleting {
		s.vanished.Store(before.def.Ref, before)
	}
}

// Vanished returns the last copy of a HelmRelease that has vanished, and its Def, which says
// Deleting. Both are nil if there is none.
func (s *Store[T, L]) Vanished(ref model.Ref) (none T, _ *model.Def) {
	stored, found := s.vanished.Load(ref)
	if !found {
		return none, nil
	}
	last := stored.(*object)
	def := *last.def
	def.Deleting = true
	return last.helmRelease.(T), &def
}

// ForgetVanished drops that copy.
func (s *Store[T, L]) ForgetVanished(ref model.Ref) { s.vanished.Delete(ref) }
