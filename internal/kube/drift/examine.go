package drift

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
	"github.com/helmoperator/helm-operator/internal/kube/wait"
)

// editsShown keeps the message about a rewritten object readable.
const editsShown = 5

// emptyMeansNone holds the kinds in which "" and [] are meant, and no room for a controller.
var emptyMeansNone = sets.New("ConfigMap", "Secret", "NetworkPolicy", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding")

// objectDrift is how one live object differs from its manifest.
type objectDrift struct {
	// text names fields and managers, and never a value.
	text string
	// fields names what has changed, for the back-off.
	fields []string
	// repair is nil for an object that is not the release's to touch.
	repair func() error
}

// examine returns nil for an object without drift. It makes no request if the
// cached copy is as the manifest says, or differs in a way that is known to be harmless.
func (c Checker) examine(ctx context.Context, watched *Watched, cached []byte) (*objectDrift, error) {
	wanted, seen := manifest.Named(watched.resource, "", ""), &unstructured.Unstructured{}
	if err := wanted.UnmarshalJSON(watched.stated); err != nil {
		return nil, err
	}
	if c.isExempt(wanted) {
		return nil, nil
	}
	ignored := c.Rules.For(wanted.Unstructured)
	manifest.Mark(wanted, c.Release)
	// The cached copy does not tell who has set a field.
	if len(c.OverrideManagers) == 0 && cached != nil && seen.UnmarshalJSON(cached) == nil {
		patch, err := apply.ThreeWay(nil, enforced(wanted, seen, ignored), seen)
		if err == nil && (patch.IsEmpty() || differenceID(seen, patch) == watched.harmless) {
			return nil, nil
		}
	}
	live, err := watched.live.Read(ctx)
	switch {
	case err != nil:
		return nil, cluster.ReadError(err, "reading %s", watched.id)
	case live == nil:
		return c.missing(ctx, wanted), nil
	case c.isExempt(live):
		return nil, nil
	case live.GetDeletionTimestamp() != nil:
		return &objectDrift{text: watched.id.String() + " is being deleted"}, nil
	}
	if owner := manifest.OwnerOf(live); owner.Name != "" && owner != c.Release {
		return &objectDrift{text: fmt.Sprintf("%s has been taken over by release %s", watched.id, owner)}, nil
	}
	drifted, harmless, err := c.edited(ctx, enforced(wanted, live, ignored), live)
	watched.harmless = cmp.Or(harmless, watched.harmless)
	if drifted != nil || err != nil {
		return drifted, err
	}
	return c.added(ctx, wanted, live, ignored)
}

func (c Checker) isExempt(o metav1.Object) bool {
	const exempt = "disabled"
	return c.ExemptBy != "" && (strings.EqualFold(o.GetLabels()[c.ExemptBy], exempt) || strings.EqualFold(o.GetAnnotations()[c.ExemptBy], exempt))
}

// enforced returns the part of a manifest's object that the live one must have.
func enforced(wanted *manifest.Object, live *unstructured.Unstructured, ignored []Path) *manifest.Object {
	stated := &unstructured.Unstructured{Object: manifest.WithoutNulls(objectcache.Essence(wanted.Unstructured)).(map[string]any)}
	manifest.FoldStringData(stated)
	if wanted.Is(manifest.ClusterRole) && stated.Object["aggregationRule"] != nil {
		// A controller fills in the rules of an aggregated role.
		delete(stated.Object, "rules")
	}
	for _, path := range ignored {
		stated.Object, _ = Concede(stated.Object, live.Object, path).(map[string]any)
	}
	if !emptyMeansNone.Has(stated.GetKind()) {
		for _, path := range Placeholders(stated.Object) {
			stated.Object = Fill(stated.Object, live.Object, path).(map[string]any)
		}
	}
	// Without the label the watch would not see the object.
	manifest.LabelAsHelms(stated)
	return wanted.With(stated)
}

// differenceID covers a patch and the live fields that it would overwrite.
func differenceID(live *unstructured.Unstructured, patch apply.Patch) string {
	var fields any
	_ = utiljson.Unmarshal(patch.Data, &fields) // It was just encoded.
	sum := sha256.Sum256(append(manifest.EncodeJSON(Touched(live.Object, fields)), patch.Data...))
	return string(sum[:])
}

func (c Checker) missing(ctx context.Context, wanted *manifest.Object) *objectDrift {
	if wait.IsMeantToVanish(wanted) {
		// It would run again each time that it came back.
		return nil
	}
	return &objectDrift{text: wanted.ID().String() + " was deleted", fields: []string{"deleted"}, repair: func() error { return c.Recreate(ctx, wanted) }}
}

// edited lets the API server say what putting the manifest back would change. That leaves
// out its defaults, its ways of writing a value, and its webhooks. If the object differs
// and nothing would change, edited returns the differenceID of that harmless difference.
func (c Checker) edited(ctx context.Context, wanted *manifest.Object, live *unstructured.Unstructured) (_ *objectDrift, harmless string, err error) {
	patch, err := apply.ThreeWay(nil, wanted, live)
	if err != nil || patch.IsEmpty() {
		return nil, "", err
	}
	difference := differenceID(live, patch)
	restored, refusal := c.Objects.DryRun().Patch(ctx, wanted, patch)
	if apierrors.IsInvalid(refusal) && patch.Type == types.StrategicMergePatchType {
		// An edit of a list item's key, such as a port, makes a merge keep both items.
		patch, err = apply.Overwrite(wanted, live)
		if err != nil {
			return nil, "", err
		}
		restored, refusal = c.Objects.DryRun().Patch(ctx, wanted, patch)
	}
	if refusal != nil {
		restored, err = patch.Predict(wanted, live)
		if err != nil || cluster.IsOutage(refusal) {
			return nil, "", cluster.RequestError(refusal, "comparing %s", wanted.ID())
		}
	}
	edits := Edits(live, Differences(objectcache.Essence(live), objectcache.Essence(restored)))
	if len(edits) == 0 {
		return nil, difference, nil
	}
	return c.driftOf(ctx, wanted, patch, edits), "", nil
}

// driftOf returns the drift that a patch undoes, or nil if there are no edits.
func (c Checker) driftOf(ctx context.Context, wanted *manifest.Object, patch apply.Patch, edits []Edit) *objectDrift {
	if len(edits) == 0 {
		return nil
	}
	drifted := &objectDrift{text: describeEdits(wanted.ID(), edits), repair: func() error {
		return cluster.RequestError(c.Objects.Repair(ctx, wanted, patch), "updating it")
	}}
	for _, edit := range edits {
		drifted.fields = append(drifted.fields, edit.Path.String())
	}
	return drifted
}

func describeEdits(id manifest.ID, edits []Edit) string {
	var parts []string
	for _, edit := range edits[:min(len(edits), editsShown)] {
		parts = append(parts, edit.String())
	}
	if more := len(edits) - editsShown; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%s was changed at %s", id, strings.Join(parts, ", "))
}
