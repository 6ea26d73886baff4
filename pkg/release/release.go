// Package release brings a Helm release to a desired state. It observes Helm's
// records, picks the next step from them alone, and takes it. All use of Helm's
// action, storage and kube packages is here.
package release

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/go-kit/log"
	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
	"github.com/helmoperator/helm-operator/internal/model"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// Chart is a complete chart.
type Chart interface {
	// Digest changes whenever a file of the chart or of a subchart does.
	Digest() string
	// Load returns a copy that the caller may change.
	Load() (*chart.Chart, error)
}

// Request is the release that should exist.
type Request struct {
	// Def names the release, owns it, and says how to act on it.
	Def    *model.Def
	Chart  Chart
	Values map[string]any
	// Salt is known only to those who can read the secret ones among the values.
	Salt string
	// Gate, if set, is asked before each install or upgrade.
	Gate func(context.Context, Change) (model.GateVerdict, error)
}

// Digest covers everything that decides what the release renders. It is a
// stored format: computing it differently would upgrade every release.
func (d Request) Digest() (string, error) {
	spec := d.Def
	encoded, err := json.Marshal(struct {
		Chart         string               `json:"chart"`
		Values        map[string]any       `json:"values,omitempty"`
		PostRenderers []model.PostRenderer `json:"postRenderers,omitempty"`
		ReuseValues   bool                 `json:"reuseValues,omitempty"`
		SkipCRDs      bool                 `json:"skipCRDs,omitempty"`
		ReplaceCRDs   bool                 `json:"replaceCRDs,omitempty"`
	}{d.Chart.Digest(), d.Values, spec.PostRenderers, spec.ReuseValues, spec.CRDs == model.CRDsSkip, spec.CRDs == model.CRDsCreateReplace})
	if err != nil {
		return "", fmt.Errorf("the values cannot be stored as JSON: %w", err)
	}
	return shortHash(encoded), nil
}

// shortHash is 160 bits of SHA-256, which fit a label.
func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:20])
}

// Observer hears of the actions that are taken.
type Observer interface {
	// Starting runs just before an action first changes the release, so not for
	// a chart that does not render. An error stops the action.
	Starting(ctx context.Context, action Action, before State) error
	// Finished runs after every action.
	Finished(action Action, took time.Duration, err error)
	// Warn tells of something that does not stop the action.
	Warn(reason, message string)
}

// WaitObserver is an Observer that also hears what a long wait is for.
type WaitObserver interface {
	Observer
	// Waiting is given words that complete "waiting for".
	Waiting(ctx context.Context, what string)
}

// ActionError is the failure of an action that left no record of it.
type ActionError struct {
	Action Action
	Err    error
}

func (e *ActionError) Error() string { return fmt.Sprintf("%s failed: %v", e.Action, e.Err) }

// Unwrap returns the cause.
func (e *ActionError) Unwrap() error { return e.Err }

// Unanswered reports whether the API server gave no verdict on the action.
func (e *ActionError) Unanswered() bool { return isUnanswered(e.Err) }

// Options configure a Manager.
type Options struct {
	Logger   log.Logger
	Bindings *bindings.Table
	// RetryBackoff is the pause before the first retry of a failed action.
	RetryBackoff time.Duration
	// LogDiffs logs what each upgrade changes in the manifest.
	LogDiffs bool
	// OwnNamespaceOnly keeps one namespace's objects from holding up another's releases.
	OwnNamespaceOnly bool
	// ProtectData makes a change that would destroy data wait for approval, and
	// has a deletion or a rollback leave that data in place.
	ProtectData bool
	// Fetch reads a URL that a chart's values.schema.json refers to.
	Fetch func(ctx context.Context, url string) ([]byte, error)
}

// Manager acts on releases. Calls for one release must not overlap.
type Manager struct {
	// clients are the operator's. They read only metadata, to learn who has what.
	clients  *cluster.Clients
	accounts *cluster.Accounts
	watches  *cluster.Watches
	options  Options
	objects  *objectcache.Set

	mu     sync.Mutex
	memory map[types.NamespacedName]memory
	// followed holds, by HelmRelease, the objects that are watched for drift.
	followed map[types.NamespacedName]*followed
}

// memory is what a process knows of a release beyond Helm's records. Losing it
// costs a request or an early retry, and nothing else.
type memory struct {
	// expected is the fingerprint of the records as last written or read.
	expected string
	// removed is the first revision that was uninstalled after it failed.
	removed *revision
	prune   pruneRetry
	// approval is the last change that was found to need one.
	approval approvalNeed
}

// NewManager returns a Manager. The watches must not have started yet.
func NewManager(accounts *cluster.Accounts, watches *cluster.Watches, options Options) *Manager {
	indexRecords(watches)
	return &Manager{
		clients: accounts.Operator, accounts: accounts, watches: watches, options: options,
		objects: &objectcache.Set{Selector: managedByHelm}, memory: map[types.NamespacedName]memory{}, followed: map[types.NamespacedName]*followed{},
	}
}

func (c *Manager) memoryOf(release types.NamespacedName) memory {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.memory[release]
}

func (c *Manager) memorise(release types.NamespacedName, change func(*memory)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.memory[release]
	change(&known)
	c.memory[release] = known
}

// Forget drops what is remembered of a release that is no longer managed.
func (c *Manager) Forget(release model.ReleaseID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.memory, release.Key())
}

// Close ends the watches on live objects.
func (c *Manager) Close() { c.objects.Close() }

// Distrust has the next call read a release's records from the API server.
func (c *Manager) Distrust(release model.ReleaseID) { c.expect(release.Key(), unsure) }
