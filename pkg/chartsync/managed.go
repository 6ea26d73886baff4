package chartsync

import "github.com/helmoperator/helm-operator/internal/model"

// managedReleases knows which release each HelmRelease acts on. When that changes, it
// drops what this process keeps for the release before: the clone, the series of
// metrics, and the release lifecycle's memory.
type managedReleases struct {
	clones   *cloneTable
	clusters *clusters
	metrics  recorder
	byHolder table[model.ReleaseID]
}

func (m *managedReleases) set(holder model.Ref, current model.ReleaseID) {
	previous := m.byHolder.set(holder, current)
	if previous == current || previous.IsZero() {
		return
	}
	m.clones.discard(holder, previous)
	// A clone that is still there is that of the HelmRelease that has the release now.
	if m.clones.get(previous) == nil {
		m.metrics.Forget(previous)
		m.clusters.forget(previous)
	}
}

// clear notes that the HelmRelease acts on no release.
func (m *managedReleases) clear(holder model.Ref) {
	m.clusters.ignoreDrift(holder)
	m.set(holder, model.ReleaseID{})
}

// dropClone discards the clone, and keeps the rest.
func (m *managedReleases) dropClone(holder model.Ref) {
	m.clones.discard(holder, m.byHolder.get(holder))
}
