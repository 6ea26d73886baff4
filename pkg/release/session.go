package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// target is one release for the length of one call. Its history follows every
// write that is made through it.
type target struct {
	client *Manager
	// clients are those of the release's account.
	clients  *cluster.Clients
	hr       *model.Def
	release  types.NamespacedName
	observer Observer
	logger   log.Logger

	// present holds the values that the pass has read, if it has.
	present map[string]any

	history history
	records map[int]*record
	changed bool
	// unsure is set once a request about a record has failed.
	unsure bool
	// created holds the objects that this call brought into being.
	created sets.Set[types.UID]
	// bound lists the CRDs that this call found or made the release's own.
	bound []string
	// declared holds the kinds that the chart's own CRDs define.
	declared map[schema.GroupVersionKind]cluster.Resource
	// foreseen holds the kinds that a rehearsal pretends the cluster to serve.
	foreseen []schema.GroupVersionKind
}

func (c *Manager) newTarget(hr *model.Def, release types.NamespacedName, observer Observer) *target {
	return &target{
		client: c, clients: c.accounts.For(hr), hr: hr, release: release, observer: observer,
		logger:  log.With(c.options.Logger, "helmrelease", hr.Ref.Key().String(), "release", release.String()),
		records: map[int]*record{}, created: sets.New[types.UID](),
		declared: map[schema.GroupVersionKind]cluster.Resource{},
	}
}

// session is one Helm action. Helm's interfaces take no context, and Helm turns
// errors into text, so the session carries the one and keeps the other.
type session struct {
	*target
	ctx    context.Context
	action Action

	// stamp goes on the revision that the action creates, which is version.
	stamp   stamp
	version int
	// starting runs just before that revision is stored.
	starting func() error

	// final is set for an uninstall that the user asked for, and not for a clean-up.
	final bool

	// alsoUninstall is added to the manifest that Helm reads, and taken off the one that it stores.
	alsoUninstall string

	// bindings holds the CRDs that were bound or found to be shared, by name.
	bindings map[string]*binding
	renewal  *renewal
	// unserved holds the CRDs that were written and not yet waited for.
	unserved []*unstructured.Unstructured
	// othersShip holds the CRDs in other releases' crds/, once they are needed.
	othersShip sets.Set[string]

	// past is what the revisions before the action may have left in the cluster.
	past *past
	// manifest holds the objects of an install or upgrade, once they are accepted.
	// manifestInfos holds the copies of them that Helm was given.
	manifest      []*object
	accepted      bool
	manifestInfos sets.Set[*resource.Info]
	// hooks holds the hooks of the revision that the action makes.
	hooks []*helmrelease.Hook
	// absent holds the objects that were found not to exist.
	absent sets.Set[objectID]
	// inherits is set if one was found to exist that the HelmRelease did not make.
	inherits bool
	// unapproved is set for an install or upgrade that may destroy no data.
	unapproved bool
	// resumed is set if the action repeats one that was cut short by no fault of its own.
	resumed bool
	// hookRunsOn is set if a stop or an outage ended the wait for a hook that is still wanted.
	hookRunsOn bool
	// hasWebhook is set once an admission webhook's configuration has been written.
	hasWebhook bool
	// namespacesInUse holds the namespaces of the manifest's objects.
	namespacesInUse sets.Set[string]
	// kept holds the objects that were spared a deletion, each with the reason.
	kept map[objectID]string
	// unreplaced lists the CRDs in crds/ that could be replaced if they had an owner.
	unreplaced []string
	// unknownFields names the fields that the API server has dropped from a write.
	unknownFields sets.Set[string]
	// notes collects the warnings of a session that has no observer.
	notes []string
	// parsed spares the work of reading a manifest that Helm asks for again.
	parsed map[parsedKey][]*object
	// deleted holds the objects whose deletion a wait has to see through.
	deleted map[objectID]types.UID

	// failure is the first error of a request or a wait, with its type.
	failure error
	// outage is set if that error was no verdict on the chart.
	outage bool
}

