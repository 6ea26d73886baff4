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

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// handOverRecheck is how often a shard looks whether the one it waits for has died.
const handOverRecheck = 2 * time.Second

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
}

// assign returns nil if the pass may go on, since no other shard acts on the HelmRelease.
func (s *shardAssigner) assign(ctx context.Context, def *model.Def, next *nextPass) error {
	next.onChangeOf(leaseInput(claims.ReleaseKey(def.Release).Lease))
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
