package fluxv2

import (
	"context"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Report writes the status and the Events of one pass.
type Report struct {
	adapter *Adapter
	// hr is the object as the pass found it, and def its Def.
	hr  *HelmRelease
	def *model.Def
	// status is what is to be written, and stored what the cluster is known to have.
	status helmv2.HelmReleaseStatus
	stored *helmv2.HelmReleaseStatus
	// uncertain is set after a write whose result is unknown. The next one is then sent
	// even if it seems to change nothing.
	uncertain bool

	// chart is that of the pass, once it has one.
	chart model.FetchedChart
	// finished is the action that has ended since the conditions were last set, if any.
	finished model.Action
	// news has the Events that are sent once the status that they tell of is stored.
	news []model.Event
}

func (a *Adapter) newReport(hr *HelmRelease, def *model.Def) *Report {
	return &Report{adapter: a, hr: hr, def: def, status: *hr.Status.DeepCopy(), stored: &hr.Status}
}

// Write stores what Conclude has set.
func (r *Report) Write(ctx context.Context) error { return r.flush(ctx) }

// flush writes the status, unless it is what the cluster has. It then sends the news.
func (r *Report) flush(ctx context.Context) error {
	r.setTimes()
	if r.uncertain || !sameStatus(r.status, *r.stored) {
		if err := r.adapter.controller.mayAct(r.hr); err != nil {
			return err
		}
		written, err := kind.WriteStatus(ctx, r.adapter.Clients, r.hr, &r.status)
		r.adapter.Wrote(r.def.Ref, written)
		r.uncertain = err != nil
		if err != nil {
			return err
		}
		r.stored = r.status.DeepCopy()
	}
	for _, each := range r.news {
		r.Event(each)
	}
	r.news = nil
	return nil
}

// sameStatus passes over the order of the conditions, which helm-controller has its own rule for.
func sameStatus(a, b helmv2.HelmReleaseStatus) bool {
	byType := func(a, b metav1.Condition) int { return strings.Compare(a.Type, b.Type) }
	a.Conditions, b.Conditions = slices.SortedFunc(slices.Values(a.Conditions), byType), slices.SortedFunc(slices.Values(b.Conditions), byType)
	return equality.Semantic.DeepEqual(a, b)
}

// Event sends an Event about the HelmRelease.
func (r *Report) Event(e model.Event) {
	if e.Reason == model.EventSynced {
		// The loop sends that one after an uninstall only.
		e.Reason = helmv2.UninstallSucceededReason
	}
	sent := event{
		Event: e, revision: r.status.LastAttemptedRevision, token: r.status.LastAttemptedConfigDigest,
		appVersion: r.chart.AppVersion, ociDigest: r.status.LastAttemptedRevisionDigest,
	}
	if latest := r.latest(); latest != nil && (e.Reason == helmv2.RollbackSucceededReason || e.Reason == helmv2.UninstallSucceededReason) {
		sent.revision, sent.appVersion, sent.ociDigest = latest.ChartVersion, latest.AppVersion, latest.OCIDigest
	}
	r.adapter.events.send(r.hr, sent)
}

// latest returns the newest snapshot of the status that is to be written, or nil.
func (r *Report) latest() *helmv2.Snapshot {
	r.status.History = slices.DeleteFunc(r.status.History, func(s *helmv2.Snapshot) bool { return s == nil })
	return r.status.History.Latest()
}
