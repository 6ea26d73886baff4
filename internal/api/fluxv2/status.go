package fluxv2

import (
	"cmp"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file turns an Outcome into a status. actionconditions.go has the conditions that
// tell of Helm's actions, and reported.go reads a status back.
//
// No text depends on a time or on a count of passes. The same Outcome thus leads to the
// status that is already stored, and an idle pass has nothing to write.

// Conclude sets the status that a pass leaves, and returns what that says. Write stores it.
func (r *Report) Conclude(outcome *model.Outcome) model.Reported {
	r.setKnownEarly(outcome)
	r.announceOutage(outcome.Chart)
	if requested := r.def.RequestedAt; requested != "" {
		r.status.LastHandledReconcileAt = requested
	}
	if outcome.Release != nil {
		r.setRelease(*outcome.Release)
	}
	switch {
	case outcome.Failure != nil:
		r.setFailed(*outcome.Failure, outcome.Release)
	case outcome.Suspended:
		r.status.ObservedGeneration = r.hr.Generation
	case outcome.Hold.Holds():
		r.setHeld(outcome.Hold)
	case outcome.Release != nil:
		r.setSynced(*outcome.Release)
	}
	if outcome.Release != nil && !outcome.Hold.Holds() {
		r.status.LastHandledForceAt = cmp.Or(r.hr.Annotations[helmv2.ForceRequestAnnotation], r.status.LastHandledForceAt)
	}
	if !outcome.Suspended {
		r.setDrift(outcome.Drift, outcome.DriftError)
	}
	r.setHealth(outcome.Health)
	return reportedOf(r.hr, &r.status)
}

// setKnownEarly sets the fields that a pass knows before it acts. It runs before each
// action, and again when the pass ends.
func (r *Report) setKnownEarly(outcome *model.Outcome) {
	if outcome.Chart != nil {
		r.chart = *outcome.Chart
	}
	r.setMoving(outcome.BegunMove)
	r.setCluster(outcome.Installed)
	wasUninstalled := outcome.Release != nil && outcome.Release.Attempts.Uninstalled
	if installed := outcome.Installed; installed != nil && installed.IsZero() && !wasUninstalled {
		r.status.History, r.status.Inventory, r.status.StorageNamespace = nil, nil, ""
	}
}

// setRelease sets all that follows from Helm's records, but for Ready, Reconciling and Stalled.
func (r *Report) setRelease(state model.ReleaseState) {
	status, attempts := &r.status, state.Attempts
	switch latest := r.latest(); {
	case state.History != nil:
		status.History, status.StorageNamespace = storedHistory(state.History, status.History), r.def.Release.Namespace
	case latest != nil && latest.Status == statusPendingInstall && state.Revision == 0:
		// The install that it stood for has made no record.
		status.History = nil
	}
	if state.Inventory != nil {
		status.Inventory = storedInventory(state.Inventory)
	}
	if r.def.RollbackTo != 0 {
		// The pass has read no chart and no values, so the fields that tell of the last attempt stay.
		r.remove(helmv2.RemediatedCondition)
		return
	}
	isNewChange := status.LastAttemptedGeneration != r.hr.Generation || status.LastAttemptedConfigDigest != state.ValuesDigest ||
		status.LastAttemptedRevision != r.chart.Version
	status.LastAttemptedGeneration, status.LastAttemptedConfigDigest = r.hr.Generation, state.ValuesDigest
	status.LastAttemptedRevision, status.LastAttemptedRevisionDigest = r.chart.Version, r.chart.OCIDigest
	status.LastAttemptedValuesChecksum, status.LastReleaseRevision = "", 0 //nolint:staticcheck // Flux clears these obsolete fields too.
	status.LastAttemptedReleaseAction = cmp.Or(helmv2.ReleaseAction(attempts.Action), status.LastAttemptedReleaseAction)
	status.LastHandledResetAt = cmp.Or(r.hr.Annotations[helmv2.ResetRequestAnnotation], status.LastHandledResetAt)
	if installs, upgrades := int64(attempts.InstallFailures), int64(attempts.UpgradeFailures); isNewChange || installs != status.InstallFailures || upgrades != status.UpgradeFailures {
		status.InstallFailures, status.UpgradeFailures, status.Failures = installs, upgrades, installs+upgrades
	}
	if state.Deploy != model.NotRun {
		status.ObservedPostRenderersDigest, status.ObservedCommonMetadataDigest = postRenderingDigests(&r.hr.Spec)
	}
	r.setActionConditions(state)
}

// setSynced is for a pass that has done all that can be done to the release for now.
func (r *Report) setSynced(state model.ReleaseState) {
	r.summarise()
	action, attempts := r.status.LastAttemptedReleaseAction, state.Attempts
	switch {
	case state.UpToDate:
		r.remove(meta.ReconcilingCondition, meta.StalledCondition)
		r.status.ObservedGeneration = r.hr.Generation
	case state.Cause == "":
		message := fmt.Sprintf("release %s is %s: %s; waiting up to its timeout", r.releaseName(), state.Status, state.Why)
		r.set(meta.ReadyCondition, unknown, reasonPendingRelease, message)
		r.setReconciling(meta.ProgressingReason, message)
	case !state.RetryAt.IsZero():
		r.setReconciling(meta.ProgressingWithRetryReason, fmt.Sprintf("the %s has failed, and will be tried again", action))
		if r.def.Remediation.Of(attempts.Action).RetryInterval > 0 {
			r.status.ObservedGeneration = r.hr.Generation
		}
	case attempts.NoRollbackTarget:
		r.setStalled(reasonMissingRollbackTarget, "the upgrade has failed, and "+state.Why)
		r.status.ObservedGeneration = r.hr.Generation
	default:
		failures := attempts.UpgradeFailures
		if action == helmv2.ReleaseActionInstall {
			failures = attempts.InstallFailures
		}
		r.setStalled(reasonRetriesExceeded, fmt.Sprintf("the %s has failed %d time(s), and %s", action, failures, state.Why))
		r.status.ObservedGeneration = r.hr.Generation
	}
	if ready := r.condition(meta.ReadyCondition); state.Conflict && ready != nil && state.Rollback == model.NotRun {
		ready.Reason = model.ReasonResourceConflict
	}
}

// setHeld leaves observedGeneration behind, so that helm-controller would still see the change.
func (r *Report) setHeld(hold model.GateVerdict) {
	ready, announced := unknown, hold.Event
	if hold.Reason == model.ReasonDependencyNotReady {
		ready, announced = no, hold.Message
	}
	r.set(meta.ReadyCondition, ready, hold.Reason, hold.Message)
	r.setReconciling(meta.ProgressingReason, hold.Message)
	if announced != "" && r.isNews(meta.ReadyCondition) {
		r.news = append(r.news, model.Event{Reason: hold.Reason, Message: announced})
	}
}

var stageReasons = map[model.Stage]string{
	model.StageFetchChart: helmv2.ArtifactFailedReason,
	model.StageValues:     reasonValuesError,
	model.StageDeploy:     helmv2.UpgradeFailedReason,
	model.StageRollback:   helmv2.RollbackFailedReason,
}

// setFailed is for a pass that an error ended. state is nil if it did not get as far as the records.
func (r *Report) setFailed(failure model.Failure, state *model.ReleaseState) {
	stageReason := stageReasons[failure.Stage]
	if failure.Stage == model.StageDeploy && (r.latest() == nil || (state != nil && (state.Revision == 0 || state.Status == statusUninstalled))) {
		stageReason = helmv2.InstallFailedReason
	}
	switch failure.Stage {
	case model.StageDeploy:
		r.remove(helmv2.RemediatedCondition)
		r.set(helmv2.ReleasedCondition, no, stageReason, failure.Message)
		r.status.Failures = max(r.status.Failures, 1)
	case model.StageRollback:
		r.set(helmv2.RemediatedCondition, no, stageReason, failure.Message)
	}
	reason := cmp.Or(failure.Reason, stageReason, reasonReconcileError)
	r.set(meta.ReadyCondition, no, reason, failure.Message)
	if r.isNews(meta.ReadyCondition) && reason != model.ReasonSourceNotReady {
		r.news = append(r.news, model.Event{Warning: true, Reason: reason, Message: failure.Message})
	}
	if !failure.Stalled || reason == model.ReasonSourceNotReady {
		r.setReconciling(meta.ProgressingWithRetryReason, failure.Message)
		return
	}
	r.setStalled(reason, failure.Message)
	// Once a generation counts as observed, a change of its post-renderers is no longer looked for.
	if r.latest() == nil || !postRenderingChanged(r.hr, &r.status) {
		r.status.ObservedGeneration = r.hr.Generation
	}
}

// setDrift sets the Drifted condition. checkError is why the objects could not be compared.
func (r *Report) setDrift(drift model.Drift, checkError string) {
	if len(drift.Repaired) > 0 {
		repaired := strings.Join(drift.Repaired, "; ")
		r.news = append(r.news,
			model.Event{Warning: true, Reason: helmv2.DriftDetectedReason, Message: "the objects differed from the manifest: " + repaired},
			model.Event{Reason: reasonDriftCorrected, Message: "repaired: " + repaired})
	}
	switch {
	case len(drift.Found) > 0:
		r.set(helmv2.DriftedCondition, yes, helmv2.DriftDetectedReason, strings.Join(drift.Found, "; "))
	case checkError != "":
		r.set(helmv2.DriftedCondition, unknown, reasonReconcileError, checkError)
	case drift.Checked:
		r.set(helmv2.DriftedCondition, no, helmv2.NoDriftDetectedReason, "the objects are as the deployed manifest says")
	default:
		r.remove(helmv2.DriftedCondition)
	}
	if len(drift.Found) > 0 && r.isNews(helmv2.DriftedCondition) {
		reason := helmv2.DriftDetectedReason
		if drift.Failed {
			reason = reasonDriftCorrectionFailed
		}
		r.news = append(r.news, model.Event{Warning: true, Reason: reason, Message: r.condition(helmv2.DriftedCondition).Message})
	}
}

// setHealth sets the condition Healthy, with an Event when it turns false.
func (r *Report) setHealth(health model.Health) {
	if health.Status == "" {
		r.remove(model.ConditionHealthy)
		return
	}
	r.set(model.ConditionHealthy, health.Status, health.Reason, health.Message())
	if health.Status == no && r.def.Reported.Health.Status != no {
		r.news = append(r.news, model.Event{Warning: true, Reason: model.EventUnhealthy, Message: health.Message()})
	}
}
