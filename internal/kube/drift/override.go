package drift

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
)

// added returns as drift the fields that the overridden managers have added to an object, or nil.
// The API server says which of them can go: it sets a default again, and refuses to lose others.
func (c Checker) added(ctx context.Context, wanted *manifest.Object, live *unstructured.Unstructured, ignored []Path) (*objectDrift, error) {
	if len(c.OverrideManagers) == 0 {
		return nil, nil
	}
	stripped := &unstructured.Unstructured{Object: withoutAdded(live, enforced(wanted, live, ignored).Object, c.OverrideManagers, ignored)}
	if len(Differences(live.Object, stripped.Object)) == 0 {
		return nil, nil
	}
	// The patch replaces lists whole, so it has to name the version that it was made for.
	before := live.DeepCopy()
	before.SetResourceVersion("")
	before.SetUID("")
	data, err := jsonpatch.CreateMergePatch(manifest.EncodeJSON(before.Object), manifest.EncodeJSON(stripped.Object))
	if err != nil {
		return nil, err
	}
	patch := apply.Patch{Type: types.MergePatchType, Data: data}
	restored, err := c.Objects.DryRun().Patch(ctx, wanted, patch)
	if apierrors.IsInvalid(err) {
		return nil, nil
	} else if err != nil {
		return nil, cluster.RequestError(err, "comparing %s", wanted.ID())
	}
	return c.driftOf(ctx, wanted, patch, Edits(live, Differences(objectcache.Essence(live), objectcache.Essence(restored)))), nil
}

// withoutAdded returns a live object without the fields that only the managers have set, that
// the manifest does not state, and that are not ignored. It changes none of its arguments.
func withoutAdded(live *unstructured.Unstructured, stated map[string]any, managers []string, ignored []Path) map[string]any {
	theirs, others := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		fields := cmp.Or(fieldsOf(entry), fieldpath.NewSet())
		matches := func(prefix string) bool { return prefix != "" && strings.HasPrefix(entry.Manager, prefix) }
		if entry.Subresource == "" && !helmManagers.Has(entry.Manager) && slices.ContainsFunc(managers, matches) {
			theirs = theirs.Union(fields)
		} else {
			others = others.Union(fields)
		}
	}
	return ownedNode{live: live.Object, stated: stated, theirs: theirs, others: others, ignored: ignored}.stripped().(map[string]any)
}

// ownedNode is a part of a live object, what the manifest has in its place, and who has set its children.
type ownedNode struct {
	path           Path
	live, stated   any
	theirs, others *fieldpath.Set
	ignored        []Path
}

func (n ownedNode) stripped() any {
	switch live := n.live.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, field := range live {
			if child, stays := n.child(key, fieldpath.PathElement{FieldName: &key}, field, manifest.Field(n.stated, key)); stays {
				kept[key] = child
			}
		}
		return kept
	case []any:
		kept := []any{}
		for i, item := range live {
			stays := true
			if element, listed := elementFor(n.theirs, item); listed {
				item, stays = n.child(strconv.Itoa(i), element, item, statedItem(n.stated, element))
			}
			if stays {
				kept = append(kept, item)
			}
		}
		return kept
	}
	return n.live
}

// child returns what stays of one field or item, if anything does.
func (n ownedNode) child(step string, element fieldpath.PathElement, live, stated any) (_ any, stays bool) {
	path := append(slices.Clip(n.path), step)
	theirs, others := n.theirs.WithPrefix(element), n.others.WithPrefix(element)
	overlaps := func(ignored Path) bool {
		common := min(len(ignored), len(path))
		return slices.Equal(ignored[:common], path[:common])
	}
	isShared := n.others.Members.Has(element) || !others.Empty()
	switch {
	case stated == nil && n.theirs.Members.Has(element) && !isShared && !slices.ContainsFunc(n.ignored, overlaps):
		return nil, false
	case theirs.Empty():
		return live, true
	}
	return ownedNode{path, live, stated, theirs, others, n.ignored}.stripped(), true
}

// statedItem finds an item in a manifest's list, which may leave out a key that has a default.
func statedItem(list any, element fieldpath.PathElement) any {
	items, _ := list.([]any)
	for _, item := range items {
		differs := func(key value.Field) bool {
			stated := manifest.Field(item, key.Name)
			return stated != nil && !value.Equals(key.Value, value.NewValueInterface(stated))
		}
		if identifies(element, item) || (element.Key != nil && !slices.ContainsFunc(*element.Key, differs)) {
			return item
		}
	}
	return nil
}
