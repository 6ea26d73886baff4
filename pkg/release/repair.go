package release

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"
)

// rollback restores the last good revision. The new one keeps the failed
// attempt's series, count and cause.
func (r *run) rollback(ctx context.Context) error {
	failed, policy := r.history.latest(), r.want.spec.Rollback
	good, _ := rollbackTarget(r.history, r.want)
	mark := failed.stamp
	mark.action, mark.outcome, mark.rollbackCause, mark.digest, mark.test = Rollback, "", "", "", testSkipped
	if r.want.made(good) {
		mark.digest, mark.test, mark.ships = good.digest, good.test, good.ships
	}
	mark.secrets, mark.superseded = joinPaths(failed.secrets, good.secrets), false
	mark.recordUID, mark.approvals = "", good.approvals
	if mark.takeover == "" && (good.owner != r.want.owner || good.takeover == takeoverPending) {
		// The upgrade that took the release over is being undone.
		mark.takeover = takeoverPending
	}
	s := r.begin(ctx, Rollback, mark)
	if err := errors.Join(s.readPast(), s.checkRestorable(good)); err != nil {
		return &ActionError{Rollback, err}
	}
	return r.conclude(s, s.perform(func(config *action.Configuration) error {
		rollback := action.NewRollback(config)
		rollback.Version, rollback.Timeout, rollback.Wait = good.version, policy.Timeout, policy.Wait
		rollback.Force, rollback.Recreate, rollback.DisableHooks = policy.Force, policy.RecreatePods, policy.DisableHooks
		return rollback.Run(r.release.Name)
	}))
}

// checkRestorable refuses a revision that could be restored only in part.
func (s *session) checkRestorable(good revision) error {
	stored, err := s.load(s.ctx, good.version)
	if err != nil {
		return err
	}
	if stored.unreadable {
		return fmt.Errorf("revision %d cannot be restored: its record is corrupt", good.version)
	}
	if s.isCopy(stored) {
		return fmt.Errorf("revision %d cannot be restored: its record was written for namespace %s", good.version, stored.release.Namespace)
	}
	if _, err := s.locate(s.ctx, stored.release.Manifest, toApply); err != nil {
		return fmt.Errorf("revision %d cannot be restored: %w", good.version, err)
	}
	return nil
}

// markFailed closes a record that nobody is working on, so that Helm will
// accept another attempt.
func (r *run) markFailed(ctx context.Context) error {
	latest := r.history.latest()
	description := fmt.Sprintf("the operation was cut short while %s", latest.status)
	var mark *stamp
	if r.want.made(latest) {
		mark = new(latest.interrupted(description))
	}
	return r.setStatus(ctx, latest.version, helmrelease.StatusFailed, description, mark)
}

func (r *run) tidy(ctx context.Context) error {
	for _, old := range surplus(r.history, r.want) {
		if err := r.deleteRecord(ctx, old); err != nil {
			return err
		}
	}
	for _, old := range stillDeployed(r.history) {
		if err := r.setStatus(ctx, old.version, helmrelease.StatusSuperseded, "", nil); err != nil {
			return err
		}
	}
	return nil
}

// closeSeries ends the series of a rollback that has restored what is now wanted
// anyway. If the failed change comes back later, it is a new request.
func (r *run) closeSeries(ctx context.Context) error {
	latest := r.history.latest()
	latest.series, latest.failures = "", 0
	return r.restamp(ctx, latest.version, latest.stamp)
}
