package chartsync

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

const (
	// handOverRecheck is how often a shard looks whether the one it waits for has died.
	handOverRecheck = 2 * time.Second
	// deletedLeaseWait is how long a Lease that names another shard still counts once it is
	// deleted. By then that shard knows of the deletion, and will not write without making the Lease again.
	deletedLeaseWait = 10 * time.Second
)

// electionName is equal for the processes that want the same HelmReleases. It is
// a stored format: two versions that disagreed on it would both lead.
func electionName(namespace string, selector labels.Selector) string {
	if namespace == "" && selector.Empty() {
		return "helm-operator"
	}
	sum := sha256.Sum256([]byte(namespace + "\x00" + selector.String()))
	return fmt.Sprintf("helm-operator-%x", sum[:6])
}

// shardAssigner makes sure that only one shard acts on a HelmRelease whose labels move it
// from one to another.
type shardAssigner struct {
	// name is that of this shard's election, and empty if there is none.
	name     string
	api      *apis
	scope    scope
	claims   *claims.Manager
	clusters *clusters
	queue    *queue
	logger   log.Logger
	// awaited has the shard that each HelmRelease waits for, so that this is logged once.
	awaited table[string]
	// deleted has, by the UID of its holder, each deleted Lease of another shard's that still counts.
	deleted *cache.Expiring
}

// assign returns nil if the pass may go on, since no other shard acts on the HelmRelease.
func (s *shardAssigner) assign(ctx context.Context, def *model.Def, next *nextPass) error {
	next.onChangeOf(leaseInput(claims.ReleaseKey(def.Release).Lease))
	if lease := s.deletedLeaseOf(def.UID); lease != nil {
		return &claims.OtherShardError{Shard: claims.ShardOf(lease)}
	}
	moved, err := s.claims.AssignToShard(ctx, def)
	if moved {
		// The watches may not show the last shard's work yet, so start over from the API server.
		s.api.Distrust(def.Ref)
		s.clusters.distrust(def)
		s.queue.addUrgent(def.Ref)
		return errors.Join(worker.ErrInterrupted, err)
	}
	if err == nil {
		s.awaited.forget(def.Ref)
	}
	return err
}

// await has a pass try again soon. It leaves the status to the shard that is acting.
func (s *shardAssigner) await(ref model.Ref, next *nextPass, other *claims.OtherShardError) {
	awaitedBefore := s.awaited.set(ref, other.Shard)
	if awaitedBefore != other.Shard {
		_ = level.Info(s.logger).Log("helmrelease", ref.String(), "api", ref.API.Group(), "msg", other.Error())
	}
	next.in(handOverRecheck)
}

func (s *shardAssigner) deletedLeaseOf(holder types.UID) *claims.Lease {
	found, _ := s.deleted.Get(holder)
	lease, _ := found.(*claims.Lease)
	return lease
}

// noteDeletedLeases remembers a Lease of another shard's from its deletion until it is made again.
func (s *shardAssigner) noteDeletedLeases(before, after *claims.Lease) {
	if after != nil {
		if known := s.deletedLeaseOf(claims.HolderUIDOf(after)); known != nil && known.Name == after.Name {
			s.deleted.Delete(claims.HolderUIDOf(after))
		}
	} else if shard := claims.ShardOf(before); shard != "" && shard != s.name {
		s.deleted.Set(claims.HolderUIDOf(before), before, deletedLeaseWait)
	}
}

// leaseChanged queues the hand-over of a Lease that names this shard, although its holder
// belongs to another. The watch may show a write of ours only after the holder has left.
func (s *shardAssigner) leaseChanged(_, after *claims.Lease) {
	if after == nil || s.name == "" || claims.ShardOf(after) != s.name {
		return
	}
	if holder := s.api.Cached(claims.HolderOf(after)); holder != nil && !s.scope.includes(holder) {
		s.queue.addUrgent(holder.Ref)
	}
}
