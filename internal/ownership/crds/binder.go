package crds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// Ownership is how a CRD that a chart has relates to its release.
type Ownership int

const (
	// Absent means that the cluster has no CRD of the name.
	Absent Ownership = iota
	// Owned is the release's own.
	Owned
	// Orphaned may be taken over: its release is gone, or TakesOver says so.
	Orphaned
	// Foreign belongs to another release, or to none.
	Foreign
)

// Binding is one CRD of a chart, and what the cluster has under its name.
type Binding struct {
	*manifest.Object
	// Templated CRDs must be the release's own. Those that are only Shipped, in a crds/
	// folder, may be shared with others. A CRD can be both.
	Templated, Shipped bool
	Live               *unstructured.Unstructured
	Ownership          Ownership
}

// Templated returns the CRDs among the objects of a manifest or a hook.
func Templated(objects ...*manifest.Object) []*Binding { return among(objects, true) }

// Shipped returns the CRDs among the objects of crds/ folders.
func Shipped(objects ...*manifest.Object) []*Binding { return among(objects, false) }

func among(objects []*manifest.Object, templated bool) (crds []*Binding) {
	for _, o := range objects {
		if o.Is(manifest.CRD) {
			crds = append(crds, &Binding{Object: o, Templated: templated, Shipped: !templated})
		}
	}
	return crds
}

// Binder secures CRDs for one action on one release. Close must follow.
type Binder struct {
	Table *Table
	// Clients and Objects have the rights of the release's account.
	Clients *cluster.Clients
	Objects *apply.Client
	Rules   *objects.Rules
	// IsUpgrade spares the action a CRD in crds/ that it cannot use, since an upgrade by Helm
	// would not even look at it.
	IsUpgrade bool
	// IsGone reports whether the release that a live CRD names is neither claimed nor installed.
	IsGone func(context.Context, types.NamespacedName, metav1.Object) (bool, error)
	// TakesOver reports whether the action may have a CRD that would otherwise be Foreign.
	TakesOver func(context.Context, *Binding) (bool, error)
	// OriginLabels name the HelmRelease, if its API does that by labels.
	OriginLabels map[string]string
	// Bound hears of each CRD that is found or made the release's own.
	Bound func(name string)

	// bindings holds the CRDs that were bound or found to be shared, by name.
	bindings map[string]*Binding
	renewal  *renewal
}

// Get returns the Binding of a CRD that has been through Bind, or nil.
func (b *Binder) Get(name string) *Binding { return b.bindings[name] }

// Note makes a Binding known to Get and Annotate. Bind does that itself; a dry run has to.
func (b *Binder) Note(crd *Binding) {
	if b.bindings == nil {
		b.bindings = map[string]*Binding{}
	}
	b.bindings[crd.GetName()] = crd
}

// Annotate names the release on a CRD that is about to be written. Helm puts no marks of
// its own on one from a crds/ folder or a hook.
func (b *Binder) Annotate(crd *manifest.Object) {
	marks := map[string]string{OwnerAnnotation: b.Rules.Release.String()}
	if len(b.OriginLabels) > 0 && manifest.MarkedRelease(crd) == b.Rules.Release {
		// Helm's marks say as much, and helm-controller would take any more for drift.
		marks[OwnerAnnotation] = ""
	}
	if known := b.Get(crd.GetName()); known != nil && known.cameFromCRDsFolder() {
		marks[manifest.FromCRDsFolderAnnotation] = "true"
	}
	manifest.Annotate(crd, marks)
}

func (crd *Binding) cameFromCRDsFolder() bool {
	return crd.Shipped || (crd.Live != nil && crd.Live.GetAnnotations()[manifest.FromCRDsFolderAnnotation] != "")
}

// Bind secures the CRDs for the release, all or none, before any is written. If another
// release is about to create one that this one may share, Bind waits for that. It holds no
// CRD meanwhile, which keeps two releases from deadlocking.
func (b *Binder) Bind(ctx context.Context, crds []*Binding) error {
	crds = b.Unbound(crds)
	isReserved := func(err error) bool {
		_, reserved := errors.AsType[*Refusal](err)
		return reserved
	}
	// The renewals outlast each wait, so they get the action's context.
	err := b.tryBind(ctx, ctx, crds)
	if isReserved(err) {
		waitErr := wait.Poll(ctx, Lifetime+renewEvery, func(waiting context.Context) (bool, error) {
			err = b.tryBind(waiting, ctx, crds)
			return !isReserved(err), nil
		})
		if waitErr != nil && !errors.Is(waitErr, wait.ErrTimedOut) {
			return waitErr
		}
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Conflict()
	}
	return err
}

// Conflict returns the refusal as the conflict over an object that it is for a release.
func (r *Refusal) Conflict() *objects.ConflictError {
	return &objects.ConflictError{Object: manifest.ID{Kind: manifest.CRD, Name: r.Name}, Owner: ReleaseOf(r.Owner), ReservedUntil: r.Expires}
}

// Unbound returns each name once, and none that is bound already. The first
// definition counts, as a parent chart's does over a subchart's.
func (b *Binder) Unbound(crds []*Binding) (open []*Binding) {
	first := map[string]*Binding{}
	for _, crd := range crds {
		if known := b.Get(crd.GetName()); known != nil {
			if known.Templated || !crd.Templated {
				continue
			}
			// It was bound from crds/, where sharing is enough. A template needs to own it.
			crd.Shipped = true
		}
		if earlier := first[crd.GetName()]; earlier != nil {
			earlier.Templated, earlier.Shipped = earlier.Templated || crd.Templated, earlier.Shipped || crd.Shipped
			continue
		}
		first[crd.GetName()], open = crd, append(open, crd)
	}
	return open
}

