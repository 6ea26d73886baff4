package objectcache

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// stream is one watch, and the store of its reflector.
type stream struct {
	set    *Set
	scope  scope
	stop   context.CancelFunc
	copies map[types.NamespacedName]sets.Set[*Copy]
	// current is false until the first listing, and from an interruption to the next.
	current bool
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
