package parity

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/helmoperator/helm-operator/test/rig"
)

// twin is one side of a sequence: a namespace for the release, a second one for
// objects to move to, and the cluster-scoped objects that bear its name.
type twin struct {
	*lab
	ctx     context.Context
	name    string
	version helmVersion
	// written holds the objects that anyone has tried to write since the last read.
	// Only those can have changed.
	written sets.Set[objectID]
	// hadCRD is set once anyone has written the twin's own CRD.
	hadCRD bool
	// state is what the last read found.
	state state
}

// state is all that is compared of a twin.
type state struct {
	objects map[objectID]*object
	records records
}

func (l *lab) newTwin(ctx context.Context, version helmVersion, name string, namespaces []string) (*twin, error) {
	t := &twin{lab: l, ctx: ctx, name: name, version: version, written: sets.New[objectID]()}
	for _, namespace := range namespaces {
		_, err := l.cluster.Core.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.own(namespace)}}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// own puts the twin's name in place of the placeholder, and neutral does the reverse.
func (t *twin) own(text string) string { return strings.ReplaceAll(text, placeholder, t.name) }

func (t *twin) neutral(text string) string { return strings.ReplaceAll(text, t.name, placeholder) }

func (t *twin) api(id objectID) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: t.own(groups[id.kind]), Version: "v1", Resource: strings.ToLower(id.kind) + "s"}
	return t.cluster.Dynamic.Resource(resource).Namespace(t.own(id.namespace))
}

// takeWrites returns the writes since the last call.
func (t *twin) takeWrites() []write {
	writes := t.admission.takeWrites(t.name)
	for _, w := range writes {
		t.written.Insert(w.id)
	}
	return writes
}

// read brings the state up to date.
func (t *twin) read() (err error) {
	if t.written.Has(gadgetCRD) {
		t.hadCRD = true
		if err := t.awaitCRD(); err != nil {
			return err
		}
	}
	objects := map[objectID]*object{}
	for id, known := range t.state.objects {
		// The deletion of a CRD takes its resources past admission.
		if id.kind == kindGadget {
			t.written.Insert(id)
		} else if !t.written.Has(id) {
			objects[id] = known
		}
	}
	for id := range t.written {
		live, err := t.get(id)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		var content tree
		if err := json.Unmarshal([]byte(t.neutral(toJSON(live.Object))), &content); err != nil {
			return err
		}
		objects[id] = newObject(content)
	}
	t.state.objects, t.written = objects, sets.New[objectID]()
	t.state.records, err = t.readRecords()
	return err
}

// get returns nil for an object that is not there, and waits for one that is going.
func (t *twin) get(id objectID) (live *unstructured.Unstructured, err error) {
	err = rig.Until(t.ctx, func() error {
		live, err = t.api(id).Get(t.ctx, t.own(id.name), metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			live = nil
			return nil
		case err == nil && live.GetDeletionTimestamp() != nil:
			return fmt.Errorf("%s is still being deleted", id)
		}
		return err
	})
	return live, err
}

// awaitCRD waits until discovery agrees with whether the twin's CRD exists.
func (t *twin) awaitCRD() error {
	crd, err := t.get(gadgetCRD)
	if err != nil {
		return err
	}
	if known := t.state.objects[gadgetCRD]; (crd == nil && known == nil) || (crd != nil && known != nil && crd.GetUID() == known.uid) {
		return nil
	}
	return rig.Until(t.ctx, func() error {
		apis, err := t.cluster.Discovery.APIs(t.ctx, time.Now())
		if err != nil {
			return err
		}
		for _, version := range []string{"v1", "v2"} {
			_, served := apis.Find(schema.GroupVersionKind{Group: t.own(gadgetGroup), Version: version, Kind: kindGadget})
			if served != (crd != nil) {
				return fmt.Errorf("discovery lags behind %s", gadgetCRD)
			}
		}
		return nil
	})
}

func (t *twin) create(id objectID, content tree) error {
	var document unstructured.Unstructured
	if err := document.UnmarshalJSON([]byte(t.own(toJSON(content)))); err != nil {
		return err
	}
	_, err := t.api(id).Create(t.ctx, &document, metav1.CreateOptions{FieldManager: outsideManager})
	return err
}

func (t *twin) delete(id objectID) error {
	err := t.api(id).Delete(t.ctx, t.own(id.name), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	return ignoreNotFound(err)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// edit passes over an object or a kind that an earlier step failed to make.
func (t *twin) edit(e edit) (err error) {
	switch {
	case e.create != nil:
		err = t.create(e.id, e.create)
	case e.patch != nil:
		_, err = t.api(e.id).Patch(t.ctx, t.own(e.id.name), e.patchType, []byte(toJSON(e.patch)), metav1.PatchOptions{FieldManager: outsideManager})
	default:
		err = t.delete(e.id)
	}
	return ignoreNotFound(err)
}
