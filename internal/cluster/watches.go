package cluster

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Resources that are watched by metadata alone.
var (
	Secrets     = corev1.SchemeGroupVersion.WithResource("secrets")
	ConfigMaps  = corev1.SchemeGroupVersion.WithResource("configmaps")
	Namespaces  = corev1.SchemeGroupVersion.WithResource("namespaces")
	CRDs        = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
)

// Metadata is an object without its body.
type Metadata = metav1.PartialObjectMetadata

// WatchScope says which objects the operator watches.
type WatchScope struct {
	// Namespace limits Secrets and ConfigMaps, and is what Covers goes by; "" means all.
	Namespace      string
	LeaseNamespace string
	LeaseSelector  string
	// Never is set if the watches will not be started, so that they cover nothing.
	Never bool
}

// Required is a Watch of any type, without which the operator cannot work.
type Required interface {
	OnRestore(fn func())
	start(context.Context) (synced <-chan struct{}, err error)
	isInterrupted() bool
}

// Watches are the operator's copies of the objects that it reads all the time.
type Watches struct {
	Leases     *Watch[*coordinationv1.Lease]
	Secrets    *Watch[*Metadata]
	ConfigMaps *Watch[*Metadata]
	// CRDs stays empty if the operator may not watch them.
	CRDs *Watch[*Metadata]

	namespace string
	never     bool
	required  []Required
	streams   *Clients
	apis      []*Watch[*Metadata]
}

// NewWatches prepares the watches. Add indexes and handlers, then Start them.
func NewWatches(c *Clients, scope WatchScope) (*Watches, error) {
	// A timeout would end every watch.
	streams, err := c.WithoutTimeout()
	if err != nil {
		return nil, err
	}
	metadataOf := func(resource schema.GroupVersionResource, namespace string) *Watch[*Metadata] {
		return NewWatch(resource.Resource, &Metadata{}, streams.Metadata.Resource(resource).Namespace(namespace), "", Trim)
	}
	w := &Watches{
		namespace: scope.Namespace, never: scope.Never, streams: streams,
		Leases: NewWatch("leases in namespace "+scope.LeaseNamespace, &coordinationv1.Lease{},
			streams.Core.CoordinationV1().Leases(scope.LeaseNamespace), scope.LeaseSelector, shareLeaseMetadata),
		Secrets:    metadataOf(Secrets, scope.Namespace),
		ConfigMaps: metadataOf(ConfigMaps, scope.Namespace),
		CRDs:       metadataOf(CRDs, ""),
	}
	w.required = []Required{w.Leases, w.Secrets, w.ConfigMaps}
	w.apis = []*Watch[*Metadata]{w.CRDs, metadataOf(apiServices, "")}
	for _, api := range w.apis {
		api.OnChange(func(_, _ *Metadata) { c.Discovery.Invalidate() })
	}
	return w, nil
}

// Namespace is the one that the watches are limited to; "" means all.
func (w *Watches) Namespace() string { return w.namespace }

// Clients returns the clients with which to make further watches.
func (w *Watches) Clients() *Clients { return w.streams }

// Require adds the watch on an API's HelmReleases. It is started first, so that an
// operator without any rights is told of that one. Call it before OnRestore and Start.
func (w *Watches) Require(watch Required) { w.required = slices.Insert(w.required, 0, watch) }

// OnRestore calls fn when one of the watches finds that the cluster has gone back to
// an earlier state. One restore may be found by each of them.
func (w *Watches) OnRestore(fn func()) {
	for _, watch := range w.required {
		watch.OnRestore(fn)
	}
}

// AwaitCurrent waits while one of the watches has yet to list again after an interruption.
// They come back one by one, and after a restore of etcd a mix of old and new copies
// would describe a cluster that never existed.
func (w *Watches) AwaitCurrent(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		return w.AreCurrent(), nil
	})
}

// AreCurrent reports whether AwaitCurrent would return at once.
func (w *Watches) AreCurrent() bool { return !slices.ContainsFunc(w.required, Required.isInterrupted) }

// Covers reports whether the watches see the namespace's objects. With "" it reports
// whether they see those of all namespaces.
func (w *Watches) Covers(namespace string) bool {
	return !w.never && (w.namespace == "" || w.namespace == namespace)
}

// Start returns once every watch has its first listing and has told its
// handlers. The watches run until ctx ends.
func (w *Watches) Start(ctx context.Context) error {
	var pending []<-chan struct{}
	for _, required := range w.required {
		synced, err := required.start(ctx)
		if err != nil {
			return err
		}
		pending = append(pending, synced)
	}
	for _, api := range w.apis {
		// An operator confined to one namespace may not watch these. Its
		// discovery then ages out instead.
		synced, err := api.start(ctx)
		if err == nil {
			pending = append(pending, synced)
		} else if !apierrors.IsForbidden(err) {
			return err
		}
	}
	for _, synced := range pending {
		select {
		case <-synced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
