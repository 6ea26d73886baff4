package release

import (
	"cmp"
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// This file makes the list in which an attempt's record says which objects it has made. foundinplace.go reads it.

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

// noteUncheckedObjects notes the new objects that checkFree has not seen: CRDs, and all those of a rollback.
func (x *liveExecutor) noteUncheckedObjects(ctx context.Context) error {
	op := x.attempt.op
	for _, o := range x.attempt.objects {
		if _, isNoted := x.madeBefore[o.ID()]; isNoted || x.foundInPlace.Has(o.ID()) || !op.isNew(o) {
			continue
		}
		// An object that may not be read counts as not made. The refusal is reported when it is applied.
		live, err := op.objects.Get(ctx, o)
		if err != nil && isInterruption(ctx, err) {
			return err
		}
		x.noteIfNew(o, live)
	}
	return nil
}

// pendingNewObjects is the list of the attempt's pending record, which has to hold if the operator is killed.
// So it says nothing of the manifest's objects that the attempt may go on to create.
func (x *liveExecutor) pendingNewObjects() storage.NewObjects {
	listed := storage.NewObjects{}
	maps.Copy(listed, x.attempt.op.newObjects)
	for id := range x.madeBefore {
		delete(listed, storage.KeyOf(id))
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
