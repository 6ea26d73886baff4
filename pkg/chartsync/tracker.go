package chartsync

import (
	"cmp"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// request is what a user can change to ask for work.
type request struct {
	uid         types.UID
	generation  int64
	requestedAt string
	deleted     bool
}

func requestOf(hr *v1.HelmRelease) request {
	return request{hr.UID, hr.Generation, hr.Annotations[v1.RequestedAtAnnotation], hr.DeletionTimestamp != nil}
}

// tracked is what the loop remembers of a HelmRelease from pass to pass.
type tracked struct {
	request request
	seenAt  time.Time
	// written is the result of the last write, until the watch has caught up.
	written *v1.HelmRelease
	// unsure is set after a write whose result is unknown.
	unsure bool
	// finalized is the HelmRelease whose teardown is complete. written cannot tell:
	// the write that ends an object is answered with no new resourceVersion.
	finalized types.UID
	// release is the one whose clone and series this HelmRelease has.
	release types.NamespacedName
	// changedAt is when the first change came that no pass has begun on, and
	// behindSince the first since the release was last ready.
	changedAt, behindSince time.Time
	// change is the last one that met the gate, first at changeSeenAt.
	change       string
	changeSeenAt time.Time
	// awaited is the shard whose hand-over is waited for.
	awaited string
	topics  sets.Set[string]
	pokes   chan struct{}
}

type tracker struct {
	mu      sync.Mutex
	byKey   map[types.NamespacedName]*tracked
	readers map[string]sets.Set[types.NamespacedName]
}

func newTracker() *tracker {
	return &tracker{byKey: map[types.NamespacedName]*tracked{}, readers: map[string]sets.Set[types.NamespacedName]{}}
}

// with runs fn on a HelmRelease's entry, under the lock.
func (t *tracker) with(key types.NamespacedName, fn func(*tracked)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byKey[key] == nil {
		t.byKey[key] = &tracked{topics: sets.New[string](), pokes: make(chan struct{}, 1)}
	}
	fn(t.byKey[key])
}

// requestedAt returns when the HelmRelease's present request was first seen. A
// user who pushes and then edits the spec expects the push to be released, so
// only a fetch that began later may serve it.
func (t *tracker) requestedAt(hr *v1.HelmRelease) (at time.Time) {
	t.with(hr.Key(), func(entry *tracked) {
		if request := requestOf(hr); request != entry.request {
			entry.request, entry.seenAt = request, time.Now()
		}
		at = entry.seenAt
	})
	return at
}

func (t *tracker) wrote(key types.NamespacedName, result *v1.HelmRelease) {
	if result != nil {
		result.ManagedFields = nil // They are larger than all the rest.
	}
	t.with(key, func(entry *tracked) { entry.written, entry.unsure = result, result == nil })
}

// newest returns the later of the watch's copy and the last write's result.
func (t *tracker) newest(key types.NamespacedName, cached *v1.HelmRelease) (hr *v1.HelmRelease, sure bool) {
	t.with(key, func(entry *tracked) {
		hr, sure = cached, !entry.unsure
		if cached != nil && entry.written != nil && newer(entry.written, cached) {
			hr = entry.written
		} else {
			entry.written = nil
		}
	})
	return hr, sure
}

func newer(a, b *v1.HelmRelease) bool {
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return err == nil && order > 0
}

func (t *tracker) markFinalized(hr *v1.HelmRelease) {
	t.with(hr.Key(), func(entry *tracked) { entry.finalized = hr.UID })
}

func (t *tracker) isFinalized(hr *v1.HelmRelease) (done bool) {
	t.with(hr.Key(), func(entry *tracked) { done = entry.finalized == hr.UID })
	return done
}

func (t *tracker) changed(key types.NamespacedName) {
	t.with(key, func(entry *tracked) { entry.changedAt = cmp.Or(entry.changedAt, time.Now()) })
}

// beginPass returns when the oldest change that is still open was seen, if any.
func (t *tracker) beginPass(key types.NamespacedName) (behindSince time.Time) {
	t.with(key, func(entry *tracked) {
		behindSince = cmp.Or(entry.behindSince, entry.changedAt)
		entry.behindSince, entry.changedAt, entry.awaited = behindSince, time.Time{}, ""
	})
	return behindSince
}

func (t *tracker) settle(key types.NamespacedName) {
	t.with(key, func(entry *tracked) { entry.behindSince = time.Time{} })
}

func (t *tracker) firstSaw(key types.NamespacedName, change string) (at time.Time) {
	t.with(key, func(entry *tracked) {
		if entry.change != change {
			entry.change, entry.changeSeenAt = change, time.Now()
		}
		at = entry.changeSeenAt
	})
	return at
}

// awaits notes a wait for a shard, and reports whether it is a new one.
func (t *tracker) awaits(key types.NamespacedName, shard string) (news bool) {
	t.with(key, func(entry *tracked) { news, entry.awaited = entry.awaited != shard, shard })
	return news
}

// hold notes the release that a HelmRelease now has, and returns the last one.
func (t *tracker) hold(key, release types.NamespacedName) (previous types.NamespacedName) {
	t.with(key, func(entry *tracked) { previous, entry.release = entry.release, release })
	return previous
}

func (t *tracker) held(key types.NamespacedName) (release types.NamespacedName) {
	t.with(key, func(entry *tracked) { release = entry.release })
	return release
}

// read subscribes to a topic. It comes before the reading, or a change in
// between would wake nobody.
func (t *tracker) read(key types.NamespacedName, topic string) {
	t.with(key, func(entry *tracked) {
		entry.topics.Insert(topic)
		if t.readers[topic] == nil {
			t.readers[topic] = sets.New[types.NamespacedName]()
		}
		t.readers[topic].Insert(key)
	})
}

// retain unsubscribes from all topics but the given ones.
func (t *tracker) retain(key types.NamespacedName, topics sets.Set[string]) {
	t.with(key, func(entry *tracked) {
		for topic := range entry.topics.Difference(topics) {
			entry.topics.Delete(topic)
			if t.readers[topic].Delete(key).Len() == 0 {
				delete(t.readers, topic)
			}
		}
	})
}

func (t *tracker) readersOf(topic string) []types.NamespacedName {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.readers[topic].UnsortedList()
}

func (t *tracker) pokes(key types.NamespacedName) (pokes chan struct{}) {
	t.with(key, func(entry *tracked) { pokes = entry.pokes })
	return pokes
}

func (t *tracker) signal(key types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry := t.byKey[key]; entry != nil {
		select {
		case entry.pokes <- struct{}{}:
		default:
		}
	}
}

func (t *tracker) forget(key types.NamespacedName) {
	t.retain(key, nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byKey, key)
}
