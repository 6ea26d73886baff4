package chartsync

import (
	"sync"

	"github.com/helmoperator/helm-operator/internal/model"
)

// table holds a value for each HelmRelease, and is safe for concurrent use. A zero value
// takes no room. The zero table is ready.
type table[V comparable] struct {
	mu     sync.Mutex
	values map[model.Ref]V
}

func (t *table[V]) get(ref model.Ref) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.values[ref]
}

// update changes a value in place, and returns it as it was and as it is.
func (t *table[V]) update(ref model.Ref, change func(*V)) (before, after V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before = t.values[ref]
	after = before
	change(&after)
	var zero V
	switch {
	case after == zero:
		delete(t.values, ref)
	case t.values == nil:
		t.values = map[model.Ref]V{ref: after}
	default:
		t.values[ref] = after
	}
	return before, after
}

// set returns the value that it replaces.
func (t *table[V]) set(ref model.Ref, value V) (before V) {
	before, _ = t.update(ref, func(stored *V) { *stored = value })
	return before
}

func (t *table[V]) forget(ref model.Ref) {
	var zero V
	t.set(ref, zero)
}
