package chartsync

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/model"
)

// This file gives the Planner Flux 2's HelmReleases, whose Defs depend on its settings.

// ExpectFluxV2 is Expect for a HelmRelease of Flux 2.
func (p *Planner) ExpectFluxV2(hr *fluxv2.HelmRelease) { p.claims.Expect(fluxv2.DefOf(hr, p.fluxV2)) }

// PlanFluxV2 is PlanFrom for a HelmRelease of Flux 2.
func (p *Planner) PlanFluxV2(ctx context.Context, hr *fluxv2.HelmRelease, from Inputs) *Forecast {
	return p.plan(ctx, fluxv2.DefOf(hr, p.fluxV2), from, func(ctx context.Context) (applied, live *model.Def, err error) {
		applied, live, err = fluxv2.Applied(ctx, p.services.accounts.Operator, hr, p.fluxV2)
		if err != nil {
			return nil, nil, err
		}
		// An annotation that the file leaves in place may be malformed.
		return applied, live, p.services.scope.checkSpec(applied)
	})
}

// ForeseeFluxV2 says what the operator would do to a HelmRelease in the cluster that it
// takes over. It sends only GET requests.
func (p *Planner) ForeseeFluxV2(ctx context.Context, hr *fluxv2.HelmRelease) Takeover {
	return p.foresee(ctx, fluxv2.DefOf(hr, p.fluxV2))
}
