package chartsync

import (
	"context"
	"sync"
	"time"

	"github.com/go-kit/log/level"
)

// oneRestore is the time within which all watches have listed again. Those that
// find a restore in that time have found the same one.
const oneRestore = 30 * time.Second

// restores lets the passes under way hear of a restore of etcd. The zero value is ready.
type restores struct {
	mu       sync.Mutex
	lastSeen time.Time
	next     context.Context
	announce context.CancelFunc
}

// onNext calls fn at the next restore, unless stop is called first.
func (r *restores) onNext(fn func()) (stop func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next == nil {
		r.next, r.announce = context.WithCancel(context.Background())
	}
	return context.AfterFunc(r.next, fn)
}

// found reports whether the restore is one that no watch had found yet.
func (r *restores) found(now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.lastSeen) < oneRestore {
		return false
	}
	if r.next != nil {
		r.announce()
	}
	r.lastSeen, r.next = now, nil
	return true
}

// readAfresh answers a restore of etcd. What this process wrote and read since the
// snapshot never happened, although its resourceVersions are the highest that it knows.
// Claims need nothing here: one that differs from the watch's copy is read again.
func (l *Loop) readAfresh() {
	now := time.Now()
	helmReleases := l.watches.HelmReleases.List()
	for _, hr := range helmReleases {
		l.tracker.with(hr.Key(), func(entry *tracked) {
			// A later seenAt has the next pass fetch its Secrets and ConfigMaps again.
			entry.written, entry.unsure, entry.finalized, entry.seenAt = nil, true, "", now
		})
		l.releases.Distrust(hr.WantedRelease())
	}
	if l.restores.found(now) {
		_ = level.Warn(l.config.Logger).Log("msg", "the cluster has gone back to an earlier state, as after a restore of etcd: reading everything afresh")
	}
	for _, hr := range helmReleases {
		l.poke(hr.Key())
	}
}
