package chartsync

import (
	"sync"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
)

// cloneKey identifies a clone: a release has one, of one URL at one ref.
type cloneKey struct {
	release  model.ReleaseID
	url, ref string
}

// clone is one release's export of its chart. Clones with the same content
// share their memory.
type clone struct {
	*source.Checkout
	key cloneKey
	// source also covers the path, the credentials and all else in spec.chart.
	source source.Source
	holder model.Ref
	// moved is set if the release had a clone of another URL or ref before.
	moved bool
}

func newClone(def *model.Def, from source.Source, checkout *source.Checkout) *clone {
	return &clone{Checkout: checkout, key: keyOf(def.Release, from), source: from, holder: def.Ref}
}

func keyOf(release model.ReleaseID, from source.Source) cloneKey {
	return cloneKey{release: release, url: from.URL, ref: from.Ref}
}

// matches reports whether the clone is what a Def asks for.
func (c *clone) matches(def *model.Def, from source.Source) bool {
	return c.holder == def.Ref && c.key == keyOf(def.Release, from) && c.source.ID == from.ID
}

// cloneTable finds a clone by its release. Only the holder of the claim on that
// release may put one in.
type cloneTable struct {
	mu     sync.Mutex
	clones map[model.ReleaseID]*clone
}

func newCloneTable() *cloneTable { return &cloneTable{clones: map[model.ReleaseID]*clone{}} }

func (t *cloneTable) get(release model.ReleaseID) *clone {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clones[release]
}

// replace discards the release's clone, if it has one, for a new one, which it returns.
// The new one is open by then, so a mirror that both use stays on disk.
func (t *cloneTable) replace(fresh *clone) *clone {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.clones[fresh.key.release]; old != nil {
		fresh.moved = old.moved || old.key != fresh.key
		old.Close()
	}
	t.clones[fresh.key.release] = fresh
	return fresh
}

// discard deletes a release's clone, unless it has passed to another holder.
func (t *cloneTable) discard(holder model.Ref, release model.ReleaseID) {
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
