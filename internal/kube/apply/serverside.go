package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// helmManagers are the field managers that write what a release's manifest says: this
// operator, Flux v1, which had the same name, and the Helm CLI.
var helmManagers = sets.New(cluster.FieldManager, "helm")

// oldestResourceVersion is one that no object of a release has. An apply that states it
// conflicts if the object exists, and creates the object if it does not.
const oldestResourceVersion = "1"

func (c *Client) createServerSide(ctx context.Context, o *manifest.Object) (created *unstructured.Unstructured, err error) {
	configuration := applyConfiguration(o)
	configuration.SetResourceVersion(oldestResourceVersion)
	// A create also conflicts when it races another for a ResourceQuota.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		created, err = c.applyServerSide(ctx, configuration)
		if !apierrors.IsConflict(err) {
			return err
		}
		if live, _ := c.Get(ctx, o); live != nil {
			return apierrors.NewAlreadyExists(o.Resource.Resource.GroupResource(), o.GetName())
		}
		return err
	})
	return created, cluster.RequestError(err, "creating %s", o.ID())
}

// updateServerSide applies with force, so that a field which the chart sets is set whoever
// changed it last. Client-side apply does the same.
func (c *Client) updateServerSide(ctx context.Context, change Change) (*unstructured.Unstructured, error) {
	o := change.Wanted
	inherited, err := c.inheritFields(ctx, change)
	if err != nil {
		return nil, cluster.RequestError(err, "moving %s to server-side apply", o.ID())
	}
	configuration := applyConfiguration(change.wantedWithBlanksFilled())
	configuration.SetUID(change.Live.GetUID())
	applied, err := c.applyServerSide(ctx, configuration)
	if err != nil {
		return nil, cluster.RequestError(err, "updating %s", o.ID())
	}
	if inherited && c.dryRun != nil {
		// The fields have not really changed hands, so that dry run has removed none of
		// them. A three-way patch shows what will go.
		return c.updateClientSide(ctx, change)
	}
	return applied, nil
}

func (c *Client) applyServerSide(ctx context.Context, configuration *manifest.Object) (*unstructured.Unstructured, error) {
	return c.API(configuration).Patch(c.noteUnknownFields(ctx, configuration), configuration.GetName(), types.ApplyPatchType,
		manifest.EncodeJSON(configuration.Object), metav1.PatchOptions{FieldManager: c.options.FieldManager, Force: new(true), DryRun: c.dryRun})
}

// applyConfiguration returns a copy of an object in the form that is sent. A Secret's
// stringData goes as data: only then does the manager own the keys, and can drop them later.
func applyConfiguration(o *manifest.Object) *manifest.Object {
	configuration := o.Copy()
	manifest.FoldStringData(configuration.Unstructured)
	// A chart may hold an object that was exported from a cluster.
	configuration.SetResourceVersion("")
	configuration.SetUID("")
	configuration.SetManagedFields(nil)
	return configuration
}

// inheritFields gives the Client's manager the fields that earlier revisions wrote by other
// means. An apply removes only what its own manager has, so without this step a field that
// the chart drops would stay. It goes by the live object and not by Helm's record, because
// a failed attempt may have moved only some objects. It reports whether there was any to move.
func (c *Client) inheritFields(ctx context.Context, change Change) (inherited bool, err error) {
	live := change.Live
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		patch, err := inheritancePatch(live, c.options.FieldManager, droppedStringData(change.Earlier, change.Wanted))
		inherited = !patch.IsEmpty()
		if err != nil || !inherited || c.dryRun != nil {
			return err
		}
		_, err = c.Patch(ctx, change.Wanted, patch)
		if apierrors.IsConflict(err) {
			live = c.reread(ctx, change.Wanted, live)
		}
		return err
	})
	return inherited, err
}

// inheritancePatch returns the patch that merges the entries of helmManagers in an object's
// managedFields into one entry of manager's, and that removes the given keys of a Secret.
// It is empty if there is nothing to do.
func inheritancePatch(live *unstructured.Unstructured, manager string, droppedKeys []string) (Patch, error) {
	entries := live.GetManagedFields()
	for i, entry := range entries {
		// csaupgrade merges only the entries of updates, and another manager may have applied too.
		if entry.Manager != manager && helmManagers.Has(entry.Manager) && entry.Subresource == "" {
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
		}
	}
	merged := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: slices.Clone(entries)}}
	if err := csaupgrade.UpgradeManagedFields(merged, helmManagers, manager); err != nil {
		return Patch{}, err
	}
	removed := map[string]any{}
	for _, key := range droppedKeys {
		if manifest.Field(live.Object, "data", key) != nil {
			removed[key] = nil
		}
	}
	if len(removed) == 0 && (len(entries) == 0 || equality.Semantic.DeepEqual(entries, merged.ManagedFields)) {
		return Patch{}, nil
	}
	// The resourceVersion keeps the patch from overwriting what another manager has just written.
	content := map[string]any{"metadata": map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": merged.ManagedFields}}
	if len(removed) > 0 {
		content["data"] = removed
	}
	return patchFor(live.GetUID(), types.MergePatchType, manifest.EncodeJSON(content))
}
