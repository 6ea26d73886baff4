package fluxv2

import (
	"regexp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Flux's CRD has no field for a plan, so it is read back from the message of a condition.
var (
	heldPlanMessage  = regexp.MustCompile(`^plan ([0-9a-f]+) \(([^)]*)\) `)
	begunMoveMessage = regexp.MustCompile(`^plan ([0-9a-f]+) `)
)

// reportedOf is what later passes may know of a status of the HelmRelease.
func reportedOf(hr *HelmRelease, status *helmv2.HelmReleaseStatus) model.Reported {
	reported := model.Reported{
		ObservedGeneration: status.ObservedGeneration, Plan: heldPlanOf(status), History: snapshotsIn(status.History), Attempt: attemptOf(hr, status),
	}
	if len(reported.History) > 0 {
		reported.Revision = reported.History[0].ChartVersion
	}
	for _, each := range status.Conditions {
		condition := conditionOf(each)
		reported.Conditions = append(reported.Conditions, condition)
		switch each.Type {
		case meta.ReadyCondition:
			// status.observedGeneration lags until a pass has come to its end. Ready does not.
			reported.Ready, reported.ObservedGeneration = condition, max(status.ObservedGeneration, each.ObservedGeneration)
		case model.ConditionHealthy:
			reported.Health = model.HealthOf(condition, each.LastTransitionTime.Time)
		case movingCondition:
			if found := begunMoveMessage.FindStringSubmatch(each.Message); found != nil {
				reported.BegunMove = found[1]
			}
		}
	}
	switch {
	case hr.Spec.Suspend && reported.Ready.Type != "" && reported.Ready.Reason != model.ReasonReleaseClaimConflict && reported.Ready.Reason != model.ReasonChartClaimConflict:
		reported.Ready.Reason = model.ReasonSuspended
	case reported.Ready.Status == yes:
		reported.Ready.Reason = model.ReasonSucceeded
	}
	return reported
}

func heldPlanOf(status *helmv2.HelmReleaseStatus) *model.HeldPlan {
	ready := apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition)
	if ready == nil || (ready.Reason != model.ReasonAwaitingApproval && ready.Reason != model.ReasonOutsideWindow) {
		return nil
	}
	if found := heldPlanMessage.FindStringSubmatch(ready.Message); found != nil {
		return &model.HeldPlan{ID: found[1], Summary: found[2]}
	}
	return nil
}

func attemptOf(hr *HelmRelease, status *helmv2.HelmReleaseStatus) model.Attempt {
	attempt := model.Attempt{
		Generation: status.LastAttemptedGeneration, ChartVersion: status.LastAttemptedRevision, ValuesDigest: status.LastAttemptedConfigDigest,
		Action: model.Action(status.LastAttemptedReleaseAction), PostRenderingChanged: postRenderingChanged(hr, status),
	}
	if openRequest(hr, helmv2.ResetRequestAnnotation, status.LastHandledResetAt) == "" {
		attempt.InstallFailures, attempt.UpgradeFailures = int(status.InstallFailures), int(status.UpgradeFailures)
	}
	for _, conditionType := range []string{helmv2.TestSuccessCondition, helmv2.ReleasedCondition} {
		if failed := apimeta.FindStatusCondition(status.Conditions, conditionType); failed != nil && failed.Status == no {
			attempt.Cause, attempt.FailedItsTests = failed.Message, conditionType == helmv2.TestSuccessCondition
		}
	}
	return attempt
}