func (t *target) newSession(ctx context.Context, action Action) *session {
	return &session{
		target: t, ctx: ctx, action: action, past: &past{},
		parsed: map[parsedKey][]*object{}, deleted: map[objectID]types.UID{}, bindings: map[string]*binding{},
		manifestInfos: sets.New[*resource.Info](), absent: sets.New[objectID](), namespacesInUse: sets.New[string](), kept: map[objectID]string{},
		unknownFields: sets.New[string](),
	}
}

// timeout bounds each wait that the operator adds to those of Helm's action.
func (s *session) timeout() time.Duration {
	if s.action == Rollback {
		return s.hr.Rollback.Timeout
	}
	return s.hr.Timeout
}

// warn tells the user of something that does not stop the action.
func (s *session) warn(reason, format string, args ...any) {
	message := redact.From(s.ctx).Message(fmt.Sprintf(format, args...))
	if s.observer == nil {
		s.notes = append(s.notes, message)
	} else {
		s.observer.Warn(reason, message)
	}
}

// unanswered marks the error of a request to which the API server gave no verdict.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

func isUnanswered(err error) bool {
	_, ok := errors.AsType[unanswered](err)
	return ok
}

// requestError explains the failure of a request, and marks an outage as one.
func requestError(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	explained := fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
	if cluster.IsOutage(err) {
		return unanswered{explained}
	}
	return explained
}

// readError is requestError for a read.
func readError(err error, format string, args ...any) error {
	if cluster.IsReadOutage(err) {
		return unanswered{fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)}
	}
	return requestError(err, format, args...)
}

// note is deferred by the methods that Helm calls. It keeps their error, and
// turns a panic into one: Helm calls them on goroutines that nothing else guards.
func (s *session) note(err *error) {
	if cause := recover(); cause != nil {
		_ = level.Error(s.logger).Log("msg", "panic", "stack", string(debug.Stack()))
		*err = fmt.Errorf("internal error: %v", cause)
	}
	if *err != nil && s.failure == nil {
		s.failure, s.outage = *err, s.isOutage(*err)
	}
}

// isOutage reports whether an error is no verdict on the chart.
func (s *session) isOutage(err error) bool {
	return isUnanswered(err) || errors.Is(err, worker.ErrInterrupted) || s.ctx.Err() != nil
}

// configuration wires Helm to the shared clients and discovery.
func (s *session) configuration() (*action.Configuration, error) {
	capabilities, err := s.capabilities(s.ctx)
	if err != nil {
		return nil, err
	}
	return &action.Configuration{
		RESTClientGetter: restConfigOnly{s.clients.Config},
		Releases:         storage.Init(recordDriver{s}),
		KubeClient:       kubeClient{s},
		Capabilities:     capabilities,
		Log:              func(string, ...any) {},
		HookOutputFunc:   func(_, _, _ string) io.Writer { return io.Discard },
	}, nil
}

func (t *target) capabilities(ctx context.Context) (*chartutil.Capabilities, error) {
	apis, err := t.clients.Discovery.APIs(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	names := slices.Clip(apis.Names)
	for _, kind := range t.foreseen {
		names = append(names, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	return &chartutil.Capabilities{
		APIVersions: names,
		KubeVersion: chartutil.KubeVersion{Version: apis.Version.GitVersion, Major: apis.Version.Major, Minor: apis.Version.Minor},
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}, nil
}

// restConfigOnly serves `lookup` and rollback's recreate. Helm wants the rest
// only to discover capabilities and to install CRDs, and is asked for neither.
type restConfigOnly struct{ config *rest.Config }

var errNoDiscovery = errors.New("discovery is shared, and not offered to Helm")

func (g restConfigOnly) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.config), nil }

func (restConfigOnly) ToRESTMapper() (meta.RESTMapper, error) { return nil, errNoDiscovery }

func (restConfigOnly) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return nil, errNoDiscovery
}

// perform runs a Helm action and reports it to the observer.
func (s *session) perform(act func(*action.Configuration) error) error {
	defer s.end()
	started := time.Now()
	config, err := s.configuration()
	s.resumed = s.resumes()
	if err == nil && s.resumed {
		err = s.awaitInterruptedHooks()
	}
	if err == nil {
		err = act(config)
	}
	s.reportKept()
	s.reportUnknownFields()
	s.observer.Finished(s.action, time.Since(started), err)
	return err
}
