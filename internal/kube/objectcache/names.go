package objectcache

import (
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

const (
	// A resource is watched once burstSize of its objects were created within one burstPeriod,
	// and until a whole period has passed without a create.
	burstSize   = 20
	burstPeriod = 30 * time.Second
	// mostNames is how many objects a resource may have for a watch on it to be worth its memory.
	mostNames = 20_000
	// oldestAnswer bounds how long ago the moment may be for which an answer holds.
	oldestAnswer = time.Second
	// mostUnseen bounds the creates that are remembered for a watch that lags.
	mostUnseen = 256
)

// Names spares a burst of installs the read before each create, by watching the names of
// the resources that are being created.
//
// A watch may lag by any time, so it proves how far it has come: events are in order, so once it
// shows one of the operator's own creates, it has shown all that happened before that was sent.
type Names struct {
	// Client must have no timeout.
	Client metadata.Interface
	// Namespace is the only one that it answers for; "" means all.
	Namespace string
	Clock     clock.Clock

	mu       sync.Mutex
	watches  map[schema.GroupVersionResource]*nameWatch
	isClosed bool
}

// nameWatch is the state of one resource, and the store of its reflector. Names.mu guards it.
type nameWatch struct {
	mu *sync.Mutex
	// creates counts those of the present period.
	creates int
	// burst is closed when that count first reaches burstSize.
	burst chan struct{}
	stop  context.CancelFunc

	// names is nil unless the watch is up. It is complete up to the resourceVersion reached,
	// and so has every object that existed at the time completeAt, and still does.
	names      sets.Set[cache.ObjectName]
	reached    string
	completeAt time.Time
	// unseen has the creates that the watch has yet to show.
	unseen []create
}

type create struct {
	name            cache.ObjectName
	resourceVersion string
	sentAt          time.Time
}

// WasAbsent reports whether a read at the given time or later would have found no such object,
// and the operator has created none since. False means that this is not known.
func (n *Names) WasAbsent(resource schema.GroupVersionResource, name cache.ObjectName, notBefore time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	w := n.watches[resource]
	if !n.covers(name.Namespace) || w == nil || w.names == nil || w.completeAt.Before(notBefore) || n.Clock.Since(w.completeAt) > oldestAnswer {
		return false
	}
	return !w.names.Has(name) && !slices.ContainsFunc(w.unseen, func(c create) bool { return c.name == name })
}

// Created takes the API server's answer to a create that was sent at the given time.
func (n *Names) Created(resource schema.GroupVersionResource, object metav1.Object, sentAt time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.isClosed || !n.covers(object.GetNamespace()) {
		return
	}
	w := n.watches[resource]
	if w == nil {
		w = n.begin(resource)
	}
	w.creates++
	if w.creates == burstSize && w.burst != nil {
		close(w.burst)
		w.burst = nil
	}
	if w.names == nil {
		return
	}
	w.unseen = append(w.unseen, create{cache.MetaObjectToName(object), object.GetResourceVersion(), sentAt})
	w.advanceTo(w.reached)
	if len(w.unseen) > mostUnseen {
		// The next burst starts a new watch.
		w.stop()
		delete(n.watches, resource)
	}
}

func (n *Names) covers(namespace string) bool { return n.Namespace == "" || n.Namespace == namespace }

func (n *Names) begin(resource schema.GroupVersionResource) *nameWatch {
	ctx, stop := context.WithCancel(context.Background())
	burst := make(chan struct{})
	w := &nameWatch{mu: &n.mu, burst: burst, stop: stop}
	if n.watches == nil {
		n.watches = map[schema.GroupVersionResource]*nameWatch{}
	}
	n.watches[resource] = w
	go func() {
		defer stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-burst:
				burst = nil
				go n.watch(ctx, resource, w)
			case <-n.Clock.After(burstPeriod):
				if n.endPeriod(resource, w) {
					return
				}
			}
		}
	}()
	return w
}

// endPeriod reports whether the resource is forgotten, because it has had no burst or that is over.
func (n *Names) endPeriod(resource schema.GroupVersionResource, w *nameWatch) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	isOver := w.burst != nil || w.creates == 0
	if isOver && n.watches[resource] == w {
		delete(n.watches, resource)
	}
	w.creates = 0
	return isOver
}

// watch does nothing if the operator may not watch the resource, or if that has too many objects.
func (n *Names) watch(ctx context.Context, resource schema.GroupVersionResource, w *nameWatch) {
	client := n.Client.Resource(resource).Namespace(n.Namespace)
	first, err := client.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil || ptr.Deref(first.RemainingItemCount, 0) > mostNames || probeWatch(ctx, client, metav1.ListOptions{ResourceVersion: first.ResourceVersion}) != nil {
		return
	}
	cluster.KeepCurrent(ctx, "names of "+resource.GroupResource().String(), client, "", &cluster.Metadata{}, w)
}

// Close ends all watches.
func (n *Names) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, w := range n.watches {
		w.stop()
	}
	n.watches, n.isClosed = nil, true
}

// advanceTo notes that the watch has shown everything up to a resourceVersion.
func (w *nameWatch) advanceTo(resourceVersion string) {
	w.reached = resourceVersion
	w.unseen = slices.DeleteFunc(w.unseen, func(c create) bool {
		// An API that does not number its versions, as an aggregated one may not, never proves anything.
		isSeen := cluster.Older(c.resourceVersion, w.reached) || (c.resourceVersion == w.reached && cluster.Older("1", w.reached))
		if isSeen && c.sentAt.After(w.completeAt) {
			w.completeAt = c.sentAt
		}
		return isSeen
	})
}

// forget stops all answers until the next listing.
func (w *nameWatch) forget() { w.names, w.reached, w.completeAt, w.unseen = nil, "", time.Time{}, nil }

func (w *nameWatch) Add(item any) error    { return w.see(item, true) }
func (w *nameWatch) Update(item any) error { return w.see(item, true) }
func (w *nameWatch) Delete(item any) error { return w.see(item, false) }
func (*nameWatch) Resync() error           { return nil }

func (w *nameWatch) see(item any, exists bool) error {
	object := item.(*cluster.Metadata)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch name := cache.MetaObjectToName(object); {
	case w.names == nil:
		return nil
	case exists:
		w.names.Insert(name)
	default:
		w.names.Delete(name)
	}
	w.advanceTo(object.ResourceVersion)
	return nil
}

// Transformer keeps a listing that is streamed from piling up untrimmed.
func (*nameWatch) Transformer() cache.TransformFunc {
	return func(item any) (any, error) {
		object := item.(*cluster.Metadata)
		object.ObjectMeta = metav1.ObjectMeta{Name: object.Name, Namespace: object.Namespace, ResourceVersion: object.ResourceVersion}
		return object, nil
	}
}

func (w *nameWatch) Replace(items []any, resourceVersion string) error {
	names := make(sets.Set[cache.ObjectName], len(items))
	for _, item := range items {
		names.Insert(cache.MetaObjectToName(item.(*cluster.Metadata)))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.forget()
	w.names, w.reached = names, resourceVersion
	return nil
}

func (w *nameWatch) Interrupted(string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.forget()
}
