package chartsync

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// This file keeps the released names that take Flux v1's HelmRelease.

// AdmitHelmRelease is Admit for a HelmRelease of Flux v1.
func (l *Loop) AdmitHelmRelease(ctx context.Context, hr *v1.HelmRelease) (refusal string, err error) {
	return l.Admit(ctx, fluxv1.DefOf(hr))
}

// Expect makes known the HelmReleases that would be applied together.
func (p *Planner) Expect(helmReleases ...*v1.HelmRelease) {
	for _, hr := range helmReleases {
		p.claims.Expect(fluxv1.DefOf(hr))
	}
}

// Plan foresees what applying hr would do. chartDir, if set, replaces its source.
func (p *Planner) Plan(ctx context.Context, hr *v1.HelmRelease, chartDir string) *Forecast {
	return p.PlanFrom(ctx, hr, Inputs{ChartDir: chartDir})
}

// PlanFrom is Plan with more that can stand in for the cluster and the chart's source.
func (p *Planner) PlanFrom(ctx context.Context, hr *v1.HelmRelease, from Inputs) *Forecast {
	return p.plan(ctx, fluxv1.DefOf(hr), from, func(ctx context.Context) (applied, live *model.Def, err error) {
		return fluxv1.Applied(ctx, p.services.accounts.Operator, hr)
	})
}
