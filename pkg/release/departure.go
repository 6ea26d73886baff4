package release

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
)

// editsShown keeps the message about a rewritten object readable.
const editsShown = 5

var clusterRoleKind = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}

// emptyMeansNone holds the kinds in which "" and [] are meant, and no room for a controller.
var emptyMeansNone = sets.New("ConfigMap", "Secret", "NetworkPolicy", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding")

// departure is the drift of one object.
type departure struct {
	// text names fields and managers, and never a value.
	text string
	// keys name the fields, or the deletion.
	keys []string
	// repair is nil for an object that is not ours to touch.
	repair func() error
}

// examine returns nil for an object without drift. It makes no request if the
// cached copy is as the manifest says, or differs in a way that is known to be harmless.
func (s *session) examine(each *followedObject, cached []byte, rules drift.Rules) (*departure, error) {
	wanted, seen := &object{&unstructured.Unstructured{}, each.resource}, &unstructured.Unstructured{}
	if err := wanted.UnmarshalJSON(each.manifest); err != nil {
		return nil, err
	}
	ignored := rules.For(wanted.Unstructured)
	s.mark(wanted)
	if cached != nil && seen.UnmarshalJSON(cached) == nil {
		if _, patch, err := threeWayPatch(nil, enforced(wanted, seen, ignored), seen); err == nil && (patch == nil || differenceID(seen, patch) == each.harmless) {
			return nil, nil
		}
	}
	current, err := each.copy.Read(s.ctx)
	switch {
	case err != nil:
		return nil, readError(err, "reading %s", each.id)
	case current == nil:
		return s.missing(wanted), nil
	case current.GetDeletionTimestamp() != nil:
		return &departure{text: each.id.String() + " is being deleted"}, nil
	case ownerOf(current).Name != "" && ownerOf(current) != s.release:
		return &departure{text: fmt.Sprintf("%s has been taken over by release %s", each.id, ownerOf(current))}, nil
	}
	return s.edited(each, enforced(wanted, current, ignored), current)
}

// enforced returns the part of a manifest's object that the live one must have.
func enforced(wanted *object, current *unstructured.Unstructured, ignored []drift.Path) *object {
	stated := &unstructured.Unstructured{Object: withoutNulls(objectcache.Essence(wanted.Unstructured), true).(map[string]any)}
	if foldStringData(stated); idOf(stated).kind == clusterRoleKind && stated.Object["aggregationRule"] != nil {
		delete(stated.Object, "rules")
	}
	for _, path := range ignored {
		stated.Object, _ = drift.Concede(stated.Object, current.Object, path).(map[string]any)
	}
	if !emptyMeansNone.Has(idOf(stated).kind.Kind) {
		for _, path := range drift.Placeholders(stated.Object) {
			stated.Object = drift.Fill(stated.Object, current.Object, path).(map[string]any)
		}
	}
	// Without the label the watch would not see the object.
	stated.SetLabels(overlay(stated.GetLabels(), map[string]string{managedByLabel: "Helm"}))
	return &object{stated, wanted.resource}
}

// differenceID covers a patch and the live fields that it would overwrite.
func differenceID(current *unstructured.Unstructured, patch []byte) string {
	var fields any
	_ = utiljson.Unmarshal(patch, &fields) // It was just encoded.
	return shortHash(append(encodeJSON(drift.Touched(current.Object, fields)), patch...))
}

func (s *session) missing(wanted *object) *departure {
	// Such a Job is meant to go, and would run again each time that it came back.
	if wanted.id().kind == jobKind && (drift.Path{"spec", "ttlSecondsAfterFinished"}).In(wanted.Object) != nil {
		return nil
	}
	return &departure{text: wanted.id().String() + " was deleted", keys: []string{"deleted"}, repair: func() error {
		return s.create(infoOf(wanted))
	}}
}

// edited lets the API server say what putting the manifest back would change.
// That leaves out its defaults, its ways of writing a value, and its webhooks.
func (s *session) edited(each *followedObject, wanted *object, current *unstructured.Unstructured) (*departure, error) {
	patchType, patch, err := threeWayPatch(nil, wanted, current)
	if err != nil || patch == nil {
		return nil, err
	}
	id := differenceID(current, patch)
	restored, refusal := s.tryPatch(wanted, current, patchType, patch)
	if apierrors.IsInvalid(refusal) && patchType == types.StrategicMergePatchType {
		// An edit of a list item's key, such as a port, makes a merge keep both items.
		if patch, err = onlyFor(current.GetUID(), encodeJSON(wanted.Object)); err != nil {
			return nil, err
		}
		patchType = types.MergePatchType
		restored, refusal = s.tryPatch(wanted, current, patchType, patch)
	}
	if restored == nil {
		return nil, refusal
	}
	edits := drift.Edits(current, drift.Differences(objectcache.Essence(current), objectcache.Essence(restored)))
	if len(edits) == 0 {
		each.harmless = id
		return nil, nil
	}
	var keys []string
	for _, edit := range edits {
		keys = append(keys, edit.Path.String())
	}
	return &departure{text: describeEdits(each.id, edits), keys: keys, repair: func() error {
		_, err := s.api(wanted).Patch(s.ctx, wanted.GetName(), patchType, patch, metav1.PatchOptions{})
		return requestError(err, "updating it")
	}}, nil
}

func describeEdits(id objectID, edits []drift.Edit) string {
	var parts []string
	for _, edit := range edits[:min(len(edits), editsShown)] {
		parts = append(parts, edit.String())
	}
	if more := len(edits) - editsShown; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%s was changed at %s", id, strings.Join(parts, ", "))
}
