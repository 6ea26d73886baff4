package fluxv2

import (
	"context"
	"fmt"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/opencontainers/go-digest"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file has the writes that a pass makes while it is under way.

// Starting writes that an action begins. soFar is the pass's outcome up to here, and
// before the state that the action starts from.
func (r *Report) Starting(ctx context.Context, soFar *model.Outcome, action model.Action, before model.ReleaseState) error {
	if err := r.StartingQuietly(soFar, action, before); err != nil {
		return err
	}
	return r.flush(ctx)
}

// StartingQuietly is Starting without the write.
func (r *Report) StartingQuietly(soFar *model.Outcome, action model.Action, before model.ReleaseState) error {
	if err := r.adapter.controller.mayAct(r.hr); err != nil {
		return err
	}
	r.setStarting(soFar, action, before)
	return nil
}

// NameRelease writes only that a release of the operator's own cluster is installed.
func (r *Report) NameRelease(ctx context.Context, release model.ReleaseID) error {
	r.nameComingRelease(release, release.Namespace, model.ReleaseState{})
	return r.flush(ctx)
}

func (r *Report) setStarting(soFar *model.Outcome, action model.Action, before model.ReleaseState) {
	r.setKnownEarly(soFar)
	r.setRelease(before)
	timeout := r.def.Options(action).Timeout
	if action == model.Test {
		timeout = r.def.Test.Timeout
	}
	message := fmt.Sprintf("Helm %s of %s is running, with a timeout of %s", action, r.releaseName(), timeout)
	r.setReconciling(meta.ProgressingReason, message)
	if r.def.RollbackTo != 0 {
		r.set(meta.ReadyCondition, unknown, meta.ProgressingReason, message)
		return
	}
	if action != model.Install && action != model.Upgrade {
		r.summarise()
		return
	}
	r.status.LastAttemptedReleaseAction = helmv2.ReleaseAction(action)
	r.remove(helmv2.TestSuccessCondition, helmv2.RemediatedCondition)
	r.set(meta.ReadyCondition, unknown, meta.ProgressingReason, message)
	if action == model.Install {
		r.nameComingRelease(r.def.Release, r.def.TargetNamespace, before)
	}
}

// nameComingRelease has the status name a release before it is installed. Only a snapshot can
// do that. Without one, a release that is renamed during its install would be left behind.
func (r *Report) nameComingRelease(release model.ReleaseID, targetNamespace string, before model.ReleaseState) {
	now := r.adapter.options.Clock.Now()
	r.status.StorageNamespace = release.Namespace
	r.status.History = helmv2.Snapshots{storedSnapshot(model.Snapshot{
		// No record has this digest, so the snapshot vouches for none.
		Digest: digest.FromString("").String(), ValuesDigest: before.ValuesDigest,
		Name: release.Name, Namespace: targetNamespace, Version: before.Revision + 1, Status: statusPendingInstall, Action: model.Install,
		ChartName: r.chart.Name, ChartVersion: r.chart.Version, AppVersion: r.chart.AppVersion, FirstDeployed: now, LastDeployed: now,
	})}
}

// Finished notes that an action has ended. Its Event follows once its outcome is in the conditions.
func (r *Report) Finished(action model.Action, took time.Duration, err error) {
	r.finished = action
	if (action == model.Install || action == model.Upgrade) && (err == nil || r.isReleasing()) {
		r.status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: took}
	}
}

// isReleasing reports whether Ready says that an install or upgrade is running.
func (r *Report) isReleasing() bool {
	ready := r.condition(meta.ReadyCondition)
	return ready != nil && ready.Reason == meta.ProgressingReason
}

// Waiting adds what the action under way is waiting for to the messages that tell of it.
func (r *Report) Waiting(ctx context.Context, what string) error {
	const waiting = "; waiting for "
	for _, conditionType := range []string{meta.ReconcilingCondition, meta.ReadyCondition} {
		if each := r.condition(conditionType); each != nil && each.Reason == meta.ProgressingReason {
			action, _, _ := strings.Cut(each.Message, waiting)
			generation := each.ObservedGeneration
			r.set(conditionType, each.Status, each.Reason, action+waiting+what)
			each.ObservedGeneration = generation
		}
	}
	return r.flush(ctx)
}

// MoveBegun writes the plan id of a move that is about to uninstall the old release.
func (r *Report) MoveBegun(ctx context.Context, planID string) error {
	r.setMoving(planID)
	return r.flush(ctx)
}

func (r *Report) setMoving(planID string) {
	if planID == "" {
		r.remove(movingCondition)
		return
	}
	r.set(movingCondition, yes, meta.ProgressingReason, "plan "+planID+" has begun to uninstall the old release")
}

// Uninstalling has Ready stop saying that the release is deployed. If Ready tells of a
// failed uninstall it stays, or each retry would hide the cause for a while.
func (r *Report) Uninstalling(ctx context.Context, release model.ReleaseID) error {
	if err := r.adapter.controller.mayAct(r.hr); err != nil {
		return err
	}
	if ready := r.condition(meta.ReadyCondition); ready != nil && ready.Reason == helmv2.UninstallFailedReason {
		return nil
	}
	message := fmt.Sprintf("Helm uninstall of %s is running, with a timeout of %s", release, r.def.Uninstall.Timeout)
	r.setReconciling(meta.ProgressingReason, message)
	r.set(meta.ReadyCondition, unknown, meta.ProgressingReason, message)
	// With the new generation, the claims of the old release of a move would count as stale before it is gone.
	r.condition(meta.ReadyCondition).ObservedGeneration = max(r.def.Reported.ObservedGeneration, 0)
	return r.flush(ctx)
}
