package release

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// An attempt may take over objects that exist already: any under TakeOwnership, and otherwise those with
// the release's marks. If it fails, no rollback, remediation or later attempt deletes those. The marks
// cannot tell them from objects that the attempt made, so each record lists them, and passes the list on.

// hasFailed is also true of a revision that was deployed and then failed its tests.
func hasFailed(r storage.Revision) bool { return !r.Succeeded() || r.Test == storage.TestFailed }

// listFoundInPlace returns Labels.FoundInPlace for an attempt that has found the named objects.
// earlier has the revisions before it, newest first.
func listFoundInPlace(found sets.Set[string], earlier []earlierManifest) string {
	if len(earlier) == 0 || !hasFailed(earlier[0].Revision) {
		return storage.EncodeFoundInPlace(found)
	}
	before, isKnown := storage.DecodeFoundInPlace(earlier[0].FoundInPlace)
	if !isKnown {
		return ""
	}
	return storage.EncodeFoundInPlace(before.Union(found))
}

// wasTakenOver reports whether a failed attempt has found an object in place, so that it never became
// the release's. Only the uninstall of a release that is no longer wanted deletes such an object.
func (d *deleter) wasTakenOver(id manifest.ID, live metav1.Object) bool {
	op, isCleanUp := d.op, d.rules.Purpose == objects.CleanUp
	isUndoing := op.action == model.Rollback || op.action == model.Uninstall
	switch {
	case d.rules.Purpose == objects.Uninstall && op.isUnwanted, manifest.IsHook(live):
		return false
	case isUndoing && op.takenOver.Has(live.GetUID()):
		return true
	case len(op.earlier) == 0, !isCleanUp && !hasFailed(op.earlier[0].Revision):
		return false
	}
	if found, isKnown := storage.DecodeFoundInPlace(op.earlier[0].FoundInPlace); isKnown {
		return found.Has(id.String())
	}
	// A record of another program or an earlier version has no list. Then only the object's age can tell.
	return isUndoing && (isCleanUp || !d.rules.Previous.IsDeployed(id)) && predatesFirstAttempt(op.earlier, id, live)
}

// predatesFirstAttempt reports whether an object is older than the first of the attempts, given
// newest first, whose manifest has it.
func predatesFirstAttempt(attempts []earlierManifest, id manifest.ID, live metav1.Object) bool {
	hasIt := func(o *manifest.Object) bool { return o.ID() == id }
	for _, attempt := range slices.Backward(attempts) {
		if slices.ContainsFunc(attempt.objects, hasIt) {
			return live.GetCreationTimestamp().Time.Before(attempt.began)
		}
	}
	return false
}
