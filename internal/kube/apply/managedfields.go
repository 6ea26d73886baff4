package apply

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// A server-side apply removes only the fields that its own manager has applied before. A field
// that a release wrote by other means would stay for good once the chart drops it. This file
// moves such fields to the applying manager, by editing the object's managedFields.

// beforeFirstApply is the API server's name for whoever wrote an object that had no managedFields.
const beforeFirstApply = "before-first-apply"

// formerManagers may have written what a release's manifest says: this operator, Flux v1,
// which had the same name, the Helm CLI, and Flux 2.
var formerManagers = sets.New(cluster.FieldManager, "helm", "helm-controller", beforeFirstApply)

// Repair sends a patch that puts fields of the wanted object back. Under server-side apply it
// then returns those fields to the applying manager. A `helm upgrade` by hand would otherwise
// conflict on them.
func (c *Client) Repair(ctx context.Context, wanted *manifest.Object, patch Patch) error {
	patched, err := c.Patch(ctx, wanted, patch)
	if err != nil || !c.IsServerSide() {
		return err
	}
	// An adopted object may never have been applied. Its fields move with the next upgrade.
	if !slices.ContainsFunc(patched.GetManagedFields(), isApplyBy(c.options.FieldManager)) {
		return nil
	}
	_, err = c.inheritFields(ctx, Change{Wanted: wanted, Live: patched, Earlier: []*manifest.Object{wanted}})
	return err
}

// inheritFields gives the Client's manager the fields that earlier revisions wrote by other
// means. It goes by the live object and not by Helm's record, because a failed attempt may
// have moved only some objects. It reports whether there was anything to move.
func (c *Client) inheritFields(ctx context.Context, change Change) (inherited bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		entries, err := change.inheritedEntries(c.options.FieldManager)
		inherited = entries != nil
		if !inherited || c.dryRun != nil {
			return err
		}
		// The resourceVersion keeps the patch from overwriting what another manager has just written.
		metadata := map[string]any{"uid": change.Live.GetUID(), "resourceVersion": change.Live.GetResourceVersion(), "managedFields": entries}
		_, err = c.Patch(ctx, change.Wanted, Patch{types.MergePatchType, manifest.EncodeJSON(map[string]any{"metadata": metadata})})
		if apierrors.IsConflict(err) {
			change.Live = c.reread(ctx, change.Wanted, change.Live)
		}
		return err
	})
	return inherited, err
}

// inheritedEntries returns the live object's managedFields with the entries of formerManagers
// merged into one of manager's. It returns nil if that would change nothing.
//
// Only the fields that an earlier form states are inherited. A client-side write also owns the
// defaults that the API server filled in. An apply would remove those, and the server would
// work them out anew, perhaps to other values: a changed imagePullPolicy restarts every pod.
// They are left with no manager, as they are on an object that an apply has made. client-go's
// csaupgrade inherits them all, and loses what was written in another API version.
func (c Change) inheritedEntries(manager string) ([]metav1.ManagedFieldsEntry, error) {
	entries := c.Live.GetManagedFields()
	if len(entries) == 0 {
		return nil, nil
	}
	heir := metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationApply, FieldsType: "FieldsV1"}
	applied, written := fieldpath.NewSet(), fieldpath.NewSet()
	var others []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		isHeir := isApplyBy(manager)(entry)
		if !isHeir && (!formerManagers.Has(entry.Manager) || entry.Subresource != "") {
			others = append(others, entry)
			continue
		}
		fields := fieldpath.NewSet()
		if entry.FieldsV1 != nil {
			if err := fields.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
				return nil, err
			}
		}
		if isHeir {
			heir, applied = entry, fields
		} else {
			heir.APIVersion, written = cmp.Or(heir.APIVersion, entry.APIVersion), written.Union(fields)
		}
	}
	inherited := applied.Union(statedAmong(written, c.Earlier))
	// The Helm CLI applies a Secret's stringData as it is, and so owns none of the keys under data.
	for _, key := range droppedStringData(c.Earlier, c.Wanted) {
		inherited.Insert(fieldpath.MakePathOrDie("data", key))
	}
	if written.Empty() && inherited.Equals(applied) {
		return nil, nil
	}
	encoded, err := inherited.ToJSON()
	if err != nil {
		return nil, err
	}
	heir.APIVersion, heir.FieldsV1 = cmp.Or(heir.APIVersion, c.Wanted.GetAPIVersion()), metav1.NewFieldsV1(string(encoded))
	return append(others, heir), nil
}

func isApplyBy(manager string) func(metav1.ManagedFieldsEntry) bool {
	return func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
	}
}

// statedAmong returns those of the fields that any of the forms has.
func statedAmong(fields *fieldpath.Set, forms []*manifest.Object) *fieldpath.Set {
	stated := fieldpath.NewSet()
	for _, form := range forms {
		content := applyConfiguration(form).Object
		for path := range fields.All() {
			if hasPath(content, path) {
				stated.Insert(path.Copy())
			}
		}
	}
	return stated
}

func hasPath(node any, path fieldpath.Path) bool {
	if node == nil || len(path) == 0 {
		return node != nil
	}
	if name := path[0].FieldName; name != nil {
		return hasPath(manifest.Field(node, *name), path[1:])
	}
	items, _ := node.([]any)
	return slices.ContainsFunc(items, func(item any) bool { return namesItem(path[0], item) && hasPath(item, path[1:]) })
}

// namesItem reports whether an element of a path names an item of a manifest's list. The
// manifest may leave out a key that has a default, such as a port's protocol.
func namesItem(element fieldpath.PathElement, item any) bool {
	if element.Value != nil {
		return value.Equals(*element.Value, value.NewValueInterface(item))
	}
	differs := func(key value.Field) bool {
		stated := manifest.Field(item, key.Name)
		return stated != nil && !value.Equals(key.Value, value.NewValueInterface(stated))
	}
	return element.Key != nil && !slices.ContainsFunc(*element.Key, differs)
}
