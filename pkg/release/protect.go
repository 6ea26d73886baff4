package release

import (
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	claimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind      = schema.GroupKind{Kind: "PersistentVolume"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}

	// storageKinds are the kinds that --protect-data keeps when nobody is asked.
	storageKinds = sets.New(claimKind, volumeKind, namespaceKind)
	// dataKinds are the kinds whose deletion needs approval under --protect-data.
	dataKinds = storageKinds.Clone().Insert(statefulSetKind)
)

const protectedReason = "the operator runs with --protect-data"

// whyDataStays says why the action has to leave claims, volumes and namespaces in place,
// or returns "". No approval comes before a rollback, a test or a deletion.
func (s *session) whyDataStays() string {
	unasked := s.action == Rollback || s.action == Test || (s.final && s.hr.Deleting)
	switch {
	case s.cleansUp():
		return "the clean-up of a failed install removes only what that install made"
	case unasked && s.client.options.ProtectData:
		return protectedReason
	}
	return ""
}

// cleansUp reports whether the action is the uninstall of a first install that failed.
func (s *session) cleansUp() bool { return s.action == Uninstall && !s.final }

// dataLoss says which data a rendered release would destroy, or returns "".
func (s *session) dataLoss(manifest []*object) (string, error) {
	emptied := len(manifest) == 0 && s.past.deployed.Len() > 0
	dropped := s.dropped(manifest)
	// A namespace is judged by what would be left in it, so what goes with it counts too.
	everything := emptied || slices.ContainsFunc(dropped, func(o *object) bool { return o.id().kind == namespaceKind })
	doomed, err := s.foreseeDeletions(slices.DeleteFunc(dropped, func(o *object) bool { return !everything && !dataKinds.Has(o.id().kind) }))
	if err != nil {
		return "", err
	}
	if emptied && len(doomed) > 0 {
		return "it renders nothing, and would delete " + namesOf(dataFirst(doomed)), nil
	}
	recreated, err := s.replacedByHooks()
	return describeLoss(doomed, recreated), err
}

func holdsData(o *object) bool { return dataKinds.Has(o.id().kind) }

func onlyData(objects []*object) []*object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return !holdsData(o) })
}

func dataFirst(objects []*object) []*object {
	return append(onlyData(objects), slices.DeleteFunc(slices.Clone(objects), holdsData)...)
}

func describeLoss(deleted, recreated []*object) string {
	var parts []string
	if lost := onlyData(deleted); len(lost) > 0 {
		parts = append(parts, "delete "+namesOf(lost))
	}
	if len(recreated) > 0 {
		parts = append(parts, "recreate "+namesOf(recreated)+" for a hook")
	}
	if parts == nil {
		return ""
	}
	return "it would " + strings.Join(parts, " and ")
}

// replacedByHooks returns the objects with data that the action's hooks would delete,
// to make way for their own.
func (s *session) replacedByHooks() (replaced []*object, err error) {
	for _, hook := range s.hooks {
		// A hook without a policy has before-hook-creation.
		deletes := len(hook.DeletePolicies) == 0 || slices.ContainsFunc(hook.DeletePolicies, func(policy helmrelease.HookDeletePolicy) bool {
			return policy != helmrelease.HookFailed
		})
		if !s.runs(hook) || !deletes {
			continue
		}
		objects, err := s.read(hook.Manifest, applied)
		if err != nil {
			return nil, err
		}
		for _, o := range onlyData(objects) {
			if o.GetName() == "" {
				continue
			}
			live, err := s.doomed(o, func(live *unstructured.Unstructured) bool {
				return live.GetDeletionTimestamp() == nil && (s.made(o.id(), live) || s.madeAsHook(o.id(), live))
			})
			if err != nil {
				return nil, err
			}
			if live != nil {
				replaced = append(replaced, &object{live, o.resource})
			}
		}
	}
	return replaced, nil
}

// checkUnapproved stops an action whose own render destroys data although the render
// before the gate did not. Templates can depend on chance, and on the cluster.
func (s *session) checkUnapproved() error {
	if !s.unapproved {
		return nil
	}
	// A session of its own keeps what is only foreseen out of the action's books.
	preview := s.newSession(s.ctx, s.action)
	preview.past, preview.hooks = s.past, s.hooks
	loss, err := preview.dataLoss(s.manifest)
	if loss != "" {
		return fmt.Errorf("%s, which needs approval because %s", loss, protectedReason)
	}
	return err
}

// detachClaims keeps the deletion of a StatefulSet from taking its claims along, where
// data is to be kept. With whenDeleted: Delete its controller makes it their owner.
func (s *session) detachClaims(o *object, live *unstructured.Unstructured) error {
	if s.whyDataStays() == "" || o.id().kind != statefulSetKind {
		return nil
	}
	if deletesClaims(live) {
		retain := []byte(`{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}}`)
		if _, err := s.api(o).Patch(s.ctx, o.GetName(), types.MergePatchType, retain, metav1.PatchOptions{}); err != nil {
			return requestError(err, "keeping the claims of %s", o.id())
		}
	}
	claims := s.clients.Core.CoreV1().PersistentVolumeClaims(o.GetNamespace())
	list, err := claims.List(s.ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) && !deletesClaims(live) {
		return nil
	} else if err != nil {
		return readError(err, "looking for the claims of %s", o.id())
	}
	// The controller would let go of them too, but not before the deletion that follows.
	detach := encodeJSON(map[string]any{"metadata": map[string]any{"ownerReferences": []any{map[string]any{"$patch": "delete", "uid": live.GetUID()}}}})
	for _, claim := range list.Items {
		if !slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == live.GetUID() }) {
			continue
		}
		if _, err := claims.Patch(s.ctx, claim.Name, types.StrategicMergePatchType, detach, metav1.PatchOptions{}); err != nil {
			return requestError(err, "keeping claim %s of %s", claim.Name, o.id())
		}
		s.kept[objectID{claimKind, claim.Namespace, claim.Name}] = s.whyDataStays()
	}
	return nil
}
