package release

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// conflictOver says whose a live object is, unless the action may write it. Under TakeOwnership
// it may write any that is no other HelmRelease's.
func (op *operation) conflictOver(ctx context.Context, id manifest.ID, live metav1.Object) (conflict *objects.ConflictError, err error) {
	var holder model.Ref
	conflict = op.rules.Conflict(id, live)
	switch {
	case conflict != nil && op.options.TakeOwnership:
		holder, err = op.holderOf(ctx, id, live)
		if err == nil && holder.IsZero() {
			op.takenOver.Insert(live.GetUID())
		}
	case conflict == nil && !op.rules.Previous.Has(id) && !objects.OriginOf(live).IsZero():
		// Helm's marks are the same for two releases that differ only in the place of their records.
		holder, err = op.otherAlive(ctx, objects.OriginOf(live))
	default:
		return conflict, nil
	}
	if err != nil || holder.IsZero() {
		return nil, err
	}
	return objects.HeldBy(holder, id, live), nil
}

// holderOf returns the other HelmRelease that a live object belongs to, or zero. That is one which
// the object names and which exists, or one that has claimed the object's release, unless it has dropped the object.
func (op *operation) holderOf(ctx context.Context, id manifest.ID, live metav1.Object) (model.Ref, error) {
	holder, err := op.otherAlive(ctx, objects.HelmReleasesOf(live)...)
	for _, release := range []types.NamespacedName{manifest.OwnerOf(live), manifest.HookOwnerOf(live)} {
		if err == nil && holder.IsZero() && release.Name != "" {
			holder, err = op.otherClaimant(ctx, release)
		}
	}
	if op.isDryRun && apierrors.IsForbidden(err) {
		// Whoever may not read the claims still gets a plan.
		return model.Ref{}, nil
	}
	if err != nil || holder.IsZero() {
		return holder, err
	}
	if dropped, err := op.hasDropped(ctx, holder, id, live); dropped || err != nil {
		return model.Ref{}, err
	}
	return holder, nil
}

// otherAlive returns the first of the HelmReleases that exists and is not this one, or zero.
func (op *operation) otherAlive(ctx context.Context, named ...model.Ref) (model.Ref, error) {
	for _, helmRelease := range named {
		if helmRelease.IsZero() || helmRelease == op.def.Ref {
			continue
		}
		if exists, err := op.helmReleaseExists(ctx, helmRelease); exists || err != nil {
			return helmRelease, err
		}
	}
	return model.Ref{}, nil
}

// takesOverCRD is for a CRD that is not the release's. One from the templates goes by
// TakeOwnership. One from crds/ can be shared, so it is taken only to be updated, and from no release.
func (op *operation) takesOverCRD(ctx context.Context, crd *crds.Binding) (bool, error) {
	wanted := op.options.TakeOwnership
	if !crd.Templated {
		wanted = op.options.AppliesCRDs && op.updatesCRDs() && crds.OwnerOf(crd.Live) == crds.Outsider
	}
	if !wanted {
		return false, nil
	}
	holder, err := op.holderOf(ctx, crd.ID(), crd.Live)
	return err == nil && holder.IsZero(), err
}
