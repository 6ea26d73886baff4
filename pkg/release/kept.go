package release

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// EventObjectKept is the reason of the warning that an object which would
// otherwise have been deleted was left in place.
const EventObjectKept = "ObjectKept"

// reasonToKeep says why an object of the release must stay although the release is
// done with it, or returns "". The reason completes "kept X, because".
func (s *session) reasonToKeep(o *object, live *unstructured.Unstructured) (string, error) {
	kind := o.id().kind
	// A hook, or the clean-up of an install, may delete the claim that it has only just made.
	scratch := (isHook(live) || s.cleansUp()) && s.created.Has(live.GetUID())
	switch {
	case live.GetDeletionTimestamp() != nil:
		return "", nil
	case s.whyDataStays() != "" && storageKinds.Has(kind) && !scratch:
		return s.whyDataStays(), nil
	case !isHook(live) && takesData(live) && s.past.unknownToHelm(o.id()):
		return "it may hold data, and after a failed attempt Helm would leave it too", nil
	case kind == namespaceKind:
		return s.namespaceUse(o.GetName())
	case kind == crdKind:
		return s.crdUse(live)
	}
	return "", nil
}

// takesData reports whether deleting an object can destroy data.
func takesData(live *unstructured.Unstructured) bool {
	kind := idOf(live).kind
	return storageKinds.Has(kind) || kind == crdKind || (kind == statefulSetKind && deletesClaims(live))
}

