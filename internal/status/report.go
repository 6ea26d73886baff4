// Package status is the one writer of a HelmRelease's status and Events. It
// writes only what changed.
package status

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// The reasons of Events. The first two are Flux v1's.
const (
	EventSynced     = "ReleaseSynced"
	EventFailed     = "FailedReleaseSync"
	EventOrphaned   = "ReleaseOrphaned"
	EventSourceDown = "SourceUnavailable"
	EventValues     = "ValuesWarning"
)

// Writer holds what all reports share.
type Writer struct {
	Clients *cluster.Clients
	Events  record.EventRecorder
	Logger  log.Logger
	// Wrote is told of each write: its result, or nil if that is unknown.
	Wrote func(key types.NamespacedName, result *v1.HelmRelease)
}

// Report gathers the status of one pass.
type Report struct {
	// HelmReleaseStatus is the status as it should be written.
	v1.HelmReleaseStatus

	writer *Writer
	hr     *v1.HelmRelease
	stored *v1.HelmReleaseStatus
	// unsure is set while the cluster may have another status than stored.
	unsure bool
}

// Begin starts a report on the generation of hr. Errors must be scrubbed of
// secrets before they reach it: the rest of a message must not vary with what a
// pass happens to have read.
func (w *Writer) Begin(hr *v1.HelmRelease) *Report {
	report := &Report{HelmReleaseStatus: *hr.Status.DeepCopy(), writer: w, hr: hr, stored: &hr.Status}
	// A plan stands only as long as each pass finds it again.
	report.ObservedGeneration, report.Plan = hr.Generation, nil
	report.LastHandledReconcileAt = hr.Annotations[v1.RequestedAtAnnotation]
	return report
}

// Enter moves to a phase and sets its conditions.
func (r *Report) Enter(phase v1.Phase, message string) { r.EnterBecause(phase, "", message) }

// EnterBecause is Enter with a reason that is more exact than the phase.
func (r *Report) EnterBecause(phase v1.Phase, reason, message string) {
	r.Phase = phase
	for _, setting := range conditionsOf[phase] {
		r.set(setting.condition, setting.status, cmp.Or(reason, string(phase)), message)
	}
	if phase == v1.PhaseSucceeded {
		r.Remove(v1.ConditionRolledBack)
		r.RollbackCount = 0
	}
}

// Progressing says that work is under way.
func (r *Report) Progressing(reason, message string) {
	r.summarise(unknown, v1.ConditionReconciling, reason, message)
}

// Retrying says that something failed and will be tried again.
func (r *Report) Retrying(reason, message string) {
	r.summarise(no, v1.ConditionReconciling, reason, message)
}

// Stalled says that something failed and needs someone to act.
func (r *Report) Stalled(reason, message string) {
	r.summarise(no, v1.ConditionStalled, reason, message)
}

// Ready says that the release is as desired.
func (r *Report) Ready(message string) { r.summarise(yes, "", string(v1.PhaseSucceeded), message) }

// Suspended keeps Ready as it stood, and says why nothing happens.
func (r *Report) Suspended() {
	r.Renaming = ""
	status := unknown
	if ready := r.Condition(v1.ConditionReady); ready != nil {
		status = ready.Status
	}
	r.summarise(status, "", v1.ReasonSuspended, "the release is left as it is while spec.suspend is true")
}

// summarise sets Ready. Under kstatus the other two are present only when true.
func (r *Report) summarise(ready metav1.ConditionStatus, abnormal v1.ConditionType, reason, message string) {
	r.set(v1.ConditionReady, ready, reason, message)
	for _, kind := range []v1.ConditionType{v1.ConditionReconciling, v1.ConditionStalled} {
		if kind == abnormal {
			r.set(kind, yes, reason, message)
		} else {
			r.Remove(kind)
		}
	}
}

func (r *Report) set(kind v1.ConditionType, status metav1.ConditionStatus, reason, message string) {
	condition := v1.Condition{Type: kind, Status: status, Reason: reason, Message: redact.Presentable(message)}
	if existing := r.Condition(kind); existing != nil {
		*existing = condition
	} else {
		r.Conditions = append(r.Conditions, condition)
	}
}

// Remove drops a condition.
func (r *Report) Remove(kind v1.ConditionType) {
	r.Conditions = slices.DeleteFunc(r.Conditions, func(c v1.Condition) bool { return c.Type == kind })
}

