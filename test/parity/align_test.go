package parity

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// align makes Helm's twin equal to the operator's, where a step has left them
// deliberately different. The next step then starts from equal states, so a rule
// has to explain only what one step did, and cannot hide a later fault.
func (t *twin) align(with state, differences []difference) error {
	ids, versions := sets.New[objectID](), sets.New[int]()
	for _, d := range differences {
		if d.revision > 0 {
			versions.Insert(d.revision)
		} else if d.id != (objectID{}) && d.aspect != aspectUID && !isOperatorMark(d) {
			ids.Insert(d.id)
		}
	}
	if len(ids)+len(versions) == 0 {
		return nil
	}
	t.admission.refuseDeletions(t.name, nil)
	// In this order the CRD comes before the Gadgets.
	for _, id := range slices.SortedFunc(maps.Keys(ids), compareIDs) {
		if err := t.copyObject(id, with.objects[id]); err != nil {
			return fmt.Errorf("copying %s: %w", id, err)
		}
	}
	for version := range versions {
		if err := t.copyRecord(version, with.records.find(version)); err != nil {
			return fmt.Errorf("copying revision %d: %w", version, err)
		}
	}
	t.takeWrites()
	return t.read()
}

func (t *twin) copyObject(id objectID, from *object) error {
	if from == nil {
		return t.delete(id)
	}
	content := runtime.DeepCopyJSON(from.content)
	for _, mark := range operatorMarks {
		unstructured.RemoveNestedField(content, "metadata", "annotations", mark)
	}
	if annotations, _, _ := unstructured.NestedMap(content, "metadata", "annotations"); len(annotations) == 0 {
		unstructured.RemoveNestedField(content, "metadata", "annotations")
	}
	if id == gadgetCRD {
		return errors.Join(t.copyCRD(content), t.copyManagers(id, from))
	}
	// An update could not change an immutable field.
	if err := t.delete(id); err != nil {
		return err
	}
	if _, err := t.get(id); err != nil {
		return err
	}
	return errors.Join(t.create(id, content), t.copyManagers(id, from))
}

// copyCRD updates a CRD that is there, since a deletion would take the Gadgets along.
func (t *twin) copyCRD(content tree) error {
	if t.state.objects[gadgetCRD] == nil {
		return errors.Join(t.create(gadgetCRD, content), t.awaitCRD())
	}
	metadata := content["metadata"].(tree)
	patch := toJSON([]any{
		tree{"op": "add", "path": "/spec", "value": content["spec"]},
		tree{"op": "add", "path": "/metadata/labels", "value": metadata["labels"]},
		tree{"op": "add", "path": "/metadata/annotations", "value": metadata["annotations"]},
	})
	_, err := t.api(gadgetCRD).Patch(t.ctx, t.own(gadgetCRD.name), types.JSONPatchType, []byte(t.own(patch)), metav1.PatchOptions{FieldManager: outsideManager})
	return err
}

func (t *twin) copyRecord(version int, from *record) error {
	secrets, name := t.cluster.Core.CoreV1().Secrets(t.name), fmt.Sprintf("sh.helm.release.v1.%s.v%d", releaseName, version)
	err := ignoreNotFound(secrets.Delete(t.ctx, name, metav1.DeleteOptions{}))
	if err != nil || from == nil {
		return err
	}
	packed, err := pack(t.own(from.text))
	if err != nil {
		return err
	}
	_, err = secrets.Create(t.ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			"owner": "helm", "name": releaseName, "status": from.Info.Status.String(), "version": fmt.Sprint(version),
		}},
		Type: "helm.sh/release.v1", Data: map[string][]byte{"release": packed},
	}, metav1.CreateOptions{})
	return err
}
