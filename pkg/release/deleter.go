package release

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// deleter deletes the objects of one action, and keeps track of what it has deleted and spared.
type deleter struct {
	op    *operation
	rules objects.Deletion
	// preview has it delete nothing, and only note what it would.
	preview bool
	// namespacesInUse holds the namespaces of the objects that the release goes on having.
	namespacesInUse sets.Set[string]

	// deleted holds the UIDs of the deleted objects, and gone their last live forms, in order.
	deleted map[manifest.ID]types.UID
	gone    []*manifest.Object
	// kept holds the objects that were spared, each with words that complete "kept X, because".
	kept map[manifest.ID]string
	// othersShip holds the CRDs in other releases' crds/ folders, once they are needed.
	othersShip sets.Set[string]
}

// newDeleter takes the objects and hooks of the revision that the action makes or removes.
func (op *operation) newDeleter(purpose objects.Purpose, wanted []*manifest.Object, revisionHooks []*hooks.Hook) *deleter {
	d := &deleter{
		op:              op,
		rules:           objects.Deletion{Rules: op.rules, Purpose: purpose, Hooks: revisionHooks, Events: op.events(), Created: op.created},
		namespacesInUse: sets.New[string](), deleted: map[manifest.ID]types.UID{}, kept: map[manifest.ID]string{},
	}
	for _, o := range wanted {
		d.namespacesInUse.Insert(o.GetNamespace())
	}
	return d
}

// previewOnly makes d a preview, and returns it.
func (d *deleter) previewOnly() *deleter {
	d.preview = true
	return d
}

// permission says whether a live object may be deleted.
type permission func(live *unstructured.Unstructured) (bool, error)

// deleteIf is the one place that deletes an object of a release. It deletes the
// very object that allowed has looked at, and no successor.
func (d *deleter) deleteIf(ctx context.Context, o *manifest.Object, allowed permission) error {
	live, err := d.op.objects.Get(ctx, o)
	if err != nil || live == nil {
		return err
	}
	if ok, err := allowed(live); !ok || err != nil {
		return err
	}
	reason, err := d.reasonToKeep(ctx, o, live)
	if err != nil {
		return err
	}
	if reason != "" {
		d.kept[o.ID()] = reason
		return nil
	}
	if !d.preview {
		if err := d.detachClaims(ctx, o, live); err != nil {
			return err
		}
		if deleted, err := d.op.objects.Delete(ctx, o, live.GetUID(), d.propagationFor(live)); !deleted {
			return err
		}
	}
	d.deleted[o.ID()], d.gone = live.GetUID(), append(d.gone, o.With(live))
	return nil
}

// propagationFor says what becomes of an object's dependents. The Def has a say in an uninstall, but not for hooks.
func (d *deleter) propagationFor(live metav1.Object) metav1.DeletionPropagation {
	if d.op.action != model.Uninstall || manifest.IsHook(live) {
		return metav1.DeletePropagationBackground
	}
	return d.op.def.Uninstall.Propagation
}

// prune deletes what earlier revisions had and the applied manifest has not.
func (d *deleter) prune(ctx context.Context, applied []*manifest.Object) (refused []*manifest.Object, err error) {
	// One object may be served by two API groups, and so seem dropped under its old kind.
	stillWanted := sets.New[types.UID]()
	for _, o := range applied {
		stillWanted.Insert(o.GetUID())
	}
	return d.deleteDropped(ctx, d.rules.Previous.DroppedBy(applied), stillWanted)
}

// deleteDropped returns the objects that the API server would not let go.
func (d *deleter) deleteDropped(ctx context.Context, dropped []*manifest.Object, stillWanted sets.Set[types.UID]) (refused []*manifest.Object, err error) {
	var causes []string
	for _, o := range dropped {
		err := d.deleteIf(ctx, o, func(live *unstructured.Unstructured) (bool, error) {
			return d.rules.Allows(o.ID(), live) && !stillWanted.Has(live.GetUID()), nil
		})
		// A preview only reads. What it cannot read must not pass for something that stays.
		if isRefusal(ctx, err) && !d.preview {
			refused, causes = append(refused, o), append(causes, err.Error())
		} else if err != nil {
			return nil, err
		}
	}
	if len(refused) > 0 {
		d.op.warn(ctx, EventPruneRefused, "the chart no longer has %s, whose deletion will be tried again: %s", manifest.Names(refused), strings.Join(causes, "; "))
	}
	return refused, nil
}

// deleteOwned deletes an object for an uninstall. One that Helm would not even try to
// delete does not hold the uninstall up.
func (d *deleter) deleteOwned(ctx context.Context, o *manifest.Object) error {
	err := d.deleteIf(ctx, o, func(live *unstructured.Unstructured) (bool, error) { return d.rules.Allows(o.ID(), live), nil })
	if isRefusal(ctx, err) && d.rules.Previous.IsUnknownToHelm(o.ID()) {
		d.kept[o.ID()] = "the API server refuses its deletion"
		return nil
	}
	return err
}

// deleteHook passes over an object that is not the release's. A create that follows reports it.
func (d *deleter) deleteHook(ctx context.Context, o *manifest.Object) error {
	if o.GetName() == "" {
		return nil
	}
	return d.deleteIf(ctx, o, func(live *unstructured.Unstructured) (bool, error) {
		err := d.op.hookConflict(ctx, o.ID(), live)
		if isConflict(err) {
			return false, nil
		}
		return err == nil, err
	})
}

func (d *deleter) hasKept(id manifest.ID) bool { return d.kept[id] != "" }

// warnOfKept sends one warning for each reason for which objects were kept.
func (d *deleter) warnOfKept(ctx context.Context) {
	names := map[string][]string{}
	for id, reason := range d.kept {
		names[reason] = append(names[reason], id.String())
	}
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[reason])
		d.op.warn(ctx, EventObjectKept, "kept %s, because %s", strings.Join(names[reason], ", "), reason)
	}
	clear(d.kept)
}
