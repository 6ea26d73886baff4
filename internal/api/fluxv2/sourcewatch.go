package fluxv2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/memo"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

var sourceGroup = schema.GroupVersion{Group: "source.toolkit.fluxcd.io", Version: "v1"}

var sourceResources = map[string]schema.GroupVersionResource{
	kindHelmChart:        sourceGroup.WithResource("helmcharts"),
	kindOCIRepository:    sourceGroup.WithResource("ocirepositories"),
	kindExternalArtifact: sourceGroup.WithResource("externalartifacts"),
	kindGitRepository:    sourceGroup.WithResource("gitrepositories"),
	kindHelmRepository:   sourceGroup.WithResource("helmrepositories"),
}

const (
	// refusalMemory is how long the operator goes by a refusal to let it list a kind.
	refusalMemory = time.Minute
	// watchPatience bounds the wait for a watch to have its first listing, or to show a write.
	watchPatience = 10 * time.Second
	// buildPatience is how long source-controller has for a HelmChart's new spec, before the
	// status says that the source is not ready.
	buildPatience = 2 * time.Second
)

var errNotServed = errors.New("the cluster does not serve that kind at " + sourceGroup.String() + ": install the CRDs of source-controller")

// SourcesOptions configure Sources.
type SourcesOptions struct {
	Settings
	// Namespace limits the watches; "" means all.
	Namespace string
	// ReadOnly is for a plan, in which no HelmChart is applied.
	ReadOnly bool
	// OnChange is told of each object that may now give another chart.
	OnChange func(model.ChartObject)
	Clock    clock.PassiveClock
}

// Sources reads Flux's source objects. It starts to watch a kind when a HelmRelease first
// names it, so that a kind which is not installed, or not allowed, troubles only its users.
type Sources struct {
	options SourcesOptions
	clients *cluster.Clients
	watches *cluster.Watches
	// lifetime ends with Close.
	lifetime context.Context
	stop     context.CancelFunc

	// started has the watch on each kind, or nil if the operator may not list it. running has those that are not nil.
	started memo.Table[string, *cluster.Watch[*sourceObject]]
	running sync.Map // string -> *cluster.Watch[*sourceObject]
	// planned has the objects that a plan has read.
	planned memo.Table[model.ChartObject, *sourceObject]
	// requested has the time at which an object's annotation last asked for a reconciliation.
	requested sync.Map // model.ChartObject -> time.Time
	// amended has the HelmCharts to whose spec someone else has added.
	amended sync.Map // model.ChartObject -> amendment
	// awaited has a channel for each object that a pass waits for. A change of the object closes it.
	awaited sync.Map // model.ChartObject -> chan struct{}
	// outages has the HelmReleases that have been told that their source is down.
	outages sync.Map // types.NamespacedName -> bool
}

// NewSources sends no request.
func NewSources(clients *cluster.Clients, watches *cluster.Watches, options SourcesOptions) *Sources {
	s := &Sources{options: options, clients: clients, watches: watches}
	s.started.Clock, s.planned.Clock = options.Clock, options.Clock
	s.lifetime, s.stop = context.WithCancel(context.Background())
	return s
}

// Close stops the watches.
func (s *Sources) Close() { s.stop() }

// get returns an object, or nil if there is none. It makes a request only if the object is not watched.
func (s *Sources) get(ctx context.Context, key model.ChartObject) (_ *sourceObject, watched bool, _ error) {
	if s.options.ReadOnly {
		object, err := s.getOnce(ctx, key)
		return object, false, err
	}
	watch, err := s.watchOn(ctx, key)
	if err != nil {
		return nil, false, fmt.Errorf("reading %s: %w", key, err)
	}
	if watch != nil {
		return watch.Get(key.Namespace, key.Name), true, nil
	}
	object, err := s.fetch(ctx, key)
	return object, false, err
}

// fetch reads an object from the API server. It returns nil if there is none.
func (s *Sources) fetch(ctx context.Context, key model.ChartObject) (*sourceObject, error) {
	found, err := s.clients.Dynamic.Resource(sourceResources[key.Kind]).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", key, err)
	}
	return sourceObjectOf(found), nil
}

