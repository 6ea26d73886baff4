package release

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// watchTable holds, for each HelmRelease, the watches on the objects of one revision. The zero value is ready.
type watchTable[W interface{ close() }] struct {
	mu      sync.Mutex
	entries map[model.Ref]keyedWatch[W]
}

type keyedWatch[W any] struct {
	key   watchKey
	watch W
}

// watchKey is all that watches depend on. They are good for as long as it stays the same.
type watchKey struct {
	record     types.UID
	account    types.NamespacedName
	generation int64
}

func (t *target) watchKey(of storage.Revision) watchKey {
	return watchKey{record: of.UID, account: t.clients.Account, generation: t.def.Generation}
}

func (t *watchTable[W]) get(helmRelease model.Ref, key watchKey) (_ W, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, found := t.entries[helmRelease]
	return entry.watch, found && entry.key == key
}

// replace ends the earlier watches only now, so that those which both revisions need stay open.
func (t *watchTable[W]) replace(helmRelease model.Ref, key watchKey, next W) {
	t.remove(helmRelease)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries = map[model.Ref]keyedWatch[W]{}
	}
	t.entries[helmRelease] = keyedWatch[W]{key, next}
}

func (t *watchTable[W]) remove(helmRelease model.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old, found := t.entries[helmRelease]; found {
		old.watch.close()
		delete(t.entries, helmRelease)
	}
}