// tryBind fails with a *Refusal if waiting may help. Reservations are renewed until action ends.
func (b *Binder) tryBind(ctx, action context.Context, crds []*Binding) error {
	var needed []string
	for _, crd := range crds {
		if err := b.Inspect(ctx, crd); err != nil {
			return err
		}
		if crd.Ownership == Foreign && crd.Templated {
			return b.ConflictOver(crd)
		}
		// Reserving what cannot be created would only keep others from creating it.
		if err := crd.CheckServed(); err != nil && crd.Ownership == Absent {
			return fmt.Errorf("%s in crds/: %w", crd.ID(), err)
		}
		if crd.Ownership == Absent || crd.Ownership == Orphaned {
			needed = append(needed, crd.GetName())
		}
	}
	err := b.reserve(ctx, needed)
	refusal, refused := errors.AsType[*Refusal](err)
	if refused && slices.ContainsFunc(crds, func(crd *Binding) bool { return crd.Templated && crd.GetName() == refusal.Name }) {
		return refusal.Conflict()
	} else if err != nil {
		return err
	}
	b.keepReserved(action, needed)
	for _, crd := range crds {
		if err := b.takeOver(ctx, crd); err != nil {
			return err
		}
		b.Note(crd)
	}
	return nil
}

// ConflictOver says whose a Foreign CRD is.
func (b *Binder) ConflictOver(crd *Binding) *objects.ConflictError {
	if origin := objects.OriginOf(crd.Live); !origin.IsZero() {
		return objects.HeldBy(origin, crd.ID(), crd.Live)
	}
	return cmp.Or(b.Rules.Conflict(crd.ID(), crd.Live), &objects.ConflictError{Object: crd.ID()})
}

func (b *Binder) reserve(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	// The operator writes the reservation, so a tenant's own rights would not stop it.
	if err := b.Clients.MayCreate(ctx, cluster.CRDs, ""); err != nil {
		return cluster.RequestError(err, "reserving %s", names[0])
	}
	return b.Table.Reserve(ctx, b.Rules.Release.String(), names...)
}

// Inspect reads a CRD from the API server, and sets its Live and Ownership. It changes nothing.
// What the CRD says of its owner outranks the Table.
func (b *Binder) Inspect(ctx context.Context, crd *Binding) error {
	live, err := b.Objects.Get(ctx, crd.Object)
	terminating := live != nil && live.GetDeletionTimestamp() != nil
	crd.Live, crd.Ownership = live, Foreign
	switch {
	case (terminating || apierrors.IsForbidden(err)) && !crd.Templated && b.IsUpgrade:
		crd.Live = nil
		return nil
	case err != nil || live == nil:
		crd.Ownership = Absent
		return err
	case terminating:
		return fmt.Errorf("%s is being deleted", crd.ID())
	case b.Rules.Owns(crd.ID(), live):
		crd.Ownership = Owned
		return nil
	}
	free, err := b.hasLostOwner(ctx, live)
	if err == nil && !free {
		free, err = b.TakesOver(ctx, crd)
	}
	if free {
		crd.Ownership = Orphaned
	}
	return err
}

func (b *Binder) hasLostOwner(ctx context.Context, live metav1.Object) (bool, error) {
	owner := OwnerOf(live)
	// Other tools keep their records elsewhere, so their releases only seem to be gone.
	madeByOperator := live.GetAnnotations()[OwnerAnnotation] == owner || !objects.HelmReleaseOf(live).IsZero()
	if owner == Outsider || !madeByOperator {
		return false, nil
	}
	return b.IsGone(ctx, ReleaseOf(owner), live)
}

// takeOver puts the release's marks on an Orphaned CRD, and Helm's on one of its own
// that has moved from crds/ into the templates.
func (b *Binder) takeOver(ctx context.Context, crd *Binding) error {
	release := b.Rules.Release
	unmarked := crd.Ownership == Owned && crd.Templated && manifest.MarkedRelease(crd.Live) != release
	if crd.Ownership != Orphaned && !unmarked {
		return nil
	}
	manifest.Annotate(crd.Live, map[string]string{
		OwnerAnnotation:                release.String(),
		manifest.ReleaseNameAnnotation: "", manifest.ReleaseNamespaceAnnotation: "", manifest.AntecedentAnnotation: "",
	})
	if crd.Shipped {
		manifest.Annotate(crd.Live, map[string]string{manifest.FromCRDsFolderAnnotation: "true"})
	}
	if crd.Templated {
		manifest.Mark(crd.Live, release)
	}
	if len(b.OriginLabels) > 0 {
		crd.Live.SetLabels(manifest.Overlay(crd.Live.GetLabels(), b.OriginLabels))
		b.Annotate(crd.With(crd.Live))
	}
	// Two releases may race for an Orphaned CRD. The resourceVersion lets only one win.
	taken, err := b.Objects.API(crd.Object).Update(ctx, crd.Live, metav1.UpdateOptions{FieldManager: b.Objects.UpdateManager()})
	if err != nil {
		return cluster.RequestError(err, "taking over %s", crd.ID())
	}
	crd.Live, crd.Ownership = taken, Owned
	b.Bound(crd.GetName())
	return nil
}
