package memo

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// errorLifetime is how long a failure is shared. It is long enough for the callers that
// arrive together, and short enough that a retry fetches again.
const errorLifetime = time.Second

// Table holds the latest result for each key. The zero value is ready to use.
type Table[K comparable, V any] struct {
	// Clock is the real one if nil.
	Clock clock.PassiveClock

	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	// value is the last good one, and err the outcome of the last fetch.
	value            V
	err              error
	startedAt, ended time.Time
	usedAt           time.Time
	// running is closed when the fetch in progress ends; nil if there is none.
	running chan struct{}
}

// Get returns the result of a fetch that began no earlier than notBefore, and
// runs one if needed. If it failed, the last good value comes with the error.
// fetch is given that value, and outlives a caller who stops waiting.
func (t *Table[K, V]) Get(ctx context.Context, key K, notBefore time.Time, fetch func(context.Context, V) (V, error)) (V, error) {
	asked := t.now()
	for {
		t.mu.Lock()
		e := t.entry(key)
		usable := e.err == nil || asked.Sub(e.ended) < errorLifetime
		if usable && !e.ended.IsZero() && !e.startedAt.Before(notBefore) {
			defer t.mu.Unlock()
			return e.value, e.err
		}
		starts := e.running == nil
		if starts {
			e.running = make(chan struct{})
		}
		running, last := e.running, e.value
		t.mu.Unlock()

		// Start the fetch inside the wait, where the context carries no worker slot. The
		// fetch may outlive this caller, so its own waits must not release the caller's slot.
		err := worker.Wait(ctx, func(ctx context.Context) error {
			if starts {
				go t.run(context.WithoutCancel(ctx), e, last, fetch)
			}
			_, err := worker.Receive(ctx, running)
			return err
		})
		if err != nil {
			var none V
			return none, err
		}
	}
}

func (t *Table[K, V]) now() time.Time {
	if t.Clock == nil {
		return time.Now()
	}
	return t.Clock.Now()
}

func (t *Table[K, V]) entry(key K) *entry[V] {
	if t.entries == nil {
		t.entries = map[K]*entry[V]{}
	}
	if t.entries[key] == nil {
		t.entries[key] = &entry[V]{}
	}
	t.entries[key].usedAt = t.now()
	return t.entries[key]
}

func (t *Table[K, V]) run(ctx context.Context, e *entry[V], value V, fetch func(context.Context, V) (V, error)) {
	startedAt := t.now()
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if err == nil {
			e.value = value
		}
		e.err, e.startedAt, e.ended = err, startedAt, t.now()
		close(e.running)
		e.running = nil
	}()
	value, err = fetch(ctx, value)
}

// Expire forgets the results that nobody has asked for since the given time.
func (t *Table[K, V]) Expire(unusedSince time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.entries, func(_ K, e *entry[V]) bool { return e.running == nil && e.usedAt.Before(unusedSince) })
}
