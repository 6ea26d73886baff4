package release

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// An attempt may take over objects that it finds in place: any under TakeOwnership, and otherwise those with
// the release's marks, such as a PVC from a backup. If it fails, no rollback, remediation or later attempt deletes
// those. The marks cannot tell them from objects that the attempt made, so its record says which it made. Each
// attempt passes that list on, until one is good.

// isGood reports whether a revision was applied in full, and has neither failed its tests nor yet to pass them.
func isGood(r storage.Revision) bool {
	return r.Succeeded() && r.Test != storage.TestFailed && r.Test != storage.TestDue
}

// newObjectsOf returns the newest list since the last good revision. earlier is newest first.
func newObjectsOf(earlier []earlierManifest) storage.NewObjects {
	for _, each := range earlier {
		if isGood(each.Revision) {
			break
		}
		if listed, isKnown := storage.DecodeNewObjects(each.NewObjects); isKnown {
			return listed
		}
	}
	return nil
}

// isNew reports whether an object of the attempt's manifest may be in no good revision.
func (op *operation) isNew(o *manifest.Object) bool {
	_, isListed := op.newObjects[storage.KeyOf(o.ID())]
	return isListed || !op.rules.Previous.IsDeployed(o.ID())
}

// isFoundInPlace reports whether a live object that the action wants was neither made by the release nor in a good revision.
func (op *operation) isFoundInPlace(id manifest.ID, live metav1.Object) bool {
	if op.created.Has(live.GetUID()) {
		return false
	}
	return !op.rules.Previous.Has(id) || op.takenOver.Has(live.GetUID()) || op.wasOnlyAttempted(id, live, false)
}

// wasOnlyAttempted reports whether a live object has its name from attempts that are not good, and that did not make it.
// With undoesDeployed, a deployed revision counts as such an attempt even if its record has no list.
func (op *operation) wasOnlyAttempted(id manifest.ID, live metav1.Object, undoesDeployed bool) bool {
	if made, isListed := op.newObjects[storage.KeyOf(id)]; isListed {
		return made != live.GetUID()
	}
	hasIt := func(o *manifest.Object) bool { return o.ID() == id }
	for _, first := range slices.Backward(op.earlier) {
		if slices.ContainsFunc(first.objects, hasIt) {
			// A record of another program or an earlier version has no list. Then only the object's age can tell.
			return first.NewObjects == "" && (!first.Succeeded() || undoesDeployed) && live.GetCreationTimestamp().Time.Before(first.began)
		}
	}
	return false
}

// wasTakenOver reports whether a failed attempt has found an object in place, so that it never became
// the release's. Only the uninstall of a release that is no longer wanted deletes such an object.
func (d *deleter) wasTakenOver(id manifest.ID, live metav1.Object) bool {
	op := d.op
	isUndoing := op.action == model.Rollback || op.action == model.Uninstall
	switch {
	case d.rules.Purpose == objects.Uninstall && op.isUnwanted, manifest.IsHook(live), op.created.Has(live.GetUID()):
		return false
	case isUndoing && op.takenOver.Has(live.GetUID()):
		return true
	}
	rollsBackUntested := op.action == model.Rollback && !slices.ContainsFunc(op.earlier, func(e earlierManifest) bool { return isGood(e.Revision) })
	return op.wasOnlyAttempted(id, live, d.rules.Purpose == objects.CleanUp || rollsBackUntested)
}

// noteIfNew notes what the attempt has found under the name of an object of its manifest. live is nil for nothing.
func (x *liveExecutor) noteIfNew(o *manifest.Object, live *unstructured.Unstructured) {
	op := x.attempt.op
	switch {
	case !op.isNew(o):
	case live == nil || live.GetDeletionTimestamp() != nil:
		x.madeBefore[o.ID()] = ""
	case op.isFoundInPlace(o.ID(), live):
		x.foundInPlace.Insert(o.ID())
	default:
		x.madeBefore[o.ID()] = live.GetUID()
	}
}

// pendingNewObjects is the list of the attempt's pending record, which has to hold if the operator is killed.
// So it says nothing of the manifest's objects that the attempt may go on to create.
func (x *liveExecutor) pendingNewObjects() storage.NewObjects {
	listed := storage.NewObjects{}
	maps.Copy(listed, x.attempt.op.newObjects)
	for _, o := range x.attempt.objects {
		delete(listed, storage.KeyOf(o.ID()))
	}
	for id := range x.foundInPlace {
		listed[storage.KeyOf(id)] = ""
	}
	return listed
}

// finalNewObjects returns Labels.NewObjects for an attempt that will create nothing more.
func (x *liveExecutor) finalNewObjects() string {
	listed := x.pendingNewObjects()
	for id, made := range x.madeBefore {
		listed[storage.KeyOf(id)] = made
		if created, wasSent := x.writer.created[id]; wasSent && created == "" {
			delete(listed, storage.KeyOf(id))
		} else if wasSent {
			listed[storage.KeyOf(id)] = created
		}
	}
	return cmp.Or(listed.Encode(), x.labels.NewObjects)
}
