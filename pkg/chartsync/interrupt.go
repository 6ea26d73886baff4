package chartsync

import (
	"context"
	"sync"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	inputs "github.com/helmoperator/helm-operator/internal/source"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// A pass that waits, for a hook or for pods, is watched by a goroutine that ends the
// wait once its outcome no longer matters. Ending a hook can kill a migration half way,
// so only a deletion, a suspension or a new digest does it. Any other edit, and a sync,
// is answered by the next pass, after the attempt under way has had its verdict.

// acting is what a pass is releasing.
type acting struct {
	clone   *clone
	desired release.Desired
}

// abandoned takes the place of acting in a pass that was outdated before it began to act.
var abandoned = &acting{}

// beginActing fails if the pass has been told to end its waits. It would start a
// hook only to cut it short.
func (p *pass) beginActing(from *clone, desired release.Desired) error {
	if !p.acting.CompareAndSwap(nil, &acting{clone: from, desired: desired}) {
		return worker.ErrSuperseded
	}
	if p.poked.Load() {
		// An input may have changed while there was nothing to compare it with.
		p.tracker.signal(p.key)
	}
	return nil
}

// interruptWhenOutdated starts the goroutine that watches the pass.
func (p *pass) interruptWhenOutdated(ctx context.Context, slot *worker.Slot) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	pokes := p.tracker.pokes(p.key)
	watching.Go(func() {
		edited := &editedSource{}
		defer edited.close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-pokes:
				p.poked.Store(true)
			}
			_ = guarded(p.Loop, func() error {
				if hr, _ := p.newest(); hr == nil || !p.mine(hr) {
					slot.Interrupt()
				} else if p.outdated(ctx, hr, edited) {
					slot.Supersede()
				}
				return nil
			})
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// outdated takes the HelmRelease as it is now.
func (p *pass) outdated(ctx context.Context, hr *v1.HelmRelease, edited *editedSource) bool {
	if !newer(hr, p.hr) {
		hr = p.hr
	}
	if p.hr.DeletionTimestamp != nil {
		// The hooks of an uninstall end only if there is to be no uninstall after all.
		return hr.UID != p.hr.UID || (hr.Spec.DeletionPolicy == v1.DeletionPolicyOrphan && p.hr.Spec.DeletionPolicy != v1.DeletionPolicyOrphan)
	}
	// Until it acts the pass only fetches, and may as well start over.
	if requestOf(hr) != requestOf(p.hr) && p.acting.CompareAndSwap(nil, abandoned) {
		return true
	}
	acting := p.acting.Load()
	switch {
	case acting == nil || acting == abandoned:
		return false
	case hr.UID != p.hr.UID || hr.DeletionTimestamp != nil || hr.Spec.Suspend:
		return true
	case p.leaving.Load() && (hr.Spec.DeletionPolicy != v1.DeletionPolicyUninstall || hr.WantedRelease() != p.hr.WantedRelease()):
		// The uninstall would go on to delete a release that is wanted again.
		return true
	case p.wouldHold(hr) || p.checkSpec(hr) != nil:
		return false
	}
	return p.hasNewDigest(ctx, hr, acting, edited)
}

// hasNewDigest is false if the inputs cannot be read, so that a source that is down
// for a moment, or a typo in the spec, ends no wait.
func (p *pass) hasNewDigest(ctx context.Context, hr *v1.HelmRelease, acting *acting, edited *editedSource) bool {
	request, checkout := p.inputsRequest(hr, p.tracker.requestedAt(hr)), acting.clone.Checkout
	source, err := p.inputs.Source(ctx, request)
	if err != nil {
		return false
	}
	if source.ID != acting.clone.source.ID {
		p.read(source.ID)
		checkout = edited.open(p.inputs, source)
	}
	in, err := p.resolveInputs(ctx, request, checkout)
	if err != nil {
		return false
	}
	before, _ := acting.desired.Digest()
	now, err := in.desired.Digest()
	return err == nil && now != before
}

// editedSource holds the source that the spec has named since the pass began. It stays
// open, so that a commit to it is noticed while the pass waits.
type editedSource struct {
	id       string
	checkout *inputs.Checkout
}

func (e *editedSource) open(resolver *inputs.Resolver, source inputs.Source) *inputs.Checkout {
	if e.id != source.ID {
		fresh := resolver.Open(source)
		e.close()
		e.id, e.checkout = source.ID, fresh
	}
	return e.checkout
}

func (e *editedSource) close() {
	if e.checkout != nil {
		e.checkout.Close()
	}
}
