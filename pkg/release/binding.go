package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/bindings"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// standing is how a CRD that the chart has relates to the release.
type standing int

const (
	crdAbsent standing = iota
	crdOurs
	// crdVacant belongs to a release that is gone.
	crdVacant
	crdForeign
)

// binding is one CRD of the chart, and what the cluster has under its name.
type binding struct {
	*object
	// templated CRDs must be the release's own. Those in crds/ may be shared.
	templated bool
	live      *unstructured.Unstructured
	standing  standing
}

func crdsAmong(objects []*object, templated bool) []*binding {
	var crds []*binding
	for _, o := range objects {
		if o.id().kind == crdKind {
			crds = append(crds, &binding{object: o, templated: templated})
		}
	}
	return crds
}

// bind secures the CRDs for the release, all or none, before any is written.
// Holding none while it waits is what keeps two releases from deadlocking.
func (s *session) bind(crds []*binding) error {
	crds = slices.DeleteFunc(crds, func(b *binding) bool {
		known := s.bindings[b.GetName()]
		return known != nil && (known.templated || !b.templated)
	})
	err := s.tryBind(s.ctx, crds)
	if _, wait := errors.AsType[*bindings.Refusal](err); wait {
		// Another release is about to create a CRD that this one may share.
		last := err
		if err = poll(s.ctx, bindings.Lifetime+renewEvery, func(ctx context.Context) (bool, error) {
			last = s.tryBind(ctx, crds)
			_, wait := errors.AsType[*bindings.Refusal](last)
			return !wait, nil
		}); err == nil || errors.Is(err, errTimedOut) {
			err = last
		}
	}
	if refusal, ok := errors.AsType[*bindings.Refusal](err); ok {
		return reservedConflict(refusal)
	}
	return err
}

func reservedConflict(refusal *bindings.Refusal) *ConflictError {
	return &ConflictError{object: objectID{kind: crdKind, name: refusal.Name}, owner: bindings.ReleaseOf(refusal.Owner), ReservedUntil: refusal.Expires}
}

func (s *session) tryBind(ctx context.Context, crds []*binding) error {
	var needed []string
	for _, b := range crds {
		if err := s.inspect(ctx, b); err != nil {
			return err
		}
		if b.standing == crdForeign && b.templated {
			return s.foreignConflict(b)
		}
		// Reserving what cannot be created would only keep others from creating it.
		if served := b.resource.GroupVersionKind; b.standing == crdAbsent && served != b.GroupVersionKind() {
			return fmt.Errorf("%s in crds/: %w", b.id(), notServed(b.GroupVersionKind(), served))
		}
		if b.standing == crdAbsent || b.standing == crdVacant {
			needed = append(needed, b.GetName())
		}
	}
	err := s.client.options.Bindings.Reserve(ctx, s.release.String(), needed...)
	if refusal, ok := errors.AsType[*bindings.Refusal](err); ok &&
		slices.ContainsFunc(crds, func(b *binding) bool { return b.templated && b.GetName() == refusal.Name }) {
		return reservedConflict(refusal)
	} else if err != nil {
		return err
	}
	s.keepReserved(needed)
	for _, b := range crds {
		if err := s.takeOver(ctx, b); err != nil {
			return err
		}
		s.bindings[b.GetName()] = b
	}
	return nil
}

func (s *session) foreignConflict(b *binding) *ConflictError {
	return &ConflictError{object: b.id(), owner: bindings.ReleaseOf(bindings.OwnerOf(b.live)), helmRelease: antecedentOf(b.live)}
}

// inspect reads the CRD uncached. What it says of itself outranks the record.
func (s *session) inspect(ctx context.Context, b *binding) (err error) {
	b.live, err = s.live(ctx, b.object)
	if apierrors.IsForbidden(err) && !b.templated && s.action == Upgrade {
		// An upgrade by Helm would not even look.
		b.standing = crdForeign
		return nil
	}
	if b.standing = crdAbsent; err != nil || b.live == nil {
		return err
	}
	if b.live.GetDeletionTimestamp() != nil {
		return fmt.Errorf("%s is being deleted", b.id())
	}
	owner := bindings.OwnerOf(b.live)
	wasOurs := slices.Contains(s.hr.Status.BoundResources, b.GetName()) || (s.past != nil && s.past.deployed.Has(b.id()))
	switch b.standing = crdForeign; {
	case owner == s.release.String(), owner == bindings.Outsider && wasOurs:
		b.standing = crdOurs
	case owner != bindings.Outsider:
		gone, err := s.isGone(ctx, bindings.ReleaseOf(owner))
		if gone {
			b.standing = crdVacant
		}
		return err
	}
	return nil
}

// isGone reports whether a release is neither claimed nor installed.
func (s *session) isGone(ctx context.Context, release types.NamespacedName) (bool, error) {
	if claimed, err := s.client.options.Bindings.Claimed(ctx, release); claimed || err != nil {
		return false, readError(err, "reading the claim on release %s", release)
	}
	h, err := s.client.readHistory(ctx, release)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return err == nil && !h.installed(), err
}

// takeOver puts the release's marks on a vacant CRD, and Helm's on one of its own
// that has moved from crds/ into the templates.
func (s *session) takeOver(ctx context.Context, b *binding) error {
	unmarked := b.standing == crdOurs && b.templated && markedRelease(b.live) != s.release
	if b.standing != crdVacant && !unmarked {
		return nil
	}
	marks := map[string]string{
		bindings.OwnerAnnotation: s.release.String(), releaseNameAnnotation: "", releaseNamespaceAnnotation: "", v1.AntecedentAnnotation: "",
	}
	if b.templated {
		marks[releaseNameAnnotation], marks[releaseNamespaceAnnotation] = s.release.Name, s.release.Namespace
		b.live.SetLabels(overlay(b.live.GetLabels(), map[string]string{managedByLabel: "Helm"}))
	}
	b.live.SetAnnotations(overlay(b.live.GetAnnotations(), marks))
	// The resourceVersion makes this the one step at which two could race.
	taken, err := s.api(b.object).Update(ctx, b.live, metav1.UpdateOptions{})
	if err != nil {
		return requestError(err, "taking over %s", b.id())
	}
	b.live, b.standing = taken, crdOurs
	s.bound = append(s.bound, b.GetName())
	return nil
}
