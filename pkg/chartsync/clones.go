package chartsync

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	inputs "github.com/helmoperator/helm-operator/internal/source"
)

// cloneKey identifies a clone: a release has one, of one URL at one ref.
type cloneKey struct {
	release  types.NamespacedName
	url, ref string
}

// clone is one release's export of its chart. Clones with the same content
// share their memory.
type clone struct {
	*inputs.Checkout
	key cloneKey
	// source also covers the path, the credentials and all else in spec.chart.
	source inputs.Source
	holder types.NamespacedName
}

func keyOf(release types.NamespacedName, source inputs.Source) cloneKey {
	return cloneKey{release: release, url: source.URL, ref: source.Ref}
}

// matches reports whether the clone is what a HelmRelease's spec asks for.
func (c *clone) matches(holder, release types.NamespacedName, source inputs.Source) bool {
	return c.holder == holder && c.key == keyOf(release, source) && c.source.ID == source.ID
}

// cloneTable finds a clone by its release. Only the holder of the claim on that
// release may put one in.
type cloneTable struct {
	mu     sync.Mutex
	clones map[types.NamespacedName]*clone
}

func newCloneTable() *cloneTable { return &cloneTable{clones: map[types.NamespacedName]*clone{}} }

func (t *cloneTable) get(release types.NamespacedName) *clone {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clones[release]
}

// replace discards the release's clone, if it has one, for a new one. The new
// one is open by then, so a mirror that both use stays on disk.
func (t *cloneTable) replace(fresh *clone) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.clones[fresh.key.release]; old != nil {
		old.Close()
	}
	t.clones[fresh.key.release] = fresh
}

// discard deletes a release's clone, unless it has passed to another holder.
func (t *cloneTable) discard(holder, release types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.clones[release]; old != nil && old.holder == holder {
		old.Close()
		delete(t.clones, release)
	}
}

func (t *cloneTable) countGit() (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, held := range t.clones {
		if held.source.Git {
			count++
		}
	}
	return count
}
