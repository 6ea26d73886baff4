package release

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
func isGood(r storage.Revision) bool { return r.Succeeded() && !r.Test.HasYetToPass() }

// dependsOnTests reports whether a deployed revision with these labels is a success only once it passes its tests.
func (op *operation) dependsOnTests(labels storage.Labels) bool {
	return labels.Test.HasYetToPass() && goal{def: op.def}.countsTests(storage.Revision{Labels: labels})
}

// newObjectsOf returns the newest list since the last good revision. earlier is newest first.
func newObjectsOf(earlier []earlierManifest) storage.NewObjects {
	for _, each := range earlier {
		if isGood(each.Revision) {
			break
		}
		if listed, isKnown := storage.DecodeNewObjects(each.NewObjects); isKnown {
			if each.copiedFrom != "" {
				addCopies(listed, each.copiedFrom, earlier)
			}
			return listed
		}
	}
	return nil
}

// addCopies is for a list that was copied, with its record, from the namespace origin. No attempt has made
// the objects that were copied along with it, so it lists those as not made.
func addCopies(listed storage.NewObjects, origin string, earlier []earlierManifest) {
	for _, each := range earlier {
		for _, o := range each.objects {
			original := o.ID()
			original.Namespace = origin
			if _, isListed := listed.Find(original); isListed {
				listed[storage.KeyOf(o.ID())] = ""
			}
		}
	}
}

// readUntested fills untested. `helm test` is one way for a record to lose its list.
func (op *operation) readUntested(ctx context.Context) error {
	if len(op.earlier) == 0 {
		return nil
	}
	deployed := op.earlier[len(op.earlier)-1]
	if !deployed.Succeeded() || deployed.NewObjects != "" || !op.dependsOnTests(deployed.Labels) {
		return nil
	}
	op.untested = map[manifest.ID]time.Time{}
	for _, o := range deployed.objects {
		op.untested[o.ID()] = deployed.began
	}
	for _, each := range slices.Backward(op.store.History.Current()) {
		if each.Version >= deployed.Version {
			continue
		}
		stored, err := op.store.Load(ctx, each.Version)
		if err != nil {
			return err
		}
		stated, err := op.read(ctx, stored.Release.Manifest, manifest.AlreadyApplied)
		if err != nil {
			return fmt.Errorf("revision %d: %w", each.Version, err)
		}
		for _, o := range stated {
			if isGood(each) {
				delete(op.untested, o.ID())
			} else if _, isNew := op.untested[o.ID()]; isNew {
				op.untested[o.ID()] = stored.Meta.CreationTimestamp.Time
			}
		}
		if isGood(each) {
			break
		}
	}
	return nil
}

// isNew reports whether an object of the attempt's manifest may be in no good revision.
func (op *operation) isNew(o *manifest.Object) bool {
	if _, isUntested := op.untested[o.ID()]; isUntested || !op.rules.Previous.IsDeployed(o.ID()) {
		return true
	}
	_, isListed := op.newObjects.Find(o.ID())
	return isListed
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
	if made, isListed := op.newObjects.Find(id); isListed {
		return made != live.GetUID()
	}
	if began, isUntested := op.untested[id]; isUntested {
		return live.GetCreationTimestamp().Time.Before(began)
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
// the release's. Only the deletion of the HelmRelease deletes such an object.
func (d *deleter) wasTakenOver(id manifest.ID, live metav1.Object) bool {
	op := d.op
	isUndoing := op.action == model.Rollback || op.action == model.Uninstall
	switch {
	case d.rules.Purpose == objects.Uninstall && op.def.Deleting, manifest.IsHook(live), op.created.Has(live.GetUID()):
		return false
	case isUndoing && op.takenOver.Has(live.GetUID()):
		return true
	}
	rollsBackUntested := op.action == model.Rollback && !slices.ContainsFunc(op.earlier, func(e earlierManifest) bool { return isGood(e.Revision) })
	return op.wasOnlyAttempted(id, live, d.rules.Purpose == objects.CleanUp || rollsBackUntested)
}