// watchOn returns the watch that has the object if it exists, or nil if there is no such watch.
func (s *Sources) watchOn(ctx context.Context, key model.ChartObject) (watch *cluster.Watch[*sourceObject], err error) {
	if !s.watches.Covers(key.Namespace) {
		return nil, nil
	}
	if running, found := s.running.Load(key.Kind); found {
		watch = running.(*cluster.Watch[*sourceObject])
	} else {
		watch, err = s.started.Get(ctx, key.Kind, s.options.Clock.Now().Add(-refusalMemory),
			func(ctx context.Context, last *cluster.Watch[*sourceObject]) (*cluster.Watch[*sourceObject], error) {
				if last != nil {
					return last, nil
				}
				return s.startWatch(ctx, key.Kind)
			})
	}
	if watch == nil || !watch.Running() {
		return nil, err
	}
	return watch, nil
}

// startWatch returns nil without an error if the operator may not list the kind.
func (s *Sources) startWatch(ctx context.Context, kind string) (*cluster.Watch[*sourceObject], error) {
	resource := sourceResources[kind]
	_, err := s.clients.Dynamic.Resource(resource).Namespace(s.options.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case apierrors.IsForbidden(err):
		return nil, nil
	case apierrors.IsNotFound(err):
		return nil, errNotServed
	case err != nil:
		return nil, err
	}
	streams := s.watches.Clients()
	client, err := streams.Unstructured(sourceGroup)
	if err != nil {
		return nil, err
	}
	watch := cluster.NewConvertingWatch(resource.Resource, &unstructured.Unstructured{}, cluster.JSONWatcher[*unstructured.UnstructuredList]{
		ListWatcher: streams.Dynamic.Resource(resource).Namespace(s.options.Namespace), Client: client, Namespace: s.options.Namespace, Resource: resource.Resource,
		Decode: func(data []byte) (runtime.Object, error) {
			object := &unstructured.Unstructured{}
			return object, utiljson.Unmarshal(data, &object.Object)
		},
	}, "", sourceObjectOf)
	watch.OnChange(s.changed)
	go watch.Run(s.lifetime)
	// Until the watch runs, objects are read one by one.
	_ = worker.Wait(ctx, func(ctx context.Context) error {
		return wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, watchPatience, true, func(context.Context) (bool, error) { return watch.Running(), nil })
	})
	s.running.Store(kind, watch)
	return watch, nil
}

// seen returns the watch's copy of an object, or nil if there is no such copy. It makes no request.
func (s *Sources) seen(key model.ChartObject) *sourceObject {
	running, found := s.running.Load(key.Kind)
	if !found {
		return nil
	}
	return running.(*cluster.Watch[*sourceObject]).Get(key.Namespace, key.Name)
}

// awaitObject gives the watch's copy of an object time to reach a state. The caller must be
// right even if it has not.
func (s *Sources) awaitObject(ctx context.Context, key model.ChartObject, patience time.Duration, reached func(*sourceObject) bool) {
	if reached(s.seen(key)) {
		return
	}
	defer s.wake(key)
	_ = worker.Wait(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		for {
			changed, _ := s.awaited.LoadOrStore(key, make(chan struct{}))
			if reached(s.seen(key)) {
				return nil
			}
			select {
			case <-changed.(chan struct{}):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
}

// wake has all who wait for an object look at it again.
func (s *Sources) wake(key model.ChartObject) {
	if changed, found := s.awaited.LoadAndDelete(key); found {
		close(changed.(chan struct{}))
	}
}

func (s *Sources) changed(before, after *sourceObject) {
	key := cmp.Or(after, before).key()
	defer s.wake(key)
	switch {
	case after == nil:
		s.requested.Delete(key)
		s.amended.Delete(key)
	case before == nil:
	case s.options.DirectSources && before.requestedAt != after.requestedAt:
		s.requested.Store(key, s.options.Clock.Now())
	case !after.differsFrom(before):
		return
	}
	s.options.OnChange(key)
}

func (o *sourceObject) key() model.ChartObject {
	return model.ChartObject{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}
