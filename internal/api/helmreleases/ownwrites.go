package helmreleases

import (
	"sync"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// ownWrites remembers the result of the operator's last write to each HelmRelease, until
// the watch has caught up with it.
type ownWrites struct {
	mu sync.Mutex
	// results has nil for a write whose result is unknown.
	results map[model.Ref]*object
}

func newOwnWrites() *ownWrites { return &ownWrites{results: map[model.Ref]*object{}} }

// record takes the API server's answer to a write, or nil if there was none.
func (w *ownWrites) record(ref model.Ref, written *object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.results[ref] = written
}

// newest returns the later of the watch's copy and the last result. certain is false if
// the API server may have a still later one, by a write whose result is unknown.
// A result that the watch has caught up with is dropped, so that no HelmRelease stays in memory twice.
func (w *ownWrites) newest(ref model.Ref, watched func(model.Ref) *object) (_ *object, certain bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A copy that was read before the lock could be older than a result that another caller has dropped since.
	cached := watched(ref)
	written, recorded := w.results[ref]
	switch {
	case written == nil:
		return cached, !recorded
	case cached != nil && cluster.Older(cached.GetResourceVersion(), written.GetResourceVersion()):
		return written, true
	}
	delete(w.results, ref)
	return cached, true
}

func (w *ownWrites) forget(ref model.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.results, ref)
}