func deletesClaims(statefulSet *unstructured.Unstructured) bool {
	policy, _, _ := unstructured.NestedString(statefulSet.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	return policy == "Delete"
}

// namespaceUse says what else would go with a namespace, or returns "".
func (s *session) namespaceUse(name string) (string, error) {
	if !s.final && (name == s.release.Namespace || s.namespacesInUse.Has(name)) {
		return "this release still uses it", nil
	}
	if !s.hr.Deleting && (name == s.hr.Ref.Namespace || name == s.hr.Release.Key().Namespace) {
		return "this HelmRelease still uses it", nil
	}
	records, err := s.recordsIn(name)
	if apierrors.IsForbidden(err) {
		return "the operator may not list its Secrets, to see whether it holds another release", nil
	} else if err != nil {
		return "", err
	}
	if others := slices.SortedFunc(maps.Keys(records), compareNames); len(others) > 0 {
		return fmt.Sprintf("it holds release %s", others[0]), nil
	}
	apis, err := s.clients.Discovery.APIs(s.ctx, time.Time{})
	if err != nil {
		return "", unanswered{err}
	}
	if use, err := s.helmReleaseIn(name, apis); use != "" || err != nil {
		return use, err
	}
	return s.useAmong(slices.DeleteFunc(apis.Kinds(), func(kind cluster.Resource) bool { return !kind.Namespaced() }), name)
}

func compareNames(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }

// recordsIn returns the histories of the other releases that are installed in a namespace.
func (s *session) recordsIn(namespace string) (map[types.NamespacedName]history, error) {
	list, err := s.client.clients.Metadata.Resource(cluster.Secrets).Namespace(namespace).List(s.ctx, metav1.ListOptions{LabelSelector: "owner=helm"})
	if err != nil {
		return nil, readError(err, "looking for releases in namespace %s", namespace)
	}
	histories := map[types.NamespacedName]history{}
	for _, record := range list.Items {
		if other, ok := OfRecord(&record); ok && other != s.release {
			histories[other] = histories[other].with(readRevision(&record.ObjectMeta))
		}
	}
	maps.DeleteFunc(histories, func(_ types.NamespacedName, h history) bool { return !h.installed() })
	return histories, nil
}

// crdUse says who else needs a CRD, or returns "".
func (s *session) crdUse(crd *unstructured.Unstructured) (string, error) {
	shared, err := s.shippedByAnother(crd.GetName())
	if shared || err != nil {
		return "another release may have it in its crds/ folder", err
	}
	apis, err := s.clients.Discovery.APIs(s.ctx, time.Time{})
	if err != nil {
		return "", unanswered{err}
	}
	for _, defined := range kindsDefinedBy(crd) {
		if kind, served := apis.Find(defined.GroupVersionKind); served {
			return s.useAmong([]cluster.Resource{kind}, metav1.NamespaceAll)
		}
	}
	return "", nil
}

// useAmong looks for an object of these kinds that a release has and still wants.
func (s *session) useAmong(kinds []cluster.Resource, namespace string) (string, error) {
	for _, kind := range kinds {
		// Hooks lack Helm's label, so no selector will do.
		items, err := s.listUncontrolled(kind, namespace, "")
		if err != nil {
			return "", err
		}
		for _, item := range items {
			id := objectID{kind.GroupVersionKind.GroupKind(), item.Namespace, item.Name}
			owner, err := s.wantedBy(id, &item)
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
func (s *session) wantedBy(id objectID, live metav1.Object) (nobody types.NamespacedName, err error) {
	owner, hookOwner := markedRelease(live), bindings.ReleaseOf(live.GetAnnotations()[hookOwnerAnnotation])
	_, going := s.deleted[id]
	switch {
	case going:
		return nobody, nil
	case cmp.Or(owner, hookOwner) == s.release && s.final:
		// The uninstall is done with all of the release's objects, but for data that it is to keep.
		if keep(live) && dataKinds.Has(id.kind) {
			return s.release, nil
		}
		return nobody, nil
	case owner.Name != "" || hookOwner.Name == "":
		return owner, nil
	case dataKinds.Has(id.kind):
		return hookOwner, nil
	case hookOwner == s.release:
		return nobody, nil
	}
	// Hooks outlive their release.
	gone, err := s.isGone(s.ctx, hookOwner)
	if gone {
		return nobody, nil
	}
	return hookOwner, err
}

// listUncontrolled returns the objects of a kind that match a label selector and are not
// being deleted. It leaves out those of controllers, which copy their owner's marks to them.
func (s *session) listUncontrolled(kind cluster.Resource, namespace, selector string) ([]cluster.Metadata, error) {
	if !slices.Contains(kind.Verbs, "list") || !slices.Contains(kind.Verbs, "delete") {
		return nil, nil
	}
	list, err := s.clients.Metadata.Resource(kind.Resource).Namespace(namespace).List(s.ctx, metav1.ListOptions{LabelSelector: selector})
	noConverter := err != nil && strings.Contains(err.Error(), "conversion webhook")
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) || noConverter {
		// A kind that cannot be read must not hold a deletion up for good.
		return nil, nil
	} else if err != nil {
		return nil, requestError(err, "listing %s", kind.Resource.GroupResource())
	}
	return slices.DeleteFunc(list.Items, func(item cluster.Metadata) bool {
		return metav1.GetControllerOf(&item) != nil || item.DeletionTimestamp != nil
	}), nil
}

// reportKept sends one warning for each reason for which objects were kept.
func (s *session) reportKept() {
	names := map[string][]string{}
	for id, reason := range s.kept {
		names[reason] = append(names[reason], id.String())
	}
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[reason])
		s.warn(EventObjectKept, "kept %s, because %s", strings.Join(names[reason], ", "), reason)
	}
	clear(s.kept)
}

// helmReleaseIn names another HelmRelease, of any API, that a namespace holds. Deleting
// it along with the namespace would uninstall its release, wherever that is.
func (s *session) helmReleaseIn(namespace string, apis *cluster.APIs) (string, error) {
	for _, kind := range apis.Kinds() {
		if kind.GroupVersionKind.Kind != "HelmRelease" {
			continue
		}
		list, err := s.client.clients.Metadata.Resource(kind.Resource).Namespace(namespace).List(s.ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return "", readError(err, "looking for HelmReleases in namespace %s", namespace)
		}
		for _, other := range list.Items {
			_, going := s.deleted[objectID{kind.GroupVersionKind.GroupKind(), namespace, other.Name}]
			if other.UID != s.hr.UID && other.DeletionTimestamp == nil && !going {
				return fmt.Sprintf("it holds HelmRelease %s/%s", namespace, other.Name), nil
			}
		}
	}
	return "", nil
}
