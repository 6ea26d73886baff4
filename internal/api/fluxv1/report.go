package fluxv1

import (
	"context"
	"time"

	"github.com/go-kit/log"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Writer holds what all Reports share.
type Writer struct {
	Clients *cluster.Clients
	Events  record.EventRecorder
	Logger  log.Logger
	Clock   clock.PassiveClock
	// Wrote is told of each write: its result, or nil if that is unknown.
	Wrote func(ref model.Ref, result *v1.HelmRelease)
}

// Report writes the status and the Events of one pass.
type Report struct {
	writer *Writer
	// hr is the object as the pass found it.
	hr *v1.HelmRelease
	// status is what is to be written, and stored what the cluster is known to have.
	status status
	stored *v1.HelmReleaseStatus
	// uncertain is set after a write whose result is unknown. The next one is then sent
	// even if it seems to change nothing.
	uncertain  bool
	chartIsSet bool
}

// Begin starts a report on the present generation of hr.
func (w *Writer) Begin(hr *v1.HelmRelease) *Report {
	report := &Report{writer: w, hr: hr, status: status{*hr.Status.DeepCopy()}, stored: &hr.Status}
	report.status.ObservedGeneration = hr.Generation
	report.status.LastHandledReconcileAt = hr.Annotations[v1.RequestedAtAnnotation]
	return report
}

// ApplyChartObject does nothing: the spec says all about the chart, and needs no other object.
func (*Report) ApplyChartObject(context.Context) error { return nil }

// DeleteChartObject does nothing, for the same reason.
func (*Report) DeleteChartObject(context.Context) error { return nil }

// Finished does nothing: Write sends the one Event of a pass, and the status has no durations.
func (*Report) Finished(model.Action, time.Duration, error) {}

// Write stores what Conclude has set, and then sends an Event if Ready has news.
func (r *Report) Write(ctx context.Context) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	r.announceReady()
	return nil
}

// flush writes the status, unless it is what the cluster has.
func (r *Report) flush(ctx context.Context) error {
	r.status.setTimes(r.stored, r.writer.Clock.Now())
	next := &r.status.HelmReleaseStatus
	if !r.uncertain && equality.Semantic.DeepEqual(next, r.stored) {
		return nil
	}
	written, err := kind.WriteStatus(ctx, r.writer.Clients, r.hr, next)
	if err != nil {
		r.uncertain = true
		r.writer.Wrote(RefOf(r.hr.Key()), nil)
		return err
	}
	r.stored, r.uncertain = next.DeepCopy(), false
	r.writer.Wrote(RefOf(r.hr.Key()), written)
	return nil
}
