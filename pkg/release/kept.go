package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// reasonToKeep says why an object of the release must stay although the release is
// done with it, or returns "". The reason completes "kept X, because".
func (d *deleter) reasonToKeep(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (string, error) {
	// A hook, or the clean-up of an install, may delete the claim that it has only just made.
	justMade := (manifest.IsHook(live) || d.rules.Purpose == objects.CleanUp) && d.op.created.Has(live.GetUID())
	if d.rules.Purpose == objects.CleanUp && d.op.def.Remediation != nil && d.op.manager.options.ProtectData {
		// A remediation may come long after the install, and the claim may have been in use since.
		justMade = justMade && manifest.IsHook(live)
	}
	switch {
	case live.GetDeletionTimestamp() != nil:
		return "", nil
	case d.whyDataStays() != "" && manifest.StorageKinds.Has(o.ID().Kind) && !justMade:
		return d.whyDataStays(), nil
	case !manifest.IsHook(live) && deletionDestroysData(live) && d.rules.Previous.IsUnknownToHelm(o.ID()):
		return "it may hold data, and after a failed attempt Helm would leave it too", nil
	case d.wasTakenOver(o.ID(), live):
		return "only failed attempts had it, and they did not make it", nil
	case o.Is(manifest.Namespace):
		return d.namespaceUse(ctx, o.GetName())
	case o.Is(manifest.CRD) && d.op.manager.options.ProtectData && d.rules.Purpose == objects.Uninstall && !d.op.isUnwanted:
		// This is a remediation, which nobody has asked for.
		return protectedReason, nil
	case o.Is(manifest.CRD):
		return d.crdUse(ctx, live)
	}
	return "", nil
}

// deletionDestroysData reports whether deleting this very object can destroy data.
func deletionDestroysData(live *unstructured.Unstructured) bool {
	kind := manifest.IDOf(live).Kind
	return manifest.StorageKinds.Has(kind) || kind == manifest.CRD || (kind == manifest.StatefulSet && deletesClaims(live))
}

func deletesClaims(statefulSet *unstructured.Unstructured) bool {
	return manifest.Field(statefulSet.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// namespaceUse says what else would go with a namespace, or returns "".
func (d *deleter) namespaceUse(ctx context.Context, name string) (string, error) {
	op, def := d.op, d.op.def
	if d.rules.Purpose != objects.Uninstall && (name == op.release.Namespace || name == op.store.ID.Namespace || d.namespacesInUse.Has(name)) {
		return "this release still uses it", nil
	}
	if op.action == model.Uninstall && def.Uninstall.KeepHistory && name == op.store.ID.Namespace {
		return "it holds the release's history, which is to be kept", nil
	}
	if !def.Deleting && slices.Contains([]string{def.Ref.Namespace, def.Release.Namespace, def.TargetNamespace}, name) {
		return "this HelmRelease still uses it", nil
	}
	others, err := op.othersIn(ctx, name)
	if apierrors.IsForbidden(err) {
		return "the operator may not list its Secrets, to see whether it holds another release", nil
	} else if err != nil {
		return "", err
	}
	if len(others) > 0 {
		return fmt.Sprintf("it holds release %s", others[0].release), nil
	}
	apis, err := op.clients.Discovery.APIs(ctx, time.Time{})
	if err != nil {
		return "", cluster.Unanswered(err)
	}
	if use, err := d.helmReleaseIn(ctx, name, apis); use != "" || err != nil {
		return use, err
	}
	return d.useAmong(ctx, slices.DeleteFunc(apis.Kinds(), func(kind cluster.Resource) bool { return !kind.Namespaced() }), name)
}

// helmReleaseIn names another HelmRelease, of any API, that a namespace holds. Deleting
// it along with the namespace would uninstall its release, wherever that is.
func (d *deleter) helmReleaseIn(ctx context.Context, namespace string, apis *cluster.APIs) (string, error) {
	for _, kind := range apis.Kinds() {
		if kind.GroupVersionKind.Kind != "HelmRelease" {
			continue
		}
		list, err := d.op.manager.clients.Metadata.Resource(kind.Resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return "", cluster.ReadError(err, "looking for HelmReleases in namespace %s", namespace)
		}
		for _, other := range list.Items {
			_, going := d.deleted[manifest.ID{Kind: kind.GroupVersionKind.GroupKind(), Namespace: namespace, Name: other.Name}]
			if other.UID != d.op.def.UID && other.DeletionTimestamp == nil && !going {
				return fmt.Sprintf("it holds HelmRelease %s/%s", namespace, other.Name), nil
			}
		}
	}
	return "", nil
}

// crdUse says who else needs a CRD, or returns "".
func (d *deleter) crdUse(ctx context.Context, crd *unstructured.Unstructured) (string, error) {
	shared, err := d.shippedByAnother(ctx, crd.GetName())
	if shared || err != nil {
		return "another release may have it in its crds/ folder", err
	}
	apis, err := d.op.clients.Discovery.APIs(ctx, time.Time{})
	if err != nil {
		return "", cluster.Unanswered(err)
	}
	for _, defined := range manifest.KindsDefinedBy(crd) {
		if kind, served := apis.Find(defined.GroupVersionKind); served {
			return d.useAmong(ctx, []cluster.Resource{kind}, metav1.NamespaceAll)
		}
	}
	return "", nil
}

// useAmong looks for an object of these kinds that a release has and still wants.
func (d *deleter) useAmong(ctx context.Context, kinds []cluster.Resource, namespace string) (string, error) {
	for _, kind := range kinds {
		// Hooks lack Helm's label, so no selector will do.
		items, err := d.op.listUncontrolled(ctx, kind, namespace, "")
		if err != nil {
			return "", err
		}
		for _, item := range items {
			id := manifest.ID{Kind: kind.GroupVersionKind.GroupKind(), Namespace: item.Namespace, Name: item.Name}
			owner, err := d.wantedBy(ctx, id, &item)
			if err != nil {
				return "", err
			}
			if owner.Name != "" {
				return fmt.Sprintf("%s of release %s would go with it", id, owner), nil
			}
		}
	}
	return "", nil
}

// wantedBy returns the release that an object has to stay for, or zero.
func (d *deleter) wantedBy(ctx context.Context, id manifest.ID, live metav1.Object) (nobody types.NamespacedName, err error) {
	owner, hookOwner := manifest.MarkedRelease(live), manifest.HookOwnerOf(live)
	_, going := d.deleted[id]
	switch {
	case going:
		return nobody, nil
	case d.hasKept(id), d.wasTakenOver(id, live):
		// Sparing an object is of no use if its namespace or its CRD then goes.
		return cmp.Or(owner, d.op.release), nil
	case cmp.Or(owner, hookOwner) == d.op.release && d.rules.Purpose == objects.Uninstall:
		// The uninstall is done with all of the release's objects, but for data that it is to keep.
		if manifest.HasKeepPolicy(live) && manifest.DataKinds.Has(id.Kind) {
			return d.op.release, nil
		}
		return nobody, nil
	case owner.Name != "" || hookOwner.Name == "":
		return owner, nil
	case manifest.DataKinds.Has(id.Kind):
		return hookOwner, nil
	case hookOwner == d.op.release:
		return nobody, nil
	}
	// Hooks outlive their release.
	gone, err := d.op.isGone(ctx, hookOwner, live)
	if gone {
		return nobody, nil
	}
	return hookOwner, err
}

// shippedByAnother reports whether another release may have a CRD in its crds/ folders.
func (d *deleter) shippedByAnother(ctx context.Context, name string) (bool, error) {
	if d.othersShip == nil {
		shipped, err := d.op.manager.index.ShippedByOthers(ctx, d.op.store.ID)
		if apierrors.IsForbidden(err) {
			return true, nil
		} else if err != nil {
			return false, cluster.ReadError(err, "looking for releases that ship %s", name)
		}
		d.othersShip = shipped
	}
	return d.othersShip.Has(name), nil
}

// listUncontrolled returns the objects of a kind that match a label selector and are not
// being deleted. It leaves out those of controllers, which copy their owner's marks to them.
func (t *target) listUncontrolled(ctx context.Context, kind cluster.Resource, namespace, selector string) ([]cluster.Metadata, error) {
	if !slices.Contains(kind.Verbs, "list") || !slices.Contains(kind.Verbs, "delete") {
		return nil, nil
	}
	list, err := t.clients.Metadata.Resource(kind.Resource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	noConverter := err != nil && strings.Contains(err.Error(), "conversion webhook")
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) || noConverter {
		// A kind that cannot be read must not hold a deletion up for good.
		return nil, nil
	} else if err != nil {
		return nil, cluster.RequestError(err, "listing %s", kind.Resource.GroupResource())
	}
	return slices.DeleteFunc(list.Items, func(item cluster.Metadata) bool {
		return metav1.GetControllerOf(&item) != nil || item.DeletionTimestamp != nil
	}), nil
}
