package objectcache

import (
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Set is the watches of one process. It sees only objects with the label Selector.
type Set struct {
	Selector string

	// opening lets one caller at a time open a watch, and is held during its requests.
	// mu guards the streams and their copies, and is never held during a request.
	opening sync.Mutex
	mu      sync.Mutex
	streams map[scope]*stream
}

// scope is what one watch covers, and as whom.
type scope struct {
	account   types.NamespacedName
	resource  schema.GroupVersionResource
	namespace string
}

// Follow starts to keep a copy of an object. onChange must not block.
func (s *Set) Follow(ctx context.Context, clients *cluster.Clients, resource schema.GroupVersionResource, name types.NamespacedName, onChange func()) (*Copy, error) {
	return s.FollowPart(ctx, clients, resource, name, encodeEssence, onChange)
}

// FollowPart is Follow for what keep makes of the object, in place of its Essence. onChange runs
// only when that changes. keep must not block or change the object, and must not return nil.
func (s *Set) FollowPart(ctx context.Context, clients *cluster.Clients, resource schema.GroupVersionResource, name types.NamespacedName,
	keep func(*unstructured.Unstructured) []byte, onChange func(),
) (*Copy, error) {
	c := &Copy{name: name, keep: keep, onChange: onChange, api: clients.Dynamic.Resource(resource).Namespace(name.Namespace)}
	scopes := []scope{{clients.Account, resource, name.Namespace}}
	if clients.Account.Name == "" {
		// Under its own account the operator first tries one watch for all namespaces. It falls
		// back to the object's namespace if that is forbidden.
		scopes = slices.Insert(scopes, 0, scope{resource: resource})
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	if slices.ContainsFunc(scopes, func(each scope) bool { return s.join(each, c) }) {
		return c, nil
	}
	var err error
	for _, each := range scopes {
		err = s.open(ctx, clients, each, c)
		if !apierrors.IsForbidden(err) {
			break
		}
	}
	return c, err
}

func (s *Set) join(where scope, c *Copy) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.stream = s.streams[where]
	if c.stream == nil {
		return false
	}
	c.stream.copies[c.name] = sets.New(c).Union(c.stream.copies[c.name])
	return true
}

func (s *Set) open(ctx context.Context, clients *cluster.Clients, where scope, first *Copy) error {
	config := rest.CopyConfig(clients.Config)
	config.Timeout = 0
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	api := client.Resource(where.resource).Namespace(where.namespace)
	if err := probe(ctx, clients.Dynamic.Resource(where.resource).Namespace(where.namespace), first.name.Name); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.Background())
	opened := &stream{set: s, scope: where, stop: stop, copies: map[types.NamespacedName]sets.Set[*Copy]{first.name: sets.New(first)}}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams == nil {
		s.streams = map[scope]*stream{}
	}
	s.streams[where], first.stream = opened, opened
	go cluster.KeepCurrent(running, where.resource.GroupResource().String(), api, s.Selector, &unstructured.Unstructured{}, opened)
	return nil
}

// probe checks that list and watch are allowed, because a reflector would retry a refusal for ever.
func probe(ctx context.Context, api dynamic.ResourceInterface, name string) error {
	// Accept any resourceVersion. For a kind that rarely changes, the API server can take
	// seconds to confirm that its cache has the latest.
	options := metav1.ListOptions{ResourceVersion: "0", FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	if _, err := api.List(ctx, options); err != nil {
		return err
	}
	return probeWatch(ctx, api, options)
}

type watchable interface {
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// probeWatch opens a watch and ends it at once.
func probeWatch(ctx context.Context, api watchable, options metav1.ListOptions) error {
	watcher, err := api.Watch(ctx, options)
	if err == nil {
		watcher.Stop()
	}
	return err
}

// Close ends all watches.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range s.streams {
		each.stop()
	}
}
