package chartsync

import (
	"slices"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/server/metrics"
)

// registerMetrics counts only this shard's HelmReleases and claims.
func (l *Loop) registerMetrics(claimCache claims.Cache, clones *cloneTable) recorder {
	s := l.services
	foreign := func(def *model.Def) bool { return def == nil || !s.scope.includes(def) }
	registered := metrics.Register(l.config.Metrics, metrics.Sources{
		HelmReleases: func() []*model.Def { return slices.DeleteFunc(s.api.List(), foreign) },
		Claims: func() []*claims.Lease {
			return slices.DeleteFunc(claimCache.Leases(), func(lease *claims.Lease) bool { return foreign(s.api.Cached(claims.HolderOf(lease))) })
		},
		Leading: l.ready.Load, QueueLength: l.queue.length, Clones: clones.countGit, Mirrors: s.mirrors.Len,
	})
	if slices.Contains(l.config.APIs, APIFluxV2) {
		registered.RegisterFlux(l.config.Metrics)
	}
	s.onFetch = registered.Fetched
	return registered
}
