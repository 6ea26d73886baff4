package chartsync

import (
	"context"
	"errors"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// crdReporter finds the CRDs that a release owns, for its status.
type crdReporter struct{ claims *claims.Manager }

// noteBound needs no chart, so a CRD stays bound whatever becomes of that.
func (c *crdReporter) noteBound(ctx context.Context, p *pass) {
	if p.cluster == nil || p.keepsElsewhere() {
		return
	}
	owner := crdOwner(c.claims, p)
	if owner.IsZero() || p.finalized {
		p.outcome.BoundCRDs = nil
		return
	}
	p.next.onChangeOf(ownedCRDsInput(owner.String()))
	p.outcome.BoundCRDs = p.cluster.bindings.Bound(ctx, owner.Key(), p.outcome.BoundCRDs)
	for _, name := range p.outcome.BoundCRDs {
		p.next.onChangeOf(crdInput(name))
	}
}

// crdOwner returns the release whose CRDs are this HelmRelease's: the installed one, or
// else the one that it has claimed. It is zero if there is neither. The name is the one
// that the CRDs know it by.
func crdOwner(manager *claims.Manager, p *pass) model.ReleaseID {
	installed := p.installed()
	switch {
	case installed.IsZero() && manager.Holds(p.def.Ref, claims.ReleaseKey(p.def.Release)):
		return p.def.Marked()
	case installed == p.def.Installed:
		return p.def.InstalledMarked()
	case installed == p.def.Release:
		return p.def.Marked()
	}
	return installed
}

// crdOwnerChanged is also true for a CRD that is new or gone.
func crdOwnerChanged(before, after *cluster.Metadata) bool {
	return before == nil || after == nil || crds.OwnerOf(before) != crds.OwnerOf(after)
}

// repairPause lets one look at the bindings serve a burst of changes.
const repairPause = time.Second

// bindingsRepairer repairs the record of which release owns which CRD, whenever that may
// have become wrong.
type bindingsRepairer struct {
	bindings *crds.Table
	logger   log.Logger
	due      signal
}

// listenToCRDs adds its handler to the watches, which must not have started.
func (b *bindingsRepairer) listenToCRDs(watches *cluster.Watches) {
	watches.CRDs.OnChange(func(before, after *cluster.Metadata) {
		if crdOwnerChanged(before, after) {
			b.due.set()
		}
	})
}

func (b *bindingsRepairer) run(ctx context.Context) {
	b.due.serve(ctx, repairPause, func() {
		err := b.bindings.Repair(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		_ = level.Warn(b.logger).Log("msg", "the CRD bindings were not repaired", "err", err)
		if !errors.Is(err, crds.ErrFull) {
			b.due.set()
		}
	})
}
