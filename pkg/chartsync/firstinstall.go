package chartsync

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// A HelmRelease's first install writes the status only once if it is quick. The write that
// says "installing", and names the release, waits for this long.
//
// If the operator dies meanwhile and the spec then names another release, only the Lease still
// tells of the first one. unnamedReleases finds it there, and has the status name it after all.
const quickInstall = time.Second

// hasNoStatus reports whether no pass has reported on the HelmRelease yet.
func hasNoStatus(def *model.Def) bool {
	return len(def.Reported.Conditions) == 0 && def.Installed.IsZero()
}

// mayDelayStatus is true only where a Lease says all that the status would: the release is in
// the operator's own cluster, and has its records where its objects are.
func mayDelayStatus(p *pass, action model.Action, before model.ReleaseState) bool {
	isFirst := p.start == nil && action == model.Install && before.Revision == 0 && hasNoStatus(p.def)
	return isFirst && p.def.KubeConfig == nil && p.def.Marked() == p.def.Release
}

// delayedWrite is a write that is made after a while, sooner, or not at all. A nil one does nothing.
// Once hasten or drop has returned, no write is under way or to come.
type delayedWrite struct {
	once    sync.Once
	write   func()
	settled chan struct{}
}

func delay(timers clock.Clock, by time.Duration, write func()) *delayedWrite {
	d := &delayedWrite{write: write, settled: make(chan struct{})}
	timer := timers.NewTimer(by)
	go func() {
		defer timer.Stop()
		select {
		case <-timer.C():
			d.hasten()
		case <-d.settled:
		}
	}()
	return d
}

func (d *delayedWrite) hasten() { d.settle(true) }

func (d *delayedWrite) drop() { d.settle(false) }

func (d *delayedWrite) settle(write bool) {
	if d == nil {
		return
	}
	d.once.Do(func() {
		close(d.settled)
		if write {
			d.write()
		}
	})
}

// unnamedReleases finds a release that a HelmRelease has installed, and that neither its status nor its spec names.
type unnamedReleases struct {
	claims *claims.Manager
	local  *targetCluster
}

// name reports whether it has found such a release and written it to the status. The pass must then start over.
func (u *unnamedReleases) name(ctx context.Context, p *pass) (bool, error) {
	def := p.def
	if !def.HasFinalizer || !hasNoStatus(def) {
		return false, nil
	}
	for release, claimedAt := range u.claims.LocalReleasesOf(def) {
		if release == def.Release && release == def.Marked() && def.KubeConfig == nil {
			continue
		}
		made, err := u.local.releases.WasBegunBy(ctx, release, def.Ref, claimedAt)
		if err != nil {
			return false, err
		}
		if made {
			return true, p.report.NameRelease(ctx, release)
		}
	}
	return false, nil
}
