package chartsync

import (
	"context"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

// oneRestore is the time within which all watches have listed again. Those that
// find a restore in that time have found the same one.
const oneRestore = 30 * time.Second

// restoreHandler answers a restore of etcd. What this process has written and read since
// the snapshot never happened, although its resourceVersions are the highest it knows.
type restoreHandler struct {
	helmReleases watchedHelmReleases
	// distrust has the next pass read all about a HelmRelease from the API server.
	distrust func(*model.Def)
	requeue  func(model.Ref)
	logger   log.Logger
	clock    clock.PassiveClock

	mu       sync.Mutex
	lastSeen time.Time
	// next is cancelled, by announce, at the next restore.
	next     context.Context
	announce context.CancelFunc
}

// handle is called by each watch that finds the restore.
func (r *restoreHandler) handle() {
	defs := r.helmReleases.List()
	for _, def := range defs {
		r.distrust(def)
	}
	announced := r.announceOnce()
	if announced {
		_ = level.Warn(r.logger).Log("msg", "the cluster has gone back to an earlier state, as after a restore of etcd: reading everything afresh")
	}
	for _, def := range defs {
		r.requeue(def.Ref)
	}
}

// onNext calls fn at the next restore, unless stop is called first.
func (r *restoreHandler) onNext(fn func()) (stop func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next == nil {
		r.next, r.announce = context.WithCancel(context.Background())
	}
	return context.AfterFunc(r.next, fn)
}

// announceOnce calls those who wait for a restore, unless another watch has just found it.
func (r *restoreHandler) announceOnce() (announced bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clock.Since(r.lastSeen) < oneRestore {
		return false
	}
	if r.next != nil {
		r.announce()
	}
	r.lastSeen, r.next = r.clock.Now(), nil
	return true
}
