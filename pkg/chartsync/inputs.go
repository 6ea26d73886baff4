package chartsync

import (
	"context"
	"errors"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// inputs are the chart and the values of a HelmRelease.
type inputs struct {
	chart   source.Chart
	request release.Request
	// warnings tell of values that may not be what the user meant.
	warnings []string
	// These are for a plan. isIncomplete is set if some values could not be read, and
	// isProvisional if the operator would come to another plan id.
	isIncomplete, isProvisional bool
}

// readInputs reads the chart and the values. If only the values fail, the chart is set.
func readInputs(ctx context.Context, sources *source.Resolver, request source.Request, from *source.Checkout) (inputs, error) {
	chart, err := from.Chart(ctx, request.NotBefore)
	if err != nil {
		return inputs{}, chartFailure(err)
	}
	values, err := sources.Values(ctx, request, chart)
	if err != nil {
		return inputs{chart: chart}, &failure{stage: model.StageValues, err: err}
	}
	return inputs{
		chart: chart, warnings: values.Warnings, isIncomplete: values.Incomplete, isProvisional: values.Provisional,
		request: release.Request{
			Def: request.Def, Chart: chart.Chart, ChartName: chart.Name(), ChartVersion: chart.Version(), OCIDigest: chart.OCIDigest,
			ChartSize: chart.Size(), Commit: chart.Commit, Values: values.Merged, Salt: values.Salt,
		},
	}, nil
}

// chartFailure is the failure of a pass that did not get its chart.
func chartFailure(err error) *failure {
	failed := &failure{stage: model.StageFetchChart, err: err}
	if known, ok := errors.AsType[*model.SourceError](err); ok {
		failed.reason, failed.stalled, failed.awaited = known.Reason, known.Stalled, known.Awaited
	}
	return failed
}

// inputRequest asks for the inputs of def, which may be another HelmRelease than the pass's
// own. The pass subscribes to each object that is read for it.
func (p *pass) inputRequest(def *model.Def, notBefore time.Time) source.Request {
	return source.Request{Def: def, NotBefore: notBefore, Unwatched: p.next.poll, Again: p.next.in, Reading: func(object source.Object) {
		p.next.onChangeOf(objectInput(object))
		p.next.pollUnlessWatched(object.Namespace)
	}}
}

// noteChart puts the chart into the outcome, if the pass has got one.
func noteChart(ctx context.Context, p *pass, from source.Source, chart source.Chart) {
	if chart.Chart == nil {
		return
	}
	p.outcome.Chart = &model.FetchedChart{
		URL: from.URL, Ref: from.Ref, Revision: chart.Revision,
		Name: chart.Name(), Version: chart.Version(), AppVersion: chart.AppVersion(), OCIDigest: chart.OCIDigest,
	}
	if chart.Outage != nil {
		noteOutage(ctx, p, chart.Outage)
	}
}

// noteOutage puts into the outcome that the chart's source is down.
func noteOutage(ctx context.Context, p *pass, cause error) {
	if p.outcome.Chart == nil {
		p.outcome.Chart = &model.FetchedChart{}
		if history := p.def.Reported.History; len(history) > 0 {
			last := history[0]
			p.outcome.Chart = &model.FetchedChart{Name: last.ChartName, Version: last.ChartVersion, AppVersion: last.AppVersion, OCIDigest: last.OCIDigest}
		}
	}
	p.outcome.Chart.Outage = redact.From(ctx).Scrub(cause.Error())
	// Nothing tells when a chart repository is back.
	p.next.in(recheckInterval)
}

// unaffectedByOutage is for a process that has no chart of a source that is down, as after
// a restart. It reports whether the release is still what was last asked for. That is so
// if it was ready for this very spec, and the values are still those in its record.
func (r *reconciler) unaffectedByOutage(ctx context.Context, p *pass, fetchErr error) bool {
	if !source.IsOutage(fetchErr) || !p.def.Reported.Succeeded() || !p.def.IsObserved() {
		return false
	}
	// An edit of a source object asks for another chart, and leaves the HelmRelease's generation as it is.
	if held := r.clones.get(p.def.Release); p.def.Chart.Object != nil && held != nil && held.moved {
		return false
	}
	deployed, err := p.cluster.releases.Deployed(ctx, p.def)
	if err != nil || deployed == nil {
		return false
	}
	values, err := r.sources.Values(ctx, p.inputRequest(p.def, p.requestedAt), source.ChartFiles(deployed.ReadFile))
	return err == nil && deployed.HasValues(values.Merged, !p.def.ReuseValues)
}
