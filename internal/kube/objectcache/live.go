// Package objectcache keeps copies of chosen objects current. Objects of one kind share
// a watch, and only the chosen ones are kept.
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
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// Set is the watches of one process. It sees only objects with the label Selector.
type Set struct {
	Selector string

	// opening is held across requests, and mu never is.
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

// stream is one watch, and the store of its reflector.
type stream struct {
	set    *Set
	scope  scope
	stop   context.CancelFunc
	copies map[types.NamespacedName]sets.Set[*Copy]
	// current is false until the first listing, and from an interruption to the next.
	current bool
}

// Follow starts to keep a copy of an object. onChange must not block.
func (s *Set) Follow(ctx context.Context, clients *cluster.Clients, resource schema.GroupVersionResource, name types.NamespacedName, onChange func()) (*Copy, error) {
	c := &Copy{name: name, onChange: onChange, api: clients.Dynamic.Resource(resource).Namespace(name.Namespace)}
	scopes := []scope{{clients.Account, resource, name.Namespace}}
	if clients.Account.Name == "" {
		// The operator itself can mostly do with one watch for all namespaces.
		scopes = slices.Insert(scopes, 0, scope{resource: resource})
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	if slices.ContainsFunc(scopes, func(each scope) bool { return s.join(each, c) }) {
		return c, nil
	}
	var err error
	for _, each := range scopes {
		if err = s.open(ctx, clients, each, c); !apierrors.IsForbidden(err) {
			break
		}
	}
	return c, err
}

func (s *Set) join(where scope, c *Copy) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.stream = s.streams[where]; c.stream == nil {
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

// probe tries both permissions, since a reflector would retry a refusal for ever.
func probe(ctx context.Context, api dynamic.ResourceInterface, name string) error {
	// Any version will do. The latest can take an idle kind seconds to confirm.
	options := metav1.ListOptions{ResourceVersion: "0", FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	if _, err := api.List(ctx, options); err != nil {
		return err
	}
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

func nameOf(item any) types.NamespacedName {
	object := item.(*unstructured.Unstructured)
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (st *stream) Add(item any) error { return st.Update(item) }
func (st *stream) Resync() error      { return nil }

func (st *stream) Update(item any) error {
	object := item.(*unstructured.Unstructured)
	st.set.mu.Lock()
	defer st.set.mu.Unlock()
	for c := range st.copies[nameOf(item)] {
		c.see(object, object.GetResourceVersion())
	}
	return nil
}

// Delete is also how a watch tells that an object has lost the label.
func (st *stream) Delete(item any) error {
	st.set.mu.Lock()
	defer st.set.mu.Unlock()
	for c := range st.copies[nameOf(item)] {
		c.see(nil, item.(*unstructured.Unstructured).GetResourceVersion())
	}
	return nil
}

func (st *stream) Replace(items []any, version string) error {
	listed := map[types.NamespacedName]*unstructured.Unstructured{}
	for _, item := range items {
		listed[nameOf(item)] = item.(*unstructured.Unstructured)
	}
	st.set.mu.Lock()
	defer st.set.mu.Unlock()
	for name, copies := range st.copies {
		for c := range copies {
			c.see(listed[name], version)
		}
	}
	st.current = true
	return nil
}

// Interrupted forgets the order of what was seen, since etcd may be restored meanwhile.
func (st *stream) Interrupted(string) {
	st.set.mu.Lock()
	defer st.set.mu.Unlock()
	st.current = false
	for _, copies := range st.copies {
		for c := range copies {
			c.asOf = ""
		}
	}
}
