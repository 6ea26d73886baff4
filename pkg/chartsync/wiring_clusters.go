package chartsync

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// wireClusters needs the local cluster's services.
func (s *services) wireClusters(config Config) {
	s.clusters = &clusters{
		local: &targetCluster{accounts: s.accounts, watches: s.watches, releases: s.releases, bindings: s.bindings},
		remotes: &cluster.Remotes{Local: s.accounts, Options: cluster.RemoteOptions{
			IsForPlan: config.planOnly,
			AllowExec: config.InsecureKubeConfigExec, AllowInsecureTLS: config.InsecureKubeConfigTLS,
			Dialer: transport.Dialer{AllowLinkLocal: config.AllowLinkLocal},
		}},
		shared: map[connectionKey]*connection{}, used: map[model.Ref]*connection{},
	}
	s.clusters.open = func(ctx context.Context, remote *cluster.Remote, namespace string) (*targetCluster, error) {
		if config.planOnly {
			return s.remoteCluster(ctx, remote, "")
		}
		target, err := s.remoteCluster(ctx, remote, namespace)
		if err != nil {
			return nil, err
		}
		target.pool = worker.NewPool(config.Workers)
		s.onConnect(ctx, target)
		return target, target.watches.Start(ctx)
	}
}

// remoteCluster makes the parts for a remote cluster. namespace is the one to watch if the account
// may not watch all. With "" nothing is watched.
func (s *services) remoteCluster(ctx context.Context, remote *cluster.Remote, namespace string) (*targetCluster, error) {
	watches, err := remote.NewWatches(ctx, namespace)
	if err != nil {
		return nil, err
	}
	target := &targetCluster{id: remote.ID, accounts: remote.Accounts, watches: watches, bindings: s.bindings, remote: remote}
	if remote.ID != "" {
		target.bindings, target.repairDue = s.bindings.In(remote.ID, remote.Accounts.Operator, watches), newSignal()
	}
	target.releases = s.releases.In(remote.Accounts, watches, target.bindings)
	context.AfterFunc(ctx, target.releases.Leave)
	return target, nil
}

// wireRemoteTriggers has the watches of each remote cluster queue passes, and its bindings repaired.
func (l *Loop) wireRemoteTriggers(triggers *triggers) {
	l.services.onConnect = func(ctx context.Context, target *targetCluster) {
		triggers.listenToReleases(target.id, target.watches)
		if target.repairDue != nil {
			repairer := &bindingsRepairer{bindings: target.bindings, logger: l.config.Logger, due: target.repairDue}
			repairer.listenToCRDs(target.watches)
			go repairer.run(ctx)
		}
	}
}
