package fluxv2

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmoperator/helm-operator/internal/model"
)

// announceOutage sends one Event when the source of a chart that is fetched directly goes down.
// Flux shows that in the source's status, which nobody writes then, and the HelmRelease stays ready.
func (r *Report) announceOutage(chart *model.FetchedChart) {
	if chart == nil || !r.adapter.options.DirectSources {
		return
	}
	announced := &r.adapter.Sources.outages
	if chart.Outage == "" {
		announced.Delete(r.hr.Key())
		return
	}
	_, known := announced.LoadOrStore(r.hr.Key(), true)
	if !known {
		r.news = append(r.news, model.Event{Warning: true, Reason: helmv2.ArtifactFailedReason, Message: "the release keeps its chart: " + chart.Outage})
	}
}
