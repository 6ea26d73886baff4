package cluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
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
	what     string
	informer cache.SharedIndexInformer
	probe    func(context.Context) error
	handlers []cache.ResourceEventHandlerRegistration
}

type listWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// newWatch watches what client lists. trim drops what is not worth keeping.
func newWatch[T Object, L runtime.Object](what string, example T, client listWatcher[L], selector string, trim func(T)) *Watch[T] {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			// "0" would let a lagging API server answer, and the operator
			// could start from a past that it has already acted on.
			if options.ResourceVersion == "0" {
				options.ResourceVersion = ""
			}
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return client.Watch(ctx, options)
		},
	}
	informer := cache.NewSharedIndexInformer(source, example, 0, cache.Indexers{})
	mustSetUp(informer.SetTransform(func(item any) (any, error) {
		if object, ok := item.(T); ok {
			trim(object)
			object.SetManagedFields(nil)
		}
		return item, nil
	}))
	return &Watch[T]{what: what, informer: informer, probe: func(ctx context.Context) error {
		_, err := client.List(ctx, metav1.ListOptions{Limit: 1})
		return err
	}}
}

// mustSetUp checks the informer calls that fail only after it has started.
func mustSetUp(err error) {
	if err != nil {
		panic(err)
	}
}

// Index adds an index. Call it before the watch starts.
func (w *Watch[T]) Index(name string, values func(T) []string) {
	mustSetUp(w.informer.AddIndexers(cache.Indexers{name: func(item any) ([]string, error) {
		return values(item.(T)), nil
	}}))
}

// OnChange calls fn for each change. before is nil for an added object, and
// after for a deleted one. Call it before the watch starts.
func (w *Watch[T]) OnChange(fn func(before, after T)) {
	var none T
	handler, err := w.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(item any) { fn(none, item.(T)) },
		UpdateFunc: func(before, after any) {
			if before.(T).GetResourceVersion() != after.(T).GetResourceVersion() {
				fn(before.(T), after.(T))
			}
		},
		DeleteFunc: func(item any) {
			if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
				item = missed.Obj
			}
			if object, ok := item.(T); ok {
				fn(object, none)
			}
		},
	})
	mustSetUp(err)
	w.handlers = append(w.handlers, handler)
}

// Running reports whether the watch has had its first listing.
func (w *Watch[T]) Running() bool { return w.informer.HasSynced() }

// Get returns the object, or nil.
func (w *Watch[T]) Get(namespace, name string) T {
	item, _, _ := w.informer.GetStore().GetByKey(cache.NewObjectName(namespace, name).String())
	object, _ := item.(T)
	return object
}

// List returns all objects.
func (w *Watch[T]) List() []T { return asType[T](w.informer.GetStore().List()) }

// ByIndex returns the objects that an index files under value.
func (w *Watch[T]) ByIndex(name, value string) []T {
	items, err := w.informer.GetIndexer().ByIndex(name, value)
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

// start begins to watch. An informer would retry a refusal for ever, so the
// permission is tried first.
func (w *Watch[T]) start(ctx context.Context) (synced []cache.DoneChecker, err error) {
	if err := w.probe(ctx); apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("grant the operator's account list and watch on %s: %w", w.what, err)
	} else if err != nil {
		return nil, fmt.Errorf("listing %s: %w", w.what, err)
	}
	go w.informer.RunWithContext(ctx)
	synced = append(synced, w.informer.HasSyncedChecker())
	for _, handler := range w.handlers {
		synced = append(synced, handler.HasSyncedChecker())
	}
	return synced, nil
}
