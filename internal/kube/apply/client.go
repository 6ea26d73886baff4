package apply

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Client writes objects in one way, with the rights of one account. It is for one goroutine.
type Client struct {
	dynamic dynamic.Interface
	options model.Apply
	// method stands in for that of the options. The Clients that are made from this one share it.
	method *model.ApplyMethod
	dryRun []string
	// unknownFields names the fields that the API server has dropped from a write.
	unknownFields sets.Set[string]
}

// NewClient returns a Client that writes as the options say.
func NewClient(client dynamic.Interface, options model.Apply) *Client {
	return &Client{dynamic: client, options: options, method: &options.Method, unknownFields: sets.New[string]()}
}

// DryRun returns a Client whose writes the API server judges, and does not store.
func (c *Client) DryRun() *Client {
	dry := *c
	dry.dryRun = []string{metav1.DryRunAll}
	return &dry
}

// Unforced returns a Client that never replaces an object in place of patching it.
func (c *Client) Unforced() *Client {
	unforced := *c
	unforced.options.Force = false
	return &unforced
}

// Method is how the Client writes. It takes model.ApplyAsBefore for client-side apply.
func (c *Client) Method() model.ApplyMethod { return *c.method }

// SetMethod changes how this Client writes, and those that were made from it.
func (c *Client) SetMethod(method model.ApplyMethod) { *c.method = method }

// IsServerSide reports whether the Client uses server-side apply.
func (c *Client) IsServerSide() bool { return *c.method == model.ServerSideApply }

// UpdateManager is the field manager of all writes but a server-side apply. Empty means the program's.
func (c *Client) UpdateManager() string { return c.options.UpdateManager }

// UnknownFields lists the fields that the API server did not know, and so dropped.
func (c *Client) UnknownFields() []string { return sets.List(c.unknownFields) }

// API returns the client of an object's resource and namespace.
func (c *Client) API(o *manifest.Object) dynamic.ResourceInterface {
	return c.dynamic.Resource(o.Resource.Resource).Namespace(o.GetNamespace())
}

// noteUnknownFields returns the context for a write of an object.
func (c *Client) noteUnknownFields(ctx context.Context, o *manifest.Object) context.Context {
	return cluster.OnUnknownField(ctx, func(path string) { c.unknownFields.Insert(fmt.Sprintf("%s: %s", o.ID(), path)) })
}

// Get returns an object as the cluster has it, or nil if it definitely has none.
func (c *Client) Get(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	live, err := c.API(o).Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, cluster.ReadError(err, "reading %s", o.ID())
}

// Create makes an object and returns the server's form of it. If the name is taken, the
// error is AlreadyExists under either apply method.
func (c *Client) Create(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	// Server-side apply cannot generate a name.
	if c.IsServerSide() && o.GetName() != "" {
		return c.createServerSide(ctx, o)
	}
	return c.Post(ctx, o)
}

// Post is Create by a plain POST, whatever the apply method.
func (c *Client) Post(ctx context.Context, o *manifest.Object) (created *unstructured.Unstructured, err error) {
	if o.GetResourceVersion() != "" {
		// A chart may hold an object that was exported from a cluster.
		o = o.Copy()
		o.SetResourceVersion("")
	}
	// A create conflicts when it races another for a ResourceQuota.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		created, err = c.API(o).Create(c.noteUnknownFields(ctx, o), o.Unstructured, metav1.CreateOptions{FieldManager: c.options.UpdateManager, DryRun: c.dryRun})
		return err
	})
	return created, cluster.RequestError(err, "creating %s", o.ID())
}

// Change takes a live object to a wanted form.
type Change struct {
	Wanted *manifest.Object
	Live   *unstructured.Unstructured
	// Earlier holds the forms that the release gave the object before, newest first. A
	// field that one of them has and Wanted lacks is removed.
	Earlier []*manifest.Object
}

// Update makes a change, and returns the server's form of the object.
//
// Even with Force, two cases are patched. A replacement drops the fields that the cluster
// filled in, and on a claim or a volume those bind the two together. And where such a field
// is immutable, as a Job's selector is, the API server refuses every replacement.
func (c *Client) Update(ctx context.Context, change Change) (*unstructured.Unstructured, error) {
	o := change.Wanted
	if c.IsServerSide() {
		return c.updateServerSide(ctx, change)
	}
	if c.options.Force && !o.Is(manifest.Claim) && !o.Is(manifest.Volume) {
		replaced, err := c.Replace(ctx, o, change.Live)
		if !apierrors.IsInvalid(err) {
			return replaced, err
		}
	}
	return c.updateClientSide(ctx, change)
}

func (c *Client) updateClientSide(ctx context.Context, change Change) (*unstructured.Unstructured, error) {
	patch, err := change.Patch()
	if err != nil || patch.IsEmpty() {
		return change.Live, err
	}
	patched, err := c.Patch(ctx, change.Wanted, patch)
	return patched, cluster.RequestError(err, "updating %s", change.Wanted.ID())
}

// Patch sends a patch. The error is the API server's own, for the caller to explain.
func (c *Client) Patch(ctx context.Context, o *manifest.Object, patch Patch) (*unstructured.Unstructured, error) {
	return c.API(o).Patch(c.noteUnknownFields(ctx, o), o.GetName(), patch.Type, patch.Data, metav1.PatchOptions{FieldManager: c.options.UpdateManager, DryRun: c.dryRun})
}

// Replace puts an object in the place of the live one.
func (c *Client) Replace(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (replaced *unstructured.Unstructured, err error) {
	replacement := o.DeepCopy()
	replacement.SetUID(live.GetUID())
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		replacement.SetResourceVersion(live.GetResourceVersion())
		replaced, err = c.API(o).Update(c.noteUnknownFields(ctx, o), replacement, metav1.UpdateOptions{FieldManager: c.options.UpdateManager, DryRun: c.dryRun})
		if apierrors.IsConflict(err) {
			live = c.reread(ctx, o, live)
		}
		return err
	})
	return replaced, cluster.RequestError(err, "replacing %s", o.ID())
}

// reread follows a conflict, which mostly means that a controller has written the object's
// status. It returns the newer form only if that still names the same owner. Otherwise it
// returns the older, so that a retry conflicts again.
func (c *Client) reread(ctx context.Context, o *manifest.Object, older *unstructured.Unstructured) *unstructured.Unstructured {
	newer, _ := c.Get(ctx, o) // The conflict is the error to report.
	if newer == nil || newer.GetUID() != older.GetUID() || manifest.OwnerOf(newer) != manifest.OwnerOf(older) {
		return older
	}
	return newer
}

// Delete deletes the object with that UID. deleted is false if it was gone already. An empty
// propagation means background.
func (c *Client) Delete(ctx context.Context, o *manifest.Object, uid types.UID, propagation metav1.DeletionPropagation) (deleted bool, err error) {
	options := metav1.NewPreconditionDeleteOptions(string(uid))
	options.PropagationPolicy, options.DryRun = new(cmp.Or(propagation, metav1.DeletePropagationBackground)), c.dryRun
	err = c.API(o).Delete(ctx, o.GetName(), *options)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return false, nil
	}
	return err == nil, cluster.RequestError(err, "deleting %s", o.ID())
}
