package fluxv1

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// This file turns an Outcome into a status. A new field is declared in v1.HelmReleaseStatus,
// and set in Conclude or, if it is to be written before an action too, in setKnownEarly.
//
// One that only copies from the object is set in Writer.Begin. If later passes need to
// read the field, reportedOf hands it to them.
//
// No text depends on a time or on a count of passes. The same Outcome thus leads to the
// status that is already stored, and an idle pass has nothing to write.

// Conclude sets the status that a pass leaves, and returns what that says. Write stores it.
func (r *Report) Conclude(outcome *model.Outcome) model.Reported {
	r.setKnownEarly(outcome)
	r.status.BoundResources = outcome.BoundCRDs
	switch {
	case outcome.Suspended:
		r.setSuspended()
	case outcome.Hold.Holds():
		r.setHeld(outcome)
	case outcome.Release != nil && outcome.Failure == nil:
		r.setSynced(*outcome.Release, revisionOf(outcome))
	case outcome.Release != nil:
		r.setRelease(*outcome.Release)
	}
	if outcome.Release != nil && !outcome.Hold.Holds() {
		r.status.LastHandledForceAt = cmp.Or(r.hr.Annotations[v1.ForceAtAnnotation], r.status.LastHandledForceAt)
	}
	r.setDrift(outcome.Drift, outcome.DriftError)
	r.setHealth(outcome.Health)
	if outcome.Failure != nil {
		r.setFailed(*outcome.Failure, revisionOf(outcome))
	}
	return reportedOf(&r.status.HelmReleaseStatus)
}

// setKnownEarly sets the fields that a pass knows before it acts. It runs before each
// action, and again when the pass ends.
func (r *Report) setKnownEarly(outcome *model.Outcome) {
	if outcome.Chart != nil && !r.chartIsSet {
		// setChart sets the phase to ChartFetched. It runs only once, or it would overwrite
		// the phase that an action has set since.
		r.chartIsSet = true
		r.setChart(*outcome.Chart)
	}
	if installed := outcome.Installed; installed != nil {
		r.status.ReleaseCluster, r.status.ReleaseNamespace, r.status.ReleaseName = installed.Cluster, installed.Namespace, installed.Name
		if installed.IsZero() {
			r.status.ReleaseStatus = ""
		}
	}
	r.status.Plan = (*v1.Plan)(outcome.Plan)
	r.status.Renaming = outcome.BegunMove
}

func revisionOf(outcome *model.Outcome) string {
	if outcome.Chart == nil {
		return ""
	}
	return outcome.Chart.Revision
}

func (r *Report) setChart(chart model.FetchedChart) {
	if chart.Outage == "" {
		r.status.enter(v1.PhaseChartFetched, fmt.Sprintf("the chart was fetched from %s at %s", chart.URL, chart.Ref))
		return
	}
	// The release does not suffer from the outage, so the phase and Ready are left alone.
	// The message keeps the first error of the outage, because the wording of the error
	// varies from try to try, and each new wording would cost a write.
	const prefix = "the source is unavailable, and its last good chart stays in use: "
	message := prefix + chart.Outage
	if before := r.hr.Status.Condition(v1.ConditionChartFetched); before != nil && strings.HasPrefix(before.Message, prefix) {
		message = before.Message
	} else {
		r.Event(model.Event{Warning: true, Reason: eventSourceDown, Message: message})
	}
	r.status.set(v1.ConditionChartFetched, no, string(v1.PhaseChartFetchFailed), message)
}

// setSuspended keeps the status of Ready, and says why nothing happens.
func (r *Report) setSuspended() {
	ready := unknown
	if before := r.status.Condition(v1.ConditionReady); before != nil {
		ready = before.Status
	}
	r.status.setReady(ready, "", v1.ReasonSuspended, "the release is left as it is while spec.suspend is true")
}

func (r *Report) setHeld(outcome *model.Outcome) {
	hold := outcome.Hold
	var lastFailure string
	if outcome.Release != nil {
		r.setRelease(*outcome.Release)
		lastFailure = outcome.Release.Cause
	}
	if lastFailure == "" {
		r.status.progressing(hold.Reason, hold.Message)
	} else {
		r.status.retrying(hold.Reason, lastFailure+"; "+hold.Message)
	}
	if hold.Event != "" && r.readyChanged() {
		r.Event(model.Event{Reason: hold.Reason, Message: hold.Event})
	}
}

