package chartsync

import (
	"context"
	"errors"
	"time"

	"github.com/go-kit/log/level"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// repairPause lets one look at the bindings serve a burst of changes.
const repairPause = time.Second

func ownedCRDsTopic(owner string) string { return "crds of " + owner }
func crdTopic(name string) string        { return "crd " + name }

func (l *Loop) subscribeToCRDs() {
	l.watches.CRDs.OnChange(func(before, after *cluster.Metadata) {
		if before != nil && after != nil && bindings.OwnerOf(before) == bindings.OwnerOf(after) {
			return
		}
		if before != nil {
			l.echo(crdTopic(before.Name))
		}
		if after != nil {
			l.echo(ownedCRDsTopic(bindings.OwnerOf(after)))
		}
		l.checkBindingsSoon()
	})
	l.watches.Leases.OnChange(func(_, _ *claims.Lease) { l.checkBindingsSoon() })
}

func (l *Loop) checkBindingsSoon() {
	select {
	case l.bindingsDue <- struct{}{}:
	default:
	}
}

// keepBindings repairs the record of CRD bindings whenever it may need that.
func (l *Loop) keepBindings(ctx context.Context) {
	serve(ctx, l.bindingsDue, repairPause, func() {
		if err := l.bindings.Repair(ctx); err != nil && ctx.Err() == nil {
			_ = level.Warn(l.config.Logger).Log("msg", "the CRD bindings were not repaired", "err", err)
			if !errors.Is(err, bindings.ErrFull) {
				l.checkBindingsSoon()
			}
		}
	})
}

// ownRelease is the release whose CRDs are this HelmRelease's: the installed
// one, or else the one that it has claimed.
func (p *pass) ownRelease() (types.NamespacedName, bool) {
	if installed, ok := p.reported().InstalledRelease(); ok {
		return installed, true
	}
	wanted := p.hr.WantedRelease()
	return wanted, p.claims.Holds(p.hr, claims.ReleaseKey(wanted))
}

// reportBindings needs no chart, so a CRD stays bound whatever becomes of that.
func (p *pass) reportBindings(ctx context.Context) {
	name, ours := p.ownRelease()
	if !ours || p.removed {
		p.report.BoundResources = nil
		return
	}
	p.read(ownedCRDsTopic(name.String()))
	p.report.BoundResources = p.bindings.Bound(ctx, name, p.report.BoundResources)
	for _, crd := range p.report.BoundResources {
		p.read(crdTopic(crd))
	}
}
