package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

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
	if c.dryRun != nil && apierrors.IsAlreadyExists(err) {
		// The API server has not looked at the object. It validates a POST before it checks the name.
		return c.Post(ctx, o)
	}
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
	wanted := o
	if len(change.Earlier) > 0 {
		// Without an earlier form, what an older chart has set could not be told from what a controller has added.
		wanted = change.wantedWithBlanksFilled(serverSideBlanks)
	}
	configuration := applyConfiguration(wanted)
	if !inherited && change.isAppliedAlready(configuration, c.options.FieldManager) {
		return change.Live, nil
	}
	configuration.SetUID(change.Live.GetUID())
	applied, err := c.applyServerSide(ctx, configuration)
	if err != nil {
		return nil, cluster.RequestError(err, "updating %s", o.ID())
	}
	hadNoManagers := len(change.Live.GetManagedFields()) == 0 && len(applied.GetManagedFields()) > 0
	switch {
	case c.dryRun != nil && (inherited || hadNoManagers):
		// The fields have not really changed hands, so that dry run has removed none of
		// them. A three-way patch shows what will go.
		return c.updateClientSide(ctx, change)
	case hadNoManagers:
		// That apply has put the older fields under beforeFirstApply, from where they can be inherited.
		change.Live = applied
		return c.updateServerSide(ctx, change)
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
	// A malformed Secret is sent as it is, for the API server to refuse. Folding would blank a value that is no string.
	if holdsOnlyText(configuration.Object["stringData"]) && holdsOnlyText(configuration.Object["data"]) {
		manifest.FoldStringData(configuration.Unstructured)
	}
	// A chart may hold an object that was exported from a cluster.
	configuration.SetResourceVersion("")
	configuration.SetUID("")
	configuration.SetManagedFields(nil)
	return configuration
}

// holdsOnlyText reports whether a field is absent, or a map of strings and nulls.
func holdsOnlyText(field any) bool {
	entries, isMap := field.(map[string]any)
	for _, value := range entries {
		if _, isText := value.(string); !isText && value != nil {
			return false
		}
	}
	return isMap || field == nil
}
