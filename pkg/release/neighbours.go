package release

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// This file finds out about the other releases of a cluster. An object names its release by the
// default namespace of its objects, and the records may be in another. Whatever cannot be read
// counts as being there, since the answer decides whether something is deleted or taken.

// neighbour names a release of the same cluster by the place of its records.
func (t *target) neighbour(release types.NamespacedName) model.ReleaseID {
	return model.ReleaseID{Cluster: t.store.ID.Cluster, Namespace: release.Namespace, Name: release.Name}
}

// isGone reports whether the release that a live object names is neither claimed nor installed.
// This HelmRelease's own claim on its former name does not count.
func (t *target) isGone(ctx context.Context, release types.NamespacedName, live metav1.Object) (bool, error) {
	exists, err := t.exists(ctx, release, objects.OriginOf(live))
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return err == nil && !exists, err
}

// exists takes the HelmRelease that the origin labels of one of the release's objects name, if any.
// Only a release with those can have its records elsewhere.
func (t *target) exists(ctx context.Context, release types.NamespacedName, origin model.Ref) (bool, error) {
	holder, err := t.otherClaimant(ctx, release)
	if err != nil || !holder.IsZero() {
		return true, err
	}
	history, err := t.manager.index.Read(ctx, t.neighbour(release))
	if err != nil || history.IsInstalled() {
		return true, err
	}
	if origin.IsZero() || origin == t.def.Ref {
		return false, nil
	}
	if alive, err := t.helmReleaseExists(ctx, origin); alive || err != nil {
		return true, err
	}
	return t.isStoredElsewhere(ctx, release)
}

// isStoredElsewhere looks in all namespaces for the records of a release.
func (t *target) isStoredElsewhere(ctx context.Context, release types.NamespacedName) (bool, error) {
	others, err := t.othersIn(ctx, metav1.NamespaceAll)
	if err != nil {
		return true, err
	}
	for _, other := range others {
		if other.release.Name != release.Name {
			continue
		}
		stored, err := other.latestAsItIs(ctx)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil || stored.Unreadable || stored.Release.Namespace == release.Namespace {
			return true, err
		}
	}
	return false, nil
}

// hasDropped reports whether a HelmRelease's release is deployed without an object that still has
// its marks. An upgrade leaves such an object behind if it is a CRD, or has the policy keep.
func (t *target) hasDropped(ctx context.Context, helmRelease model.Ref, id manifest.ID, live metav1.Object) (bool, error) {
	release := manifest.MarkedRelease(live)
	isLeftBehind := id.Kind == manifest.CRD || manifest.HasKeepPolicy(live)
	if !isLeftBehind || release.Name == "" || manifest.IsHook(live) {
		return false, nil
	}
	others, err := t.othersIn(ctx, metav1.NamespaceAll)
	for _, other := range others {
		latest := other.store.History.Latest()
		if other.release.Name != release.Name || !latest.Owner.IsRef(helmRelease) || latest.Status != storage.Deployed {
			continue
		}
		other.release = release
		var has bool
		has, err = other.latestHas(ctx, id)
		if err == nil {
			return !has, nil
		}
	}
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return false, nil
	}
	return false, err
}

// latestHas reports whether a release from othersIn has an object in its manifest, its hooks or its crds/ folders.
func (t *target) latestHas(ctx context.Context, id manifest.ID) (bool, error) {
	stored, err := t.latestAsItIs(ctx)
	if err != nil || stored.Unreadable || t.isCopy(stored) {
		return true, err
	}
	hook, _ := hooks.Find(stored.Release.Hooks, id, t.release.Namespace)
	if hook != nil || (id.Kind == manifest.CRD && slices.Contains(strings.Split(t.store.History.Latest().ShippedCRDs, ","), id.Name)) {
		return true, nil
	}
	stated, err := t.newOperation(repairAction).read(ctx, stored.Release.Manifest, manifest.AlreadyApplied)
	return slices.ContainsFunc(stated, func(o *manifest.Object) bool { return o.ID() == id }), err
}

// otherClaimant returns the HelmRelease that has the claim on a release, unless that is this one.
func (t *target) otherClaimant(ctx context.Context, release types.NamespacedName) (model.Ref, error) {
	holder, err := t.manager.options.Bindings.Holder(ctx, release)
	if err != nil || holder == t.def.Ref {
		return model.Ref{}, cluster.ReadError(err, "reading the claim on release %s", release)
	}
	return holder, nil
}

// helmReleaseExists looks in the release's cluster, and then in the operator's if that is another.
func (t *target) helmReleaseExists(ctx context.Context, helmRelease model.Ref) (bool, error) {
	exists, err := hasHelmRelease(ctx, t.manager.clients, helmRelease)
	if exists || err != nil || t.def.KubeConfig == nil {
		return exists, err
	}
	if t.manager.options.Home == nil {
		return true, nil
	}
	return hasHelmRelease(ctx, t.manager.options.Home, helmRelease)
}

// hasHelmRelease asks the API server, so it also finds one that another controller looks after.
func hasHelmRelease(ctx context.Context, clients *cluster.Clients, helmRelease model.Ref) (bool, error) {
	if len(validation.IsDNS1123Label(helmRelease.Namespace))+len(validation.IsDNS1123Subdomain(helmRelease.Name)) > 0 {
		return false, nil
	}
	apis, err := clients.Discovery.APIs(ctx, time.Time{})
	if err != nil {
		return false, cluster.Unanswered(err)
	}
	kind, served, err := apis.FindAnyVersion(schema.GroupKind{Group: helmRelease.API.Group(), Kind: "HelmRelease"})
	if !served {
		return false, err
	}
	_, err = clients.Metadata.Resource(kind.Resource).Namespace(helmRelease.Namespace).Get(ctx, helmRelease.Name, metav1.GetOptions{})
	if err == nil || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return !apierrors.IsNotFound(err), nil
	}
	return false, cluster.ReadError(err, "looking for HelmRelease %s", helmRelease)
}

// othersIn returns the other releases that have their records in a namespace, sorted by name.
func (t *target) othersIn(ctx context.Context, namespace string) (others []*target, err error) {
	histories, err := t.manager.index.InstalledIn(ctx, namespace)
	for name, history := range histories {
		if name != t.store.ID.Key() {
			others = append(others, t.manager.newTarget(t.def, t.neighbour(name), history, nil))
		}
	}
	slices.SortFunc(others, func(a, b *target) int { return cmp.Compare(a.release.Name, b.release.Name) })
	return others, err
}

// latestAsItIs reads the latest record of a release from othersIn. That release has passes
// of its own, so the record may have changed since, or be gone.
func (t *target) latestAsItIs(ctx context.Context) (*storage.Record, error) {
	return t.store.LoadAsItIs(ctx, t.store.History.Latest().Version)
}