// Flush writes the status, unless it is what the cluster has.
func (r *Report) Flush(ctx context.Context) error {
	r.stampTimes()
	if !r.unsure && equality.Semantic.DeepEqual(&r.HelmReleaseStatus, r.stored) {
		return nil
	}
	// No resourceVersion: an edit of the spec must not cost this pass its
	// report. The UID keeps it off a successor of the same name.
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"test", "/metadata/uid", r.hr.UID}, {"add", "/status", r.HelmReleaseStatus}})
	if err != nil {
		return err
	}
	written, err := r.writer.Clients.HelmReleases(r.hr.Namespace).Patch(ctx, r.hr.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	if err != nil {
		r.unsure = true
		r.writer.Wrote(r.hr.Key(), nil)
		return fmt.Errorf("writing the status: %w", err)
	}
	r.stored, r.unsure = r.DeepCopy(), false
	r.writer.Wrote(r.hr.Key(), written)
	return nil
}

// BeginRename stores the id at once.
func (r *Report) BeginRename(ctx context.Context, id string) error {
	r.Renaming = id
	return r.flushOnly(ctx, func(early *Report) { early.Renaming = id })
}

// BeginUninstall has Ready stop saying that the release is deployed. A failure that
// it reports stays, or each retry would hide the cause for a while.
func (r *Report) BeginUninstall(ctx context.Context, release types.NamespacedName) error {
	if ready := r.stored.Condition(v1.ConditionReady); ready != nil && ready.Reason == v1.ReasonUninstallFailed {
		return nil
	}
	message := fmt.Sprintf("uninstalling release %s", release)
	r.Progressing(v1.ReasonUninstalling, message)
	return r.flushOnly(ctx, func(early *Report) { early.Progressing(v1.ReasonUninstalling, message) })
}

// Waiting adds what the action under way is waiting for to the stored message of Ready.
func (r *Report) Waiting(ctx context.Context, what string) error {
	const waiting = "; waiting for "
	ready := r.stored.Condition(v1.ConditionReady)
	if ready == nil || ready.Status != unknown {
		return nil
	}
	action, _, _ := strings.Cut(ready.Message, waiting)
	return r.flushOnly(ctx, func(early *Report) { early.Progressing(ready.Reason, action+waiting+what) })
}

// flushOnly stores one change, and none of the rest of the report. A status that had
// moved on to this generation would free the old release's claims before its teardown.
func (r *Report) flushOnly(ctx context.Context, change func(*Report)) error {
	early := &Report{HelmReleaseStatus: *r.stored.DeepCopy(), writer: r.writer, hr: r.hr, stored: r.stored}
	change(early)
	err := early.Flush(ctx)
	r.stored, r.unsure = early.stored, r.unsure || early.unsure
	return err
}

// stampTimes dates what differs from the stored status, and sorts the conditions.
func (r *Report) stampTimes() {
	now := new(metav1.Now().Rfc3339Copy())
	for i := range r.Conditions {
		next := &r.Conditions[i]
		next.LastTransitionTime, next.LastUpdateTime = now, now
		if before := r.stored.Condition(next.Type); before != nil && before.Status == next.Status {
			next.LastTransitionTime = before.LastTransitionTime
			if before.Reason == next.Reason && before.Message == next.Message {
				next.LastUpdateTime = before.LastUpdateTime
			}
		}
	}
	slices.SortStableFunc(r.Conditions, func(a, b v1.Condition) int { return cmp.Compare(a.Type, b.Type) })
}

// IsReady reports whether the release is as desired.
func (r *Report) IsReady() bool {
	ready := r.Condition(v1.ConditionReady)
	return ready != nil && ready.Reason == string(v1.PhaseSucceeded)
}

// News reports whether Ready says something that it did not say before the pass.
func (r *Report) News() bool {
	before, after := r.hr.Status.Condition(v1.ConditionReady), r.Condition(v1.ConditionReady)
	return after != nil && (before == nil || before.Status != after.Status || before.Message != after.Message)
}

// Announce sends an Event and logs a line if there is news.
func (r *Report) Announce() {
	switch ready := r.Condition(v1.ConditionReady); {
	case !r.News() || ready.Status == unknown || ready.Reason == v1.ReasonSuspended || r.Plan != nil:
	case ready.Status == yes:
		r.Event(corev1.EventTypeNormal, EventSynced, ready.Message)
	default:
		r.Event(corev1.EventTypeWarning, EventFailed, ready.Message)
	}
}

// Event sends an Event about the HelmRelease, and logs it.
func (r *Report) Event(kind, reason, message string) {
	message = redact.Presentable(message)
	r.writer.Events.Event(r.hr, kind, reason, message)
	logger := level.Info(r.writer.Logger)
	if kind == corev1.EventTypeWarning {
		logger = level.Warn(r.writer.Logger)
	}
	_ = logger.Log("helmrelease", r.hr.Key().String(), "event", reason, "msg", message)
}
