package release

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// This file keeps the names that the package has been released with. They take Flux v1's
// HelmRelease, so this is the one file of the package that knows an API. The types are declared
// here, and are no aliases, so that other programs can read their documentation and name them.

// Action is something that is done to a release.
type Action string

// The actions.
const (
	Install   = Action(model.Install)
	Upgrade   = Action(model.Upgrade)
	Rollback  = Action(model.Rollback)
	Uninstall = Action(model.Uninstall)
	Test      = Action(model.Test)
)

// Result is how something turned out.
type Result int

// The results.
const (
	NotRun = Result(model.NotRun)
	Passed = Result(model.Passed)
	Failed = Result(model.Failed)
)

// State is where a release stands against what is desired. Its fields are those of model.ReleaseState.
type State struct {
	Revision                int
	Status                  string
	Owned                   bool
	Deploy, Tests, Rollback Result
	Cause, RollbackCause    string
	Conflict                bool
	Rollbacks               int
	UpToDate                bool
	Why                     string
	RetryAt, PruneAt        time.Time
	Bound                   []string
}

func stateOf(s model.ReleaseState) State {
	return State{
		Revision: s.Revision, Status: s.Status, Owned: s.Owned, Deploy: Result(s.Deploy), Tests: Result(s.Tests), Rollback: Result(s.Rollback),
		Cause: s.Cause, RollbackCause: s.RollbackCause, Conflict: s.Conflict, Rollbacks: s.Rollbacks,
		UpToDate: s.UpToDate, Why: s.Why, RetryAt: s.RetryAt, PruneAt: s.PruneAt, Bound: s.Bound,
	}
}

// Drift is how the live objects differ from the deployed manifest.
type Drift model.Drift

// Chart is a complete chart.
type Chart render.Chart

// Owner is the HelmRelease that a release belongs to. The zero value is nobody.
type Owner storage.Owner

// Is reports whether the owner is that HelmRelease.
func (o Owner) Is(helmRelease types.NamespacedName) bool {
	return storage.Owner(o).IsRef(refOf(helmRelease))
}

// Key names the HelmRelease, unless the name was too long to be stored whole.
func (o Owner) Key() (types.NamespacedName, bool) {
	ref, whole := storage.Owner(o).Ref()
	return ref.Key(), whole
}

// ConflictError says that an object which the chart renders is someone else's.
type ConflictError objects.ConflictError

func (e *ConflictError) Error() string { return (*objects.ConflictError)(e).Error() }

// As lets errors.As find a *ConflictError among the causes.
func (e *ActionError) As(target any) bool {
	wanted, wantsConflict := target.(**ConflictError)
	conflict, found := errors.AsType[*objects.ConflictError](e.Err)
	if wantsConflict && found {
		*wanted = (*ConflictError)(conflict)
	}
	return wantsConflict && found
}

// Observer is an ActionObserver that does not hear of waits.
type Observer interface {
	Starting(ctx context.Context, action Action, before State) error
	Finished(action Action, took time.Duration, err error)
	Warn(reason, message string)
}

// WaitObserver is an Observer that also hears what a long wait is for.
type WaitObserver interface {
	Observer
	Waiting(ctx context.Context, what string)
}

// releasedObserver makes an ActionObserver of an Observer.
type releasedObserver struct{ Observer }

func (o releasedObserver) Starting(ctx context.Context, action model.Action, before model.ReleaseState) error {
	return o.Observer.Starting(ctx, Action(action), stateOf(before))
}

func (o releasedObserver) Waiting(ctx context.Context, what string) {
	if waits, ok := o.Observer.(WaitObserver); ok {
		waits.Waiting(ctx, what)
	}
}

func (o releasedObserver) Finished(action model.Action, took time.Duration, err error) {
	o.Observer.Finished(Action(action), took, err)
}

// Entry is one revision in a release's log.
type Entry struct {
	Revision int       `json:"revision"`
	Status   string    `json:"status"`
	Written  time.Time `json:"written"`
	Action   Action    `json:"action,omitempty"`
	Cause    string    `json:"cause,omitempty"`
}

// ValidName reports whether Helm accepts a release name.
func ValidName(name string) bool { return storage.ValidName(name) }

// OfRecord returns the release of which a Secret is a record, if it is one.
func OfRecord(secret metav1.Object) (types.NamespacedName, bool) { return storage.OfRecord(secret) }

// Log lists a release's revisions, oldest first.
func Log(ctx context.Context, clients *cluster.Clients, release types.NamespacedName) (entries []Entry, err error) {
	stored, err := storage.Log(ctx, clients, release)
	for _, each := range stored {
		entries = append(entries, Entry{each.Revision, each.Status, each.Written, Action(each.Action), each.Cause})
	}
	return entries, err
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
	state, _, err := c.manager.Sync(ctx, desired.request(), releasedObserver{observer})
	return stateOf(state), err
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
	return c.manager.Remove(ctx, fluxv1.DefOf(hr), idOfRelease(release), releasedObserver{observer})
}

// Deployed reads the release that a HelmRelease has deployed, or returns nil.
func (c *Client) Deployed(ctx context.Context, hr *v1.HelmRelease) (*Deployed, error) {
	return c.manager.Deployed(ctx, fluxv1.DefOf(hr))
}

// CheckDrift looks for drift, and repairs it if the spec says so.
func (c *Client) CheckDrift(ctx context.Context, hr *v1.HelmRelease, release types.NamespacedName, onChange func()) (Drift, error) {
	found, err := c.manager.CheckDrift(ctx, fluxv1.DefOf(hr), idOfRelease(release), onChange)
	return Drift(found), err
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
	owner, err := c.manager.OwnerOf(ctx, fluxv1.DefOf(hr), idOfRelease(release))
	return Owner(owner), err
}

// Forget drops what is remembered of a release that is no longer managed.
func (c *Client) Forget(release types.NamespacedName) { c.manager.Forget(idOfRelease(release)) }

// Distrust has the next call read a release's records from the API server.
func (c *Client) Distrust(release types.NamespacedName) { c.manager.Distrust(idOfRelease(release)) }

// Close ends the watches on live objects.
func (c *Client) Close() { c.manager.Close() }
