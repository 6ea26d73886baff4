package release

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// This file keeps the names that the package has been released with. They take Flux v1's
// HelmRelease, so this is the one file of the package that knows an API.

type (
	// Action is something that is done to a release.
	Action = model.Action
	// Result is how something turned out.
	Result = model.Result
	// State is where a release stands against what is desired.
	State = model.ReleaseState
	// Drift is how the live objects differ from the deployed manifest.
	Drift = model.Drift
	// Chart is a complete chart.
	Chart = render.Chart
	// Entry is one revision in a release's log.
	Entry = storage.Entry
)

// The actions.
const (
	Install   = model.Install
	Upgrade   = model.Upgrade
	Rollback  = model.Rollback
	Uninstall = model.Uninstall
	Test      = model.Test
)

// The results.
const (
	NotRun = model.NotRun
	Passed = model.Passed
	Failed = model.Failed
)

// ValidName reports whether Helm accepts a release name.
func ValidName(name string) bool { return storage.ValidName(name) }

// OfRecord returns the release of which a Secret is a record, if it is one.
func OfRecord(secret metav1.Object) (types.NamespacedName, bool) { return storage.OfRecord(secret) }

// Log lists a release's revisions, oldest first.
func Log(ctx context.Context, clients *cluster.Clients, release types.NamespacedName) ([]Entry, error) {
	return storage.Log(ctx, clients, release)
}

// Desired is a Request for a HelmRelease of Flux v1.
type Desired struct {
	// HelmRelease names the release, owns it, and says how to act on it. Its
	// chart source and values are not read.
	HelmRelease *v1.HelmRelease
	Chart       Chart
	Values      map[string]any
	// Salt is known only to those who can read the secret ones among the values.
	Salt string
	// Gate, if set, is asked before each install or upgrade. An error holds it.
	Gate func(context.Context, Change) error
}

func (d Desired) request() Request {
	request := Request{Def: fluxv1.DefOf(d.HelmRelease), Chart: d.Chart, Values: d.Values, Salt: d.Salt}
	if d.Gate != nil {
		request.Gate = func(ctx context.Context, change Change) (model.GateVerdict, error) {
			return model.GateVerdict{}, d.Gate(ctx, change)
		}
	}
	return request
}

// Digest is Request.Digest.
func (d Desired) Digest() (string, error) { return d.request().Digest() }

// Client is a Manager for the HelmReleases of Flux v1. Each of its methods is the
// Manager's of the same name.
type Client struct{ manager *Manager }

// NewClient returns a Client. The watches must not have started yet.
func NewClient(accounts *cluster.Accounts, watches *cluster.Watches, options Options) *Client {
	return &Client{NewManager(accounts, watches, options)}
}

func idOfRelease(release types.NamespacedName) model.ReleaseID {
	return model.ReleaseID{Namespace: release.Namespace, Name: release.Name}
}

func refOf(helmRelease types.NamespacedName) model.Ref {
	return model.Ref{API: model.FluxV1, Namespace: helmRelease.Namespace, Name: helmRelease.Name}
}

// Sync acts until the release is as desired or has to wait.
func (c *Client) Sync(ctx context.Context, desired Desired, observer Observer) (State, error) {
	state, _, err := c.manager.Sync(ctx, desired.request(), observer)
	return state, err
}

// Check is Manager.CheckMove.
func (c *Client) Check(ctx context.Context, desired Desired) error {
	_, err := c.manager.CheckMove(ctx, desired.request())
	return err
}

// Plan works out what Sync would do, if no gate held it.
func (c *Client) Plan(ctx context.Context, desired Desired) (*Plan, error) {
	return c.manager.Plan(ctx, desired.request())
}

// UpToDate reports whether Sync would find nothing to do.
func (c *Client) UpToDate(ctx context.Context, desired Desired) (bool, error) {
	return c.manager.UpToDate(ctx, desired.request())
}

// Remove uninstalls a release if it belongs to hr.
func (c *Client) Remove(ctx context.Context, hr *v1.HelmRelease, release types.NamespacedName, observer Observer) (Removal, error) {
	return c.manager.Remove(ctx, fluxv1.DefOf(hr), idOfRelease(release), observer)
}

// Deployed reads the release that a HelmRelease has deployed, or returns nil.
func (c *Client) Deployed(ctx context.Context, hr *v1.HelmRelease) (*Deployed, error) {
	return c.manager.Deployed(ctx, fluxv1.DefOf(hr))
}

// CheckDrift looks for drift, and repairs it if the spec says so.
func (c *Client) CheckDrift(ctx context.Context, hr *v1.HelmRelease, release types.NamespacedName, onChange func()) (Drift, error) {
	return c.manager.CheckDrift(ctx, fluxv1.DefOf(hr), idOfRelease(release), onChange)
}

// IgnoreDrift stops watching the objects of a HelmRelease.
func (c *Client) IgnoreDrift(helmRelease types.NamespacedName) {
	c.manager.IgnoreDrift(refOf(helmRelease))
}

// OwnedBy reports, without a request, whether Helm's record names the HelmRelease.
func (c *Client) OwnedBy(release, helmRelease types.NamespacedName) bool {
	return c.manager.OwnedBy(idOfRelease(release), refOf(helmRelease))
}

// OwnerOf returns, on behalf of hr, the HelmRelease that a release belongs to.
func (c *Client) OwnerOf(ctx context.Context, hr *v1.HelmRelease, release types.NamespacedName) (Owner, error) {
	return c.manager.OwnerOf(ctx, fluxv1.DefOf(hr), idOfRelease(release))
}

// Forget drops what is remembered of a release that is no longer managed.
func (c *Client) Forget(release types.NamespacedName) { c.manager.Forget(idOfRelease(release)) }

// Distrust has the next call read a release's records from the API server.
func (c *Client) Distrust(release types.NamespacedName) { c.manager.Distrust(idOfRelease(release)) }

// Close ends the watches on live objects.
func (c *Client) Close() { c.manager.Close() }
