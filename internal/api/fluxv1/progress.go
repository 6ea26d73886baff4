package fluxv1

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// This file has the writes that a pass makes while it is under way.

// Starting writes that an action begins. soFar is the pass's outcome up to here, and
// before the state that the action starts from.
func (r *Report) Starting(ctx context.Context, soFar *model.Outcome, action model.Action, before model.ReleaseState) error {
	r.setStarting(soFar, action, before)
	return r.flush(ctx)
}

// StartingQuietly is Starting without the write.
func (r *Report) StartingQuietly(soFar *model.Outcome, action model.Action, before model.ReleaseState) error {
	r.setStarting(soFar, action, before)
	return nil
}

// NameRelease writes only that a release of the operator's own cluster is installed.
func (r *Report) NameRelease(ctx context.Context, release model.ReleaseID) error {
	return r.flushOnly(ctx, func(early *status) { early.ReleaseNamespace, early.ReleaseName = release.Namespace, release.Name })
}

func (r *Report) setStarting(soFar *model.Outcome, action model.Action, before model.ReleaseState) {
	r.setKnownEarly(soFar)
	r.setRelease(before)
	wanted := r.hr.WantedRelease()
	phase, message := v1.PhaseTesting, fmt.Sprintf("testing release %s", wanted)
	switch action {
	case model.Install:
		phase, message = v1.PhaseInstalling, fmt.Sprintf("installing release %s", wanted)
		r.status.ReleaseStatus = "pending-install"
	case model.Upgrade:
		phase, message = v1.PhaseUpgrading, fmt.Sprintf("upgrading release %s", wanted)
		r.status.ReleaseStatus = "pending-upgrade"
	case model.Rollback:
		phase, message = v1.PhaseRollingBack, fmt.Sprintf("rolling back release %s: %s", wanted, before.Cause)
		if asked := r.hr.Spec.RollbackTo; asked != 0 {
			message = fmt.Sprintf("rolling back release %s to revision %d", wanted, asked)
		}
		r.status.ReleaseStatus = "pending-rollback"
	}
	r.status.LastAttemptedRevision = cmp.Or(revisionOf(soFar), r.status.LastAttemptedRevision)
	r.status.enter(phase, message)
	r.status.progressing(string(phase), message)
}

// Waiting adds what the action under way is waiting for to the stored message of Ready.
func (r *Report) Waiting(ctx context.Context, what string) error {
	const waiting = "; waiting for "
	ready := r.stored.Condition(v1.ConditionReady)
	if ready == nil || ready.Status != unknown {
		return nil
	}
	action, _, _ := strings.Cut(ready.Message, waiting)
	return r.flushOnly(ctx, func(early *status) { early.progressing(ready.Reason, action+waiting+what) })
}

// MoveBegun writes the plan id of a move that is about to uninstall the old release.
func (r *Report) MoveBegun(ctx context.Context, planID string) error {
	return r.flushOnly(ctx, func(early *status) { early.Renaming = planID })
}

// Uninstalling has Ready stop saying that the release is deployed. If Ready tells of a
// failed uninstall it stays, or each retry would hide the cause for a while.
func (r *Report) Uninstalling(ctx context.Context, release model.ReleaseID) error {
	if ready := r.stored.Condition(v1.ConditionReady); ready != nil && ready.Reason == v1.ReasonUninstallFailed {
		return nil
	}
	message := fmt.Sprintf("uninstalling release %s", release)
	r.status.progressing(v1.ReasonUninstalling, message)
	return r.flushOnly(ctx, func(early *status) { early.progressing(v1.ReasonUninstalling, message) })
}

// flushOnly stores one change, and nothing else of the report. Above all it keeps the
// stored observedGeneration: with the new one, the claims of the old release of a move
// would count as stale before that release is gone.
func (r *Report) flushOnly(ctx context.Context, change func(*status)) error {
	early := &Report{status: status{*r.stored.DeepCopy()}, writer: r.writer, hr: r.hr, stored: r.stored}
	change(&early.status)
	err := early.flush(ctx)
	r.stored, r.uncertain = early.stored, r.uncertain || early.uncertain
	return err
}
