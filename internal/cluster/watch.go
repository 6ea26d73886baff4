package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// Object is a pointer to an API object.
type Object interface {
	comparable
	runtime.Object
	metav1.Object
}

// Watch is a typed, indexed copy of some objects, kept current by a watch.
// What it returns is shared and must not be changed.
type Watch[T Object] struct {
	what    string
	objects cache.Indexer
	probe   func(context.Context) error
	run     func(context.Context)

	onChange  []func(before, after T)
	onRestore []func()
	// running is set once the first listing is in objects, and synced is closed once
	// the handlers have heard of it.
	running atomic.Bool
	synced  chan struct{}
	// interrupted is set while the copy waits to be listed again.
	interrupted atomic.Bool
}

// NewWatch prepares a watch on what client lists. trim drops what is not worth keeping.
func NewWatch[T Object, L runtime.Object](what string, example T, client ListWatcher[L], selector string, trim func(T)) *Watch[T] {
	return NewConvertingWatch(what, example, client, selector, func(object T) T {
		trim(object)
		return object
	})
}

// NewConvertingWatch prepares a watch that keeps what convert makes of each object.
func NewConvertingWatch[Listed, T Object, L runtime.Object](what string, example Listed, client ListWatcher[L], selector string, convert func(Listed) T) *Watch[T] {
	keep := func(item any) T {
		listed, ok := item.(Listed)
		if !ok {
			// A streamed listing has been through the store's Transformer already.
			return item.(T)
		}
		listed.SetManagedFields(nil)
		return convert(listed)
	}
	w := &Watch[T]{what: what, objects: cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{}), synced: make(chan struct{})}
	w.probe = func(ctx context.Context) error {
		_, err := client.List(ctx, metav1.ListOptions{Limit: 1})
		return err
	}
	w.run = func(ctx context.Context) {
		KeepCurrent(ctx, what, client, selector, example, &watchStore[T]{Watch: w, keep: keep})
	}
	return w
}

// mustSetUp checks the calls that fail only if an index is missing, or added twice.
func mustSetUp(err error) {
	if err != nil {
		panic(err)
	}
}

// Index adds an index. Call it before the watch starts.
func (w *Watch[T]) Index(name string, values func(T) []string) {
	mustSetUp(w.objects.AddIndexers(cache.Indexers{name: func(item any) ([]string, error) {
		return values(item.(T)), nil
	}}))
}

// OnChange calls fn for each change. before is nil for an added object, and after
// for a deleted one. The watch waits while fn runs. Call it before the watch starts.
func (w *Watch[T]) OnChange(fn func(before, after T)) { w.onChange = append(w.onChange, fn) }

// OnRestore calls fn when the cluster has gone back to an earlier state, as after a
// restore of etcd. The copy then shows that state, and its changes are told next.
// Call it before the watch starts.
func (w *Watch[T]) OnRestore(fn func()) { w.onRestore = append(w.onRestore, fn) }

// Running reports whether the watch has had its first listing.
func (w *Watch[T]) Running() bool { return w.running.Load() }

// Get returns the object, or nil.
func (w *Watch[T]) Get(namespace, name string) T {
	item, _, _ := w.objects.GetByKey(cache.NewObjectName(namespace, name).String())
	object, _ := item.(T)
	return object
}

// List returns all objects.
func (w *Watch[T]) List() []T { return asType[T](w.objects.List()) }

// ByIndex returns the objects that an index files under value.
func (w *Watch[T]) ByIndex(name, value string) []T {
	items, err := w.objects.ByIndex(name, value)
	mustSetUp(err)
	return asType[T](items)
}

func asType[T any](items []any) []T {
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i] = item.(T)
	}
	return objects
}

// Run watches until ctx ends. It retries every failure, even a refusal.
func (w *Watch[T]) Run(ctx context.Context) { w.run(ctx) }

func (w *Watch[T]) isInterrupted() bool { return w.interrupted.Load() }

// start tries the permission, and then runs the watch in the background. The channel
// is closed once the handlers have heard of the first listing.
func (w *Watch[T]) start(ctx context.Context) (<-chan struct{}, error) {
	if err := w.probe(ctx); apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("grant the operator's account list and watch on %s: %w", w.what, err)
	} else if err != nil {
		return nil, fmt.Errorf("listing %s: %w", w.what, err)
	}
	go w.Run(ctx)
	return w.synced, nil
}

// watchStore is the side of a Watch that KeepCurrent writes to.
type watchStore[T Object] struct {
	*Watch[T]
	// keep turns an item from the API server into what is stored.
	keep func(item any) T
	// reached is the resourceVersion up to which the copy was complete when it was
	// last interrupted.
	reached string
}

// Transformer keeps a listing that is streamed from piling up untrimmed.
func (s *watchStore[T]) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.keep(item), nil }
}

func (s *watchStore[T]) Interrupted(reached string) {
	s.reached = cmp.Or(reached, s.reached)
	s.interrupted.Store(true)
}

func (s *watchStore[T]) Resync() error      { return nil }
func (s *watchStore[T]) Add(item any) error { return s.Update(item) }

func (s *watchStore[T]) Update(item any) error {
	after := s.keep(item)
	before := s.Get(after.GetNamespace(), after.GetName())
	err := s.objects.Update(after)
	s.notify(before, after)
	return err
}

func (s *watchStore[T]) Delete(item any) error {
	var none T
	last := s.keep(item)
	err := s.objects.Delete(last)
	s.notify(last, none)
	return err
}

func (s *watchStore[T]) Replace(items []any, version string) error {
	changes := s.changesTo(items)
	restored := Older(version, s.reached) || slices.ContainsFunc(changes, s.goesBack)
	if err := s.objects.Replace(items, version); err != nil {
		return err
	}
	first := !s.running.Swap(true)
	if restored {
		for _, fn := range s.onRestore {
			fn()
		}
	}
	for _, each := range changes {
		s.notify(each.before, each.after)
	}
	s.interrupted.Store(false)
	if first {
		close(s.synced)
	}
	return nil
}

// change has nil on the side where the object does not exist.
type change[T Object] struct{ before, after T }

// changesTo converts a listing in place, and returns how it differs from the copy.
func (s *watchStore[T]) changesTo(items []any) (changes []change[T]) {
	var none T
	unlisted := map[cache.ObjectName]T{}
	for _, object := range s.List() {
		unlisted[cache.MetaObjectToName(object)] = object
	}
	for i, item := range items {
		after := s.keep(item)
		items[i] = after
		name := cache.MetaObjectToName(after)
		before := unlisted[name]
		delete(unlisted, name)
		if before == none || before.GetResourceVersion() != after.GetResourceVersion() {
			changes = append(changes, change[T]{before, after})
		}
	}
	for _, gone := range unlisted {
		changes = append(changes, change[T]{gone, none})
	}
	return changes
}

// goesBack reports whether a listed object is new to the copy although it was written
// before the copy was interrupted. That gives a restore away even when etcd's revision
// was raised, or has overtaken the old one since.
func (s *watchStore[T]) goesBack(c change[T]) bool {
	var none T
	return c.after != none && Older(c.after.GetResourceVersion(), s.reached)
}

func (s *watchStore[T]) notify(before, after T) {
	for _, fn := range s.onChange {
		fn(before, after)
	}
}
