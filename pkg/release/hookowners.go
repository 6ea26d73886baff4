package release

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// hookConflict fails unless a hook may delete the live object that has its name.
func (op *operation) hookConflict(ctx context.Context, id manifest.ID, live metav1.Object) error {
	if op.rules.MadeInAnyWay(id, live) {
		return nil
	}
	if conflict := op.rules.HookConflict(id, live); conflict != nil {
		return conflict
	}
	holder, err := op.otherAlive(ctx, objects.OriginOf(live))
	if err != nil {
		return err
	}
	if !holder.IsZero() {
		return objects.HeldBy(holder, id, live)
	}
	owner, err := op.liveHookOwner(ctx, id, live)
	if owner.Name == "" || err != nil {
		return err
	}
	return &objects.ConflictError{Object: id, Owner: owner}
}

// liveHookOwner returns the other release that a hook's object belongs to. It is
// zero if that release is gone, or if no release beside the object has such a hook.
func (op *operation) liveHookOwner(ctx context.Context, id manifest.ID, live metav1.Object) (nobody types.NamespacedName, err error) {
	if marked := manifest.HookOwnerOf(live); marked.Name != "" {
		gone, err := op.isGone(ctx, marked, live)
		if gone {
			return nobody, nil
		}
		return marked, err
	}
	if objects.OriginOf(live) == op.def.Ref {
		// helm-controller has run this hook for the same HelmRelease.
		return nobody, nil
	}
	// Helm and Flux v1 do not mark their hooks, so the records of the other releases have to tell.
	recordsIn := id.Namespace
	if !objects.OriginOf(live).IsZero() || op.store.ID.Namespace != op.release.Namespace {
		// Where records are kept apart from their objects, the other release's may be too.
		recordsIn = metav1.NamespaceAll
	}
	others, err := op.othersIn(ctx, recordsIn)
	if apierrors.IsForbidden(err) {
		others, err = op.othersIn(ctx, op.store.ID.Namespace)
	}
	if err != nil {
		return nobody, err
	}
	for _, other := range others {
		stored, err := other.latestAsItIs(ctx)
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nobody, err
		}
		owner := other.release
		if recordsIn != id.Namespace {
			owner.Namespace = cmp.Or(stored.Release.Namespace, owner.Namespace)
		}
		if hook, _ := hooks.Find(stored.Release.Hooks, id, owner.Namespace); hook != nil {
			return owner, nil
		}
	}
	return nobody, nil
}
