package release

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/model"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Helm's marks on the objects of a release.
const (
	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
	managedByLabel             = "app.kubernetes.io/managed-by"
	managedByHelm              = managedByLabel + "=Helm"

	antecedentInfix = ":helmrelease/"
)

// ConflictError says that an object which the chart renders is someone else's.
type ConflictError struct {
	object objectID
	// owner is the other release, or zero if the object belongs to none.
	owner       types.NamespacedName
	helmRelease types.NamespacedName
	// hook is set if it is a hook that needs the object's name.
	hook bool
	// ReservedUntil is set for a CRD that its owner has yet to create.
	ReservedUntil time.Time
}

func (e *ConflictError) Error() string {
	switch {
	case !e.ReservedUntil.IsZero() && e.owner.Name == "":
		return fmt.Sprintf("%s is being created by other means than a release", e.object)
	case !e.ReservedUntil.IsZero():
		return fmt.Sprintf("%s is reserved by release %s", e.object, e.owner)
	case e.hook:
		return fmt.Sprintf("%s has the name of a hook, and this release did not make it: rename the hook, or delete the object yourself", e.object)
	case e.helmRelease.Name != "":
		return fmt.Sprintf("%s belongs to release %s of HelmRelease %s: only one of the two may render it", e.object, e.owner, e.helmRelease)
	case e.owner.Name != "":
		return fmt.Sprintf("%s belongs to release %s: only one of the two may render it", e.object, e.owner)
	}
	return fmt.Sprintf("%s exists and belongs to no Helm 3 release: delete it, or hand it over with the label %s and the annotations %s and %s",
		e.object, managedByHelm, releaseNameAnnotation, releaseNamespaceAnnotation)
}

func markedRelease(live metav1.Object) types.NamespacedName {
	annotations := live.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[releaseNamespaceAnnotation], Name: annotations[releaseNameAnnotation]}
}

// ownerOf also knows the stamp on a CRD from crds/, which has none of Helm's marks.
func ownerOf(live metav1.Object) types.NamespacedName {
	return bindings.ReleaseOf(bindings.OwnerOf(live))
}

func antecedent(helmRelease types.NamespacedName) string {
	return helmRelease.Namespace + antecedentInfix + helmRelease.Name
}

func antecedentOf(live metav1.Object) types.NamespacedName {
	namespace, name, ok := strings.Cut(live.GetAnnotations()[v1.AntecedentAnnotation], antecedentInfix)
	if !ok {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// owns reports whether the live object is this release's to change. One
// without Helm's marks is, if a successful revision had it: Helm before 3.2 set
// none, and kubectl replace drops them.
func (s *session) owns(id objectID, live metav1.Object) bool {
	if owner := ownerOf(live); owner.Name != "" {
		return owner == s.release || s.past.copiedFrom(owner, id)
	}
	if id.kind != crdKind {
		hookOwner := live.GetAnnotations()[hookOwnerAnnotation]
		return s.past.deployed.Has(id) && (hookOwner == "" || hookOwner == s.release.String())
	}
	// A CRD that is newer than that revision is someone else's of the same name.
	hadIt := s.past.deployed.Has(id) || slices.Contains(s.hr.BoundCRDs, id.name)
	return hadIt && !live.GetCreationTimestamp().After(s.past.deployedAt)
}

// made is owns for a deletion, which needs more than a name in a manifest. Someone may
// have deleted the release's object, and created one of their own in its place.
func (s *session) made(id objectID, live metav1.Object) bool {
	return s.owns(id, live) && (ownerOf(live).Name != "" || drift.WrittenByHelm(live))
}

// conflict returns nil for an object that the release owns, or made as a hook.
func (s *session) conflict(id objectID, live metav1.Object) *ConflictError {
	if s.owns(id, live) || s.madeAsHook(id, live) {
		return nil
	}
	owner := ownerOf(live)
	if owner.Name == "" {
		return &ConflictError{object: id}
	}
	return &ConflictError{object: id, owner: owner, helmRelease: antecedentOf(live)}
}

// live returns an object as the cluster has it, or nil if it definitely has none.
func (t *target) live(ctx context.Context, o *object) (*unstructured.Unstructured, error) {
	live, err := t.api(o).Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, readError(err, "reading %s", o.id())
}

// firstConflict looks for one among objects. It notes which of them do not exist,
// and whether one exists that this HelmRelease did not make.
func (s *session) firstConflict(objects []*object) error {
	for _, o := range objects {
		if s.absent.Has(o.id()) {
			continue
		}
		live, err := s.live(s.ctx, o)
		if err != nil {
			return err
		}
		if live == nil {
			s.absent.Insert(o.id())
			continue
		}
		if conflict := s.conflict(o.id(), live); conflict != nil {
			return conflict
		}
		s.inherits = s.inherits || (antecedentOf(live) != s.hr.Ref.Key() && !keep(live) && !isHook(live) && live.GetDeletionTimestamp() == nil)
	}
	return nil
}

// acceptManifest makes sure, before anything is stored or applied, that the objects
// which are new to the release are free, and binds the CRDs among them.
func (s *session) acceptManifest(objects []*object) error {
	if s.accepted {
		return nil
	}
	// Who may have a CRD is for the binding to say.
	added := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return s.past.deployed.Has(o.id()) || o.id().kind == crdKind })
	if err := s.firstConflict(added); err != nil {
		return err
	}
	s.manifest, s.accepted = objects, true
	return s.bindManifest(objects)
}

// OwnedBy reports, without a request, whether Helm's record names the HelmRelease.
func (c *Manager) OwnedBy(release model.ReleaseID, helmRelease model.Ref) bool {
	h := c.cachedHistory(release.Key())
	return h.installed() && h.latest().owner.Is(helmRelease.Key())
}

// OwnerOf returns, on behalf of hr, the HelmRelease that a release belongs to.
// Helm's record names it; failing that, Flux v1's antecedent annotation does.
func (c *Manager) OwnerOf(ctx context.Context, hr *model.Def, id model.ReleaseID) (Owner, error) {
	release := id.Key()
	h, err := c.observe(ctx, release)
	if err != nil || !h.installed() || h.latest().owner != (Owner{}) {
		return h.current().latest().owner, err
	}
	t := c.newTarget(hr, release, nil)
	t.history = h
	return t.owner(ctx)
}

func (t *target) owner(ctx context.Context) (Owner, error) {
	if owner := t.history.latest().owner; owner != (Owner{}) {
		return owner, nil
	}
	s := t.newSession(ctx, adopted)
	if err := s.readPast(); err != nil {
		return Owner{}, err
	}
	for _, o := range s.past.objects {
		live, err := t.live(ctx, o)
		if err != nil {
			return Owner{}, err
		}
		if live != nil && s.owns(o.id(), live) && antecedentOf(live).Name != "" {
			return ownerFor(antecedentOf(live)), nil
		}
	}
	return Owner{}, nil
}

// mark puts Helm's marks on an object, as Helm does before it applies one.
func (t *target) mark(o *object) {
	o.SetLabels(overlay(o.GetLabels(), map[string]string{managedByLabel: "Helm"}))
	o.SetAnnotations(overlay(o.GetAnnotations(), map[string]string{releaseNameAnnotation: t.release.Name, releaseNamespaceAnnotation: t.release.Namespace}))
}
