package fluxv1

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-kit/log"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	// The patch names no resourceVersion, because an edit of the spec must not cost this
	// pass its report. The UID keeps it off a new object of the same name.
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"test", "/metadata/uid", r.hr.UID}, {"add", "/status", next}})
	if err != nil {
		return err
	}
	written, err := HelmReleases(r.writer.Clients, r.hr.Namespace).Patch(ctx, r.hr.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	if err != nil {
		r.uncertain = true
		r.writer.Wrote(RefOf(r.hr.Key()), nil)
		return fmt.Errorf("writing the status: %w", err)
	}
	r.stored, r.uncertain = next.DeepCopy(), false
	r.writer.Wrote(RefOf(r.hr.Key()), written)
	return nil
}
