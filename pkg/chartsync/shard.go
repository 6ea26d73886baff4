package chartsync

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/go-kit/log/level"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/server/election"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// handOverRecheck is how often a shard looks whether the one it waits for has died.
const handOverRecheck = 2 * time.Second

// joinElection returns the configuration with which only the leader can write.
func (l *Loop) joinElection(config *rest.Config) (_ *rest.Config, err error) {
	if l.selector, err = labels.Parse(l.config.LabelSelector); err != nil {
		return nil, fmt.Errorf("--watch-label-selector: %w", err)
	}
	if !l.config.LeaderElect && l.selector.Empty() {
		l.presence, err = election.NewPresence(config, l.config.ClaimNamespace)
		return config, err
	}
	identity, err := identityIn(l.config.CacheDir)
	if err != nil {
		return nil, err
	}
	l.shard = electionName(l.config.Namespace, l.selector)
	if l.election, err = election.New(config, l.config.ClaimNamespace, l.shard, identity); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Wrap(l.election.Fence)
	return config, nil
}

// electionName is equal for the processes that want the same HelmReleases. It is
// a stored format: two versions that disagreed on it would both lead.
func electionName(namespace string, selector labels.Selector) string {
	if namespace == "" && selector.Empty() {
		return "helm-operator"
	}
	sum := sha256.Sum256([]byte(namespace + "\x00" + selector.String()))
	return fmt.Sprintf("helm-operator-%x", sum[:6])
}

// identityIn keeps the identity in the folder, which one process has at a time. A
// container that restarts then resumes its term instead of waiting it out.
func identityIn(dir string) (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	suffix, err := cachedir.Identity(dir)
	return host + "_" + suffix, err
}

// mine reports whether a HelmRelease belongs to this shard. Those of the others
// are watched too, since they compete for the same claims.
func (l *Loop) mine(hr *v1.HelmRelease) bool { return l.selector.Matches(labels.Set(hr.Labels)) }

func (l *Loop) ownHelmReleases() []*v1.HelmRelease {
	return slices.DeleteFunc(l.watches.HelmReleases.List(), func(hr *v1.HelmRelease) bool { return !l.mine(hr) })
}

// takeTurn fails unless no other shard acts on the HelmRelease.
func (p *pass) takeTurn(ctx context.Context) error {
	p.read(leaseTopic(claims.ReleaseKey(p.hr.WantedRelease()).Lease))
	moved, err := p.claims.TakeTurn(ctx, p.hr)
	if !moved {
		return err
	}
	// Start over from what the API server says that the last shard left.
	p.tracker.wrote(p.key, nil)
	p.releases.Distrust(p.hr.WantedRelease())
	p.enqueue(p.key, urgent, 0)
	return errors.Join(worker.ErrInterrupted, err)
}

// awaitTurn leaves the status to the shard that is acting.
func (p *pass) awaitTurn(elsewhere *claims.Elsewhere) {
	if p.tracker.awaits(p.key, elsewhere.Shard) {
		_ = level.Info(p.config.Logger).Log("helmrelease", p.key.String(), "msg", elsewhere.Error())
	}
	p.comeBackIn(handOverRecheck)
}

// handOver lets go of a HelmRelease that belongs to another shard.
func (p *pass) handOver(ctx context.Context) error {
	p.hold(types.NamespacedName{})
	p.tracker.forget(p.key)
	return p.claims.HandOver(ctx, p.key)
}

// ownClaims returns the Leases of this shard's HelmReleases.
func (l *Loop) ownClaims() []*claims.Lease {
	return slices.DeleteFunc(l.claimCache.Leases(), func(lease *claims.Lease) bool {
		holder := l.claimCache.HelmRelease(claims.HolderOf(lease))
		return holder == nil || !l.mine(holder)
	})
}
