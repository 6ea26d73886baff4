package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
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
	// templated CRDs must be the release's own. Those only in crds/ may be shared.
	templated, shipped bool
	live               *unstructured.Unstructured
	standing           standing
}

func crdsAmong(objects []*object, templated bool) []*binding {
	var crds []*binding
	for _, o := range objects {
		if o.id().kind == crdKind {
			crds = append(crds, &binding{object: o, templated: templated, shipped: !templated})
		}
	}
	return crds
}

// bind secures the CRDs for the release, all or none, before any is written.
// Holding none while it waits is what keeps two releases from deadlocking.
func (s *session) bind(crds []*binding) error {
	crds = s.unbound(crds)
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

// unbound returns each name once, and none that is settled already. The first
// definition counts, as a parent's does over a subchart's.
func (s *session) unbound(crds []*binding) (open []*binding) {
	first := map[string]*binding{}
	for _, b := range crds {
		if known := s.bindings[b.GetName()]; known != nil {
			if known.templated || !b.templated {
				continue
			}
			b.shipped = true
		}
		if earlier := first[b.GetName()]; earlier != nil {
			earlier.templated, earlier.shipped = earlier.templated || b.templated, earlier.shipped || b.shipped
			continue
		}
		first[b.GetName()], open = b, append(open, b)
	}
	return open
}

// bindManifest binds the CRDs among a release's objects, and any others given. A
// release that would lose one of its other objects must not take CRDs first.
func (s *session) bindManifest(objects []*object, more ...*binding) error {
	crds := s.unbound(append(crdsAmong(objects, true), more...))
	if len(crds) == 0 {
		return nil
	}
	if err := s.firstConflict(slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return o.id().kind == crdKind })); err != nil {
		return err
	}
	return s.bind(crds)
}

func (s *session) runs(hook *helmrelease.Hook) bool {
	suffix := "-" + string(s.action)
	if s.action == Uninstall {
		suffix = "-delete"
	}
	return slices.ContainsFunc(hook.Events, func(event helmrelease.HookEvent) bool { return strings.HasSuffix(string(event), suffix) })
}

// hookCRDs returns the CRDs that the action's hooks will create.
func (s *session) hookCRDs(hooks []*helmrelease.Hook) (crds []*binding) {
	for _, hook := range hooks {
		if hook.Kind == crdKind.Kind && s.runs(hook) {
			objects, _ := s.locate(s.ctx, hook.Manifest, toApply) // The hook will meet the same error.
			crds = append(crds, crdsAmong(objects, true)...)
		}
	}
	return crds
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
			return s.conflict(b.id(), b.live)
		}
		// Reserving what cannot be created would only keep others from creating it.
		if served := b.resource.GroupVersionKind; b.standing == crdAbsent && served != b.GroupVersionKind() {
			return fmt.Errorf("%s in crds/: %w", b.id(), notServed(b.GroupVersionKind(), served))
		}
		if b.standing == crdAbsent || b.standing == crdVacant {
			needed = append(needed, b.GetName())
		}
	}
	err := s.reserve(ctx, needed)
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

func (s *session) reserve(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	// The operator writes the reservation, so a tenant's own rights would not stop it.
	if err := s.clients.MayCreate(ctx, cluster.CRDs, ""); err != nil {
		return requestError(err, "reserving %s", names[0])
	}
	return s.client.options.Bindings.Reserve(ctx, s.release.String(), names...)
}

// inspect reads the CRD uncached. What it says of itself outranks the record.
func (s *session) inspect(ctx context.Context, b *binding) (err error) {
	b.live, err = s.live(ctx, b.object)
	terminating := b.live != nil && b.live.GetDeletionTimestamp() != nil
	if (terminating || apierrors.IsForbidden(err)) && !b.templated && s.action == Upgrade {
		// An upgrade by Helm would not even look.
		b.live, b.standing = nil, crdForeign
		return nil
	}
	if b.standing = crdAbsent; err != nil || b.live == nil {
		return err
	}
	if terminating {
		return fmt.Errorf("%s is being deleted", b.id())
	}
	owner := bindings.OwnerOf(b.live)
	// Other tools keep their records elsewhere, so their releases only seem gone.
	madeHere := b.live.GetAnnotations()[bindings.OwnerAnnotation] == owner || antecedentOf(b.live).Name != ""
	switch b.standing = crdForeign; {
	case s.owns(b.id(), b.live):
		b.standing = crdOurs
	case owner != bindings.Outsider && madeHere:
		gone, err := s.isGone(ctx, bindings.ReleaseOf(owner))
		if gone {
			b.standing = crdVacant
		}
		return err
	}
	return nil
}

// isGone reports whether a release is neither claimed nor installed. This
// HelmRelease's own claim on its former name does not count.
func (s *session) isGone(ctx context.Context, release types.NamespacedName) (bool, error) {
	holder, err := s.client.options.Bindings.Claimant(ctx, release)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	if err != nil || (holder.Name != "" && holder != s.hr.Ref.Key()) {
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
	if b.shipped {
		marks[shippedAnnotation] = "true"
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
