package chartsync

import (
	"context"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	inputs "github.com/helmoperator/helm-operator/internal/source"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// reportFetch sets ChartFetched for a chart that the pass has, if it has one.
func (p *pass) reportFetch(ctx context.Context, source inputs.Source, chart inputs.Chart) {
	switch {
	case chart.Chart == nil:
	case chart.Outage != nil:
		p.reportOutage(ctx, chart.Outage)
	default:
		p.report.Enter(v1.PhaseChartFetched, fmt.Sprintf("the chart was fetched from %s at %s", source.URL, source.Ref))
	}
}

func (p *pass) reportOutage(ctx context.Context, cause error) {
	p.report.SourceDown(redact.From(ctx).Scrub(cause.Error()))
	// No event tells when a chart repository is back.
	p.comeBackIn(conflictRecheck)
}

// outlastsOutage reports whether the release is still what was last asked for, although
// its source is down and this process has no chart of it, as after a restart. That is
// so if it was Ready for this very spec, and the values are still those in its record.
func (p *pass) outlastsOutage(ctx context.Context, fetchErr error) bool {
	if !inputs.IsOutage(fetchErr) || !p.report.IsReady() || p.hr.Status.ObservedGeneration != p.hr.Generation {
		return false
	}
	deployed, err := p.releases.Deployed(ctx, p.hr)
	if err != nil || deployed == nil {
		return false
	}
	values, err := p.inputs.Values(ctx, p.inputsRequest(p.hr, p.requestedAt), inputs.ChartFiles(deployed.ReadFile))
	if err != nil || !deployed.HasValues(values.Merged, p.hr.Spec.GetResetValues()) {
		return false
	}
	p.reportOutage(ctx, fetchErr)
	return true
}
