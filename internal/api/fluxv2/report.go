package fluxv2

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmoperator/helm-operator/internal/model"
)

const statusUninstalled = "uninstalled"

// Report writes the status and the Events of one pass.
type Report struct {
	adapter *Adapter
	// hr is the object as the pass found it, and def its Def.
	hr  *HelmRelease
	def *model.Def
	// status is what is to be written.
	status helmv2.HelmReleaseStatus
}

func (a *Adapter) newReport(hr *HelmRelease, def *model.Def) *Report {
	return &Report{adapter: a, hr: hr, def: def, status: *hr.Status.DeepCopy()}
}

func reportedOf(*HelmRelease) model.Reported { return model.Reported{} }

func (r *Report) Conclude(*model.Outcome) model.Reported { return model.Reported{} }
func (r *Report) Write(context.Context) error            { return nil }
func (r *Report) Starting(context.Context, *model.Outcome, model.Action, model.ReleaseState) error {
	return nil
}
func (r *Report) Finished(model.Action, time.Duration, error)         {}
func (r *Report) Waiting(context.Context, string) error               { return nil }
func (r *Report) MoveBegun(context.Context, string) error             { return nil }
func (r *Report) Uninstalling(context.Context, model.ReleaseID) error { return nil }
func (r *Report) Event(e model.Event)                                 { r.adapter.events.send(r.hr, event{Event: e}) }
