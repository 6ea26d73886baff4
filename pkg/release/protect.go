package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

const protectedReason = "the operator runs with --protect-data"

// whyDataStays says why the action has to leave claims, volumes and namespaces in place,
// or returns "". No approval comes before a rollback, a test, a remediation or a deletion.
func (d *deleter) whyDataStays() string {
	op := d.op
	unasked := op.action == model.Rollback || op.action == model.Test || (d.rules.Purpose == objects.Uninstall && (op.def.Deleting || !op.isUnwanted))
	switch {
	case d.rules.Purpose == objects.CleanUp:
		return "the clean-up of a failed install removes only what that install made"
	case unasked && op.manager.options.ProtectData:
		return protectedReason
	case op.action == model.Rollback && servedDespiteFailedTests(op.store.History):
		return "the rollback passes over a revision that stayed in service after its tests had failed"
	}
	return ""
}

// servedDespiteFailedTests reports whether a revision since the last good one was left running after it had
// failed its tests again. It is no rollback target, but what it made may have been in use for long.
func servedDespiteFailedTests(h storage.History) bool {
	for _, r := range slices.Backward(h.Current()) {
		if isGood(r) {
			break
		}
		if r.Test == storage.TestFailedAgain {
			return true
		}
	}
	return false
}

// dataLoss says which data the rendered attempt would destroy, or returns "".
func (a *attempt) dataLoss(ctx context.Context) (string, error) {
	preview, previous := a.newDeleter().previewOnly(), &a.op.rules.Previous
	emptied := len(a.objects) == 0 && previous.HasDeployed()
	dropped := previous.DroppedBy(a.objects)
	// A namespace is judged by what would be left in it, so then all that goes with it counts.
	if !emptied && !slices.ContainsFunc(dropped, func(o *manifest.Object) bool { return o.Is(manifest.Namespace) }) {
		dropped = manifest.Filter(dropped, isOfDataKind)
	}
	if _, err := preview.deleteDropped(ctx, dropped, nil); err != nil {
		return "", err
	}
	deleted := preview.gone
	if emptied && len(deleted) > 0 {
		others := manifest.Filter(deleted, func(o *manifest.Object) bool { return !isOfDataKind(o) })
		return "it renders nothing, and would delete " + manifest.Names(append(manifest.Filter(deleted, isOfDataKind), others...)), nil
	}
	recreated, err := preview.deleteDataForHooks(ctx)
	return describeLoss(deleted, recreated), err
}

func isOfDataKind(o *manifest.Object) bool { return manifest.DataKinds.Has(o.ID().Kind) }

func describeLoss(deleted, recreated []*manifest.Object) string {
	var parts []string
	// Only the uninstall of a move deletes a CRD, and every resource of that kind goes with it.
	lost := manifest.Filter(deleted, func(o *manifest.Object) bool { return isOfDataKind(o) || o.Is(manifest.CRD) })
	if len(lost) > 0 {
		parts = append(parts, "delete "+manifest.Names(lost))
	}
	if len(recreated) > 0 {
		parts = append(parts, "recreate "+manifest.Names(recreated)+" for a hook")
	}
	if parts == nil {
		return ""
	}
	return "it would " + strings.Join(parts, " and ")
}

// deleteDataForHooks is for a preview. It goes through the objects with data that the action's
// hooks would delete to make way for their own, and returns them.
func (d *deleter) deleteDataForHooks(ctx context.Context) ([]*manifest.Object, error) {
	before := len(d.gone)
	for _, hook := range d.rules.Hooks {
		if !d.op.runs(hook) || (!hook.IsDeleted(hooks.BeforeCreation) && !hook.IsDeleted(hooks.OnSuccess)) {
			continue
		}
		stated, err := d.op.read(ctx, hook.Manifest, manifest.AlreadyApplied)
		if err != nil {
			return nil, err
		}
		for _, o := range manifest.Filter(stated, isOfDataKind) {
			if err := d.deleteHook(ctx, o); err != nil {
				return nil, err
			}
		}
	}
	// What is being deleted already is no loss that the action causes.
	return manifest.Filter(d.gone[before:], func(o *manifest.Object) bool { return o.GetDeletionTimestamp() == nil }), nil
}

// checkUnapproved stops an attempt whose own render destroys data although the render
// before the gate did not. Templates can depend on chance, and on the cluster.
func (x *liveExecutor) checkUnapproved(ctx context.Context) error {
	if !x.unapproved {
		return nil
	}
	loss, err := x.attempt.dataLoss(ctx)
	if loss != "" {
		return fmt.Errorf("%s, which needs approval because %s", loss, protectedReason)
	}
	return err
}

// detachClaims keeps the deletion of a StatefulSet from taking its claims along, where
// data is to be kept. With whenDeleted: Delete its controller makes it their owner.
func (d *deleter) detachClaims(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) error {
	if d.whyDataStays() == "" || o.ID().Kind != manifest.StatefulSet {
		return nil
	}
	if deletesClaims(live) {
		retain := []byte(`{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}}`)
		if _, err := d.op.objects.API(o).Patch(ctx, o.GetName(), types.MergePatchType, retain, metav1.PatchOptions{FieldManager: d.op.objects.UpdateManager()}); err != nil {
			return cluster.RequestError(err, "keeping the claims of %s", o.ID())
		}
	}
	claims := d.op.clients.Core.CoreV1().PersistentVolumeClaims(o.GetNamespace())
	list, err := claims.List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) && !deletesClaims(live) {
		return nil
	} else if err != nil {
		return cluster.ReadError(err, "looking for the claims of %s", o.ID())
	}
	// The controller would let go of them too, but not before the deletion that follows.
	detach := manifest.EncodeJSON(map[string]any{"metadata": map[string]any{"ownerReferences": []any{map[string]any{"$patch": "delete", "uid": live.GetUID()}}}})
	for _, claim := range list.Items {
		if !slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == live.GetUID() }) {
			continue
		}
		if _, err := claims.Patch(ctx, claim.Name, types.StrategicMergePatchType, detach, metav1.PatchOptions{}); err != nil {
			return cluster.RequestError(err, "keeping claim %s of %s", claim.Name, o.ID())
		}
		d.kept[manifest.ID{Kind: manifest.Claim, Namespace: claim.Namespace, Name: claim.Name}] = d.whyDataStays()
	}
	return nil
}
