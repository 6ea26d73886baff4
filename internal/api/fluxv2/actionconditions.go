package fluxv2

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file has Released, TestSuccess and Remediated, and makes Ready from them.

// actionConditions names the condition that tells of each action.
var actionConditions = map[model.Action]string{
	model.Install: helmv2.ReleasedCondition, model.Upgrade: helmv2.ReleasedCondition, model.Test: helmv2.TestSuccessCondition,
	model.Rollback: helmv2.RemediatedCondition, model.Uninstall: helmv2.RemediatedCondition,
}

// setActionConditions sets the three conditions, and adds the action that has just finished to the news.
func (r *Report) setActionConditions(state model.ReleaseState) {
	finished := actionConditions[r.finished]
	r.finished = ""
	// Without a new action or revision, a message stays as it is, even if helm-controller wrote it.
	renewed := state.Inventory != nil
	set := func(conditionType string, status metav1.ConditionStatus, reason, message string) {
		before := r.condition(conditionType)
		if before != nil && before.Status == status && before.Reason == reason && conditionType != finished && (!renewed || state.Cause != "") {
			message = before.Message
		}
		r.set(conditionType, status, reason, message)
		if conditionType == finished && status != unknown {
			r.news = append(r.news, model.Event{Warning: status == no, Reason: reason, Message: r.condition(conditionType).Message})
		}
	}
	if state.Deploy == model.NotRun {
		// Nothing has been tried at what is wanted now, so they go on telling of the last change.
		return
	}
	r.setReleased(state, set)
	r.setTestSuccess(state, set)
	r.setRemediated(state, set)
}

// setter sets one condition.
type setter func(conditionType string, status metav1.ConditionStatus, reason, message string)

func (r *Report) setReleased(state model.ReleaseState, set setter) {
	action, succeeded, failed := helmv2.ReleaseActionUpgrade, helmv2.UpgradeSucceededReason, helmv2.UpgradeFailedReason
	if last := r.status.LastAttemptedReleaseAction; last == helmv2.ReleaseActionInstall || (last == "" && state.Revision == 1) {
		action, succeeded, failed = helmv2.ReleaseActionInstall, helmv2.InstallSucceededReason, helmv2.InstallFailedReason
	}
	if state.Deploy == model.Passed {
		set(helmv2.ReleasedCondition, yes, succeeded, fmt.Sprintf("Helm %s succeeded: %s", action, r.describeLatest()))
		return
	}
	set(helmv2.ReleasedCondition, no, failed, fmt.Sprintf("Helm %s failed: release %s, chart %s@%s: %s", action, r.releaseName(), r.chart.Name, r.chart.Version, state.Cause))
}

func (r *Report) setTestSuccess(state model.ReleaseState, set setter) {
	switch {
	case !r.def.Test.Enable:
		r.remove(helmv2.TestSuccessCondition)
	case state.Deploy == model.Failed:
		r.remove(helmv2.TestSuccessCondition)
	case state.Tests == model.Passed:
		set(helmv2.TestSuccessCondition, yes, helmv2.TestSucceededReason, fmt.Sprintf("Helm test succeeded: %s, %d test hook(s)", r.describeLatest(), len(r.latest().GetTestHooks())))
	case state.Tests == model.Failed:
		set(helmv2.TestSuccessCondition, no, helmv2.TestFailedReason, fmt.Sprintf("Helm test failed: release %s, chart %s@%s: %s", r.releaseName(), r.chart.Name, r.chart.Version, state.Cause))
	default:
		set(helmv2.TestSuccessCondition, unknown, reasonAwaitingTests, "the tests have yet to run: "+r.describeLatest())
	}
}

func (r *Report) setRemediated(state model.ReleaseState, set setter) {
	switch {
	case state.Attempts.Uninstalled:
		set(helmv2.RemediatedCondition, yes, helmv2.UninstallSucceededReason, fmt.Sprintf("Helm uninstall succeeded: release %s is gone, after: %s", r.releaseName(), state.Cause))
	case state.Rollback == model.Passed:
		set(helmv2.RemediatedCondition, yes, helmv2.RollbackSucceededReason, fmt.Sprintf("Helm rollback succeeded: %s, after: %s", r.describeLatest(), state.Cause))
	case state.Rollback == model.Failed:
		set(helmv2.RemediatedCondition, no, helmv2.RollbackFailedReason, fmt.Sprintf("Helm rollback failed: release %s: %s, after: %s", r.releaseName(), state.RollbackCause, state.Cause))
	default:
		r.remove(helmv2.RemediatedCondition)
	}
}

// summarise has Ready repeat the condition of the last action that counts.
func (r *Report) summarise() {
	for _, conditionType := range []string{helmv2.RemediatedCondition, helmv2.TestSuccessCondition, helmv2.ReleasedCondition} {
		last := r.condition(conditionType)
		if last == nil || (conditionType == helmv2.TestSuccessCondition && !r.def.Test.Counts()) {
			continue
		}
		status := last.Status
		if conditionType == helmv2.RemediatedCondition {
			status = no
		}
		r.set(meta.ReadyCondition, status, last.Reason, last.Message)
		return
	}
}

// releaseName names the wanted release as Flux does, by the namespace of its objects.
func (r *Report) releaseName() string { return r.def.TargetNamespace + "/" + r.def.Release.Name }

func (r *Report) describeLatest() string {
	latest := r.latest()
	if latest == nil {
		return fmt.Sprintf("release %s has the chart that it was found with", r.releaseName())
	}
	return fmt.Sprintf("release %s has chart %s", latest.FullReleaseName(), latest.VersionedChartName())
}
