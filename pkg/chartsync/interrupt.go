package chartsync

import (
	"context"
	"sync"

	"github.com/go-kit/log"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
)

// interrupter ends a pass's wait, for a hook or for pods, once its result no longer matters.
//
// Ending a hook can kill a migration half way, so only a deletion, a suspension, a request
// for a rollback or a new digest does it. Any other edit, and a request to sync, is left to the
// next pass, which begins when the attempt under way has succeeded or failed.
type interrupter struct {
	api      watchedHelmReleases
	scope    scope
	sources  *source.Resolver
	gates    *gatekeeper
	requests *firstSeen[userRequest]
	logger   log.Logger
}

// watch starts the goroutine that checks the pass whenever it may be out of date.
func (i *interrupter) watch(ctx context.Context, p *pass, slot *worker.Slot) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		edited := &editedSource{}
		defer edited.close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-p.activity.recheck:
				p.activity.wasRechecked.Store(true)
			}
			_ = recovering(i.logger, func() error {
				i.check(ctx, p, slot, edited)
				return nil
			})
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

func (i *interrupter) check(ctx context.Context, p *pass, slot *worker.Slot, edited *editedSource) {
	latest := i.api.Newest(p.def.Ref)
	if latest == nil || !i.scope.includes(latest) {
		p.activity.abandon()
		slot.Interrupt()
		return
	}
	if !cluster.Older(p.def.ResourceVersion, latest.ResourceVersion) {
		latest = p.def
	}
	// A pass that is still reading its inputs loses nothing by starting over.
	if !p.def.Deleting && userRequestOf(latest) != userRequestOf(p.def) {
		inTime := p.activity.abandon()
		if inTime {
			slot.Supersede()
			return
		}
	}
	if i.isOutdated(ctx, p, latest, edited) {
		slot.Supersede()
	}
}

// isOutdated reports whether what the pass is doing is no longer wanted by the latest Def.
func (i *interrupter) isOutdated(ctx context.Context, p *pass, latest *model.Def, edited *editedSource) bool {
	if p.def.Deleting {
		// The hooks of an uninstall end only if there is to be no uninstall after all.
		nowOrphans := latest.DeletionPolicy == model.DeletionOrphan && p.def.DeletionPolicy != model.DeletionOrphan
		return latest.UID != p.def.UID || nowOrphans
	}
	current := p.activity.releasing.Load()
	switch {
	case current == nil || current == abandoned:
		return false
	case latest.UID != p.def.UID || latest.Deleting || latest.Suspend:
		return true
	case latest.RollbackTo != 0 || p.def.RollbackTo != 0:
		// A rollback that is cleared runs to its end, since the change after it may yet be held.
		return latest.RollbackTo != 0 && latest.RollbackTo != p.def.RollbackTo && i.scope.checkSpec(latest) == nil
	case p.activity.uninstallingOld.Load() && (latest.DeletionPolicy != model.DeletionUninstall || !sameRelease(latest, p.def)):
		// The uninstall would go on to delete a release that is wanted again.
		return true
	case i.scope.checkSpec(latest) != nil || i.gates.wouldHold(latest):
		// No new change could begin now, so the attempt under way would be left unfinished.
		return false
	}
	return i.hasNewDigest(ctx, p, latest, current, edited)
}

// sameRelease compares what two specs ask for, of which only one may have its cluster filled in.
func sameRelease(a, b *model.Def) bool {
	return a.Release.Key() == b.Release.Key() && a.TargetNamespace == b.TargetNamespace &&
		(b.InstalledChart == "" || a.Chart.Name == b.Chart.Name)
}

// hasNewDigest is false if the inputs cannot be read, so that a source that is down
// for a moment, or a typo in the spec, ends no wait.
func (i *interrupter) hasNewDigest(ctx context.Context, p *pass, latest *model.Def, current *releasing, edited *editedSource) bool {
	request := p.inputRequest(latest, i.requests.since(latest.Ref, userRequestOf(latest)))
	from, err := i.sources.Source(ctx, request)
	if err != nil {
		return false
	}
	checkout := current.clone.Checkout
	if from.ID != current.clone.source.ID {
		p.next.onChangeOf(chartInput(from.ID))
		checkout = edited.open(i.sources, from)
	}
	in, err := readInputs(ctx, i.sources, request, checkout)
	if err != nil {
		return false
	}
	before, _ := current.request.Digest()
	after, err := in.request.Digest()
	return err == nil && after != before
}

// editedSource holds the source that the spec has named since the pass began. It stays
// open, so that a commit to it is noticed while the pass waits.
type editedSource struct {
	id       string
	checkout *source.Checkout
}

func (e *editedSource) open(resolver *source.Resolver, from source.Source) *source.Checkout {
	if e.id != from.ID {
		fresh := resolver.Open(from)
		e.close()
		e.id, e.checkout = from.ID, fresh
	}
	return e.checkout
}

func (e *editedSource) close() {
	if e.checkout != nil {
		e.checkout.Close()
	}
}
