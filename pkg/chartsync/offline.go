package chartsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// OfflinePlanner foresees a change from its two sides alone, with no cluster. It still fetches
// charts. It is safe for concurrent use.
type OfflinePlanner struct {
	InputReader
	// services has no part that needs a cluster.
	services *services
	releases *release.Offline
}

// NewOfflinePlanner takes the operator's settings, and what templates are to learn of the cluster.
func NewOfflinePlanner(config Config, capabilities render.Capabilities) (*OfflinePlanner, error) {
	config = config.forPlan()
	s := &services{
		clock: clock.RealClock{}, scope: scope{shard: labels.Everything(), ownNamespaceOnly: config.NoCrossNamespaceRefs},
		accounts: &cluster.Accounts{}, api: &apis{}, onFetch: func(time.Duration, error) {}, onChartChange: func(string, bool) {},
	}
	if err := s.openSources(config); err != nil {
		return nil, err
	}
	return &OfflinePlanner{
		InputReader: InputReader{sources: s.sources, since: s.clock.Now()}, services: s,
		releases: release.NewOffline(release.Options{
			ProtectData: config.ProtectData, RenderTimeout: config.RenderTimeout, RenderMemory: config.RenderMemory,
			Fetch: func(ctx context.Context, url string) ([]byte, error) {
				return s.sources.Document(ctx, url, time.Time{})
			},
		}, capabilities),
	}, nil
}

// Close removes the mirrors, and ends the processes that render.
func (p *OfflinePlanner) Close() {
	p.close()
	p.services.mirrors.Close()
	p.releases.Close()
}

// Plan takes a nil before for a new HelmRelease, and a nil after for one that is deleted.
func (p *OfflinePlanner) Plan(ctx context.Context, before, after *Side) *Forecast {
	latest := cmp.Or(after, before)
	return forecastOf(ctx, latest.Def, latest.Files, func(ctx context.Context, f *Forecast) error {
		plan, err := p.compare(ctx, before, after, f)
		if err != nil {
			return err
		}
		f.setPlan(plan)
		if before != nil && after != nil && before.Def.Suspend && !after.Def.Suspend {
			f.MayChange = true
			f.AddUnknown("what has been changed while it was suspended, and is released now")
		}
		if plan.Action != "" && after != nil {
			f.Waits, err = waitsOf(after.Def, plan, p.services.clock.Now())
		}
		return err
	})
}

// compare fails only for what is wrong after the change. A base that is broken, as when the change
// mends it, leaves the objects unknown. So does a chart that needs the values which cannot be read.
func (p *OfflinePlanner) compare(ctx context.Context, before, after *Side, f *Forecast) (*release.Plan, error) {
	var (
		old, next    *release.Request
		isIncomplete bool
		action       = release.Uninstall
	)
	if after != nil {
		if err := p.services.scope.checkSpec(after.Def); err != nil {
			return nil, err
		}
		in, err := p.read(ctx, *after, f)
		if err != nil {
			return nil, err
		}
		next, isIncomplete, action = &in.request, in.isIncomplete, release.Action(model.Upgrade)
	}
	if before != nil {
		base := f
		if after != nil {
			base = &Forecast{}
		}
		in, err := p.read(ctx, *before, base)
		if err != nil {
			return p.withoutBase(ctx, next, action, err)
		}
		old = &in.request
		if after != nil && in.chart.Revision != f.Revision && f.Revision != "" {
			f.PreviousRevision = in.chart.Revision
		}
	}
	plan, err := p.releases.Plan(ctx, old, next)
	if baseErr, ok := errors.AsType[release.BaseError](err); ok {
		return withUnknownObjects(action, "the base does not render", baseErr), nil
	}
	if isIncomplete && (errors.Is(err, release.ErrBaseFailsToo) || (err != nil && before == nil)) {
		if before == nil {
			action = release.Action(model.Install)
		}
		return withUnknownObjects(action, "it does not render without the values that are left out", err), nil
	}
	return plan, err
}

// withoutBase still finds out whether the later side renders. next is nil for a deletion.
func (p *OfflinePlanner) withoutBase(ctx context.Context, next *release.Request, action release.Action, cause error) (*release.Plan, error) {
	if next != nil {
		if _, err := p.releases.Plan(ctx, nil, next); err != nil {
			return nil, err
		}
	}
	return withUnknownObjects(action, "the base cannot be read", cause), nil
}

func withUnknownObjects(action release.Action, why string, cause error) *release.Plan {
	return &release.Plan{Action: action, Unknown: []string{fmt.Sprintf("which objects change, since %s: %v", why, cause)}}
}