// setRelease goes through the phases that led to a release's state, so that each
// condition tells of its own step and the phase is that of the last.
func (r *Report) setRelease(state model.ReleaseState) {
	r.status.ReleaseStatus, r.status.RollbackCount = state.Status, int64(state.Rollbacks)
	switch state.Deploy {
	case model.Passed:
		r.status.enter(v1.PhaseDeployed, "the chart was deployed")
	case model.Failed:
		r.status.enter(v1.PhaseDeployFailed, state.Cause)
	}
	switch state.Tests {
	case model.Passed:
		r.status.enter(v1.PhaseTested, "the chart's tests passed")
	case model.Failed:
		r.status.enter(v1.PhaseTestFailed, state.Cause)
	default:
		r.status.remove(v1.ConditionTested)
	}
	switch state.Rollback {
	case model.Passed:
		restored := "the last good revision"
		if asked := r.hr.Spec.RollbackTo; asked != 0 {
			restored, r.status.Revision = fmt.Sprint("revision ", asked), state.Restored
		}
		r.status.enter(v1.PhaseRolledBack, restored+" was restored")
	case model.Failed:
		r.status.enter(v1.PhaseRollbackFailed, state.RollbackCause)
	}
}

// setSynced is for a pass that has done all that can be done to the release for now.
func (r *Report) setSynced(state model.ReleaseState, revision string) {
	ready := r.status.Condition(v1.ConditionReady)
	wasUpToDate := ready != nil && ready.Reason == string(v1.PhaseSucceeded) && r.hr.Status.ObservedGeneration == r.hr.Generation
	r.setRelease(state)

	wanted := r.hr.WantedRelease()
	switch {
	case state.UpToDate:
		// A commit that leaves the chart as it is must cause no write.
		if !wasUpToDate {
			r.status.Revision, r.status.LastAttemptedRevision = revision, revision
		}
		message := fmt.Sprintf("release %s is deployed at revision %d", wanted, state.Revision)
		r.status.enter(v1.PhaseSucceeded, message)
		r.status.remove(v1.ConditionRolledBack)
		r.status.RollbackCount = 0
		r.status.setReady(yes, "", string(v1.PhaseSucceeded), message)
	case state.Cause == "":
		r.status.progressing(v1.ReasonReleaseBusy, fmt.Sprintf("release %s is %s: %s; waiting up to spec.timeout", wanted, state.Status, state.Why))
	default:
		r.setAttemptFailed(state)
	}
}

// setAttemptFailed is for a failed install, upgrade or test. It says what happens next.
func (r *Report) setAttemptFailed(state model.ReleaseState) {
	reason, next := string(r.status.Phase), "will retry"
	if state.Conflict {
		reason = v1.ReasonResourceConflict
	}
	if state.RetryAt.IsZero() {
		next = state.Why + ": change the chart or the spec, or set the annotation " + v1.RequestedAtAnnotation
	}
	switch {
	case state.Rollback == model.Passed:
		next = "rolled back; " + next
	case state.Rollback == model.Failed:
		next = "the rollback failed too: " + state.RollbackCause + "; " + next
	case !state.Owned:
		next = "uninstalled; " + next
	}
	message := state.Cause + " (" + next + ")"
	if state.RetryAt.IsZero() {
		r.status.stalled(reason, message)
	} else {
		r.status.retrying(reason, message)
	}
}

var failedPhases = map[model.Stage]v1.Phase{
	model.StageFetchChart: v1.PhaseChartFetchFailed,
	model.StageDeploy:     v1.PhaseDeployFailed,
	model.StageRollback:   v1.PhaseRollbackFailed,
}

// setFailed is for a pass that an error ended.
func (r *Report) setFailed(failure model.Failure, revision string) {
	phase := cmp.Or(failedPhases[failure.Stage], v1.PhaseFailed)
	reason := cmp.Or(failure.Reason, string(phase))
	r.status.enterBecause(phase, reason, failure.Message)
	if failure.Stage == model.StageDeploy {
		r.status.LastAttemptedRevision = revision
	}
	if failure.Stalled {
		r.status.stalled(reason, failure.Message)
	} else {
		r.status.retrying(reason, failure.Message)
	}
}

// reportedOf goes the other way: it is what later passes may know of a status.
func reportedOf(status *v1.HelmReleaseStatus) model.Reported {
	reported := model.Reported{
		ObservedGeneration: status.ObservedGeneration, Revision: status.Revision,
		Plan: (*model.HeldPlan)(status.Plan), BegunMove: status.Renaming,
		Conditions: make([]model.Condition, len(status.Conditions)),
	}
	for i, each := range status.Conditions {
		reported.Conditions[i] = conditionOf(each)
		if each.Type == v1.ConditionHealthy && each.LastTransitionTime != nil {
			reported.Health = model.HealthOf(reported.Conditions[i], each.LastTransitionTime.Time)
		}
		if each.Type == v1.ConditionReady && reported.Ready.Type == "" {
			reported.Ready = reported.Conditions[i]
		}
	}
	return reported
}
