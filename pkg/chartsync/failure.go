package chartsync

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// conflictRecheck covers the changes to a conflict that no watch shows.
const conflictRecheck = 30 * time.Second

// failure is an error and how the status shows it.
type failure struct {
	phase v1.Phase
	// reason defaults to the phase.
	reason string
	// stalled is set if trying again is no use until something else changes.
	stalled bool
	err     error
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

func stalled(reason string, err error) *failure {
	return &failure{phase: v1.PhaseFailed, reason: reason, stalled: true, err: err}
}

var (
	claimReasons = map[claims.Kind]string{claims.Release: v1.ReasonReleaseClaimConflict, claims.Chart: v1.ReasonChartClaimConflict}
	failedPhases = map[release.Action]v1.Phase{
		release.Install: v1.PhaseDeployFailed, release.Upgrade: v1.PhaseDeployFailed,
		release.Rollback: v1.PhaseRollbackFailed,
	}
)

func classify(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if conflict, ok := errors.AsType[*claims.Conflict](err); ok {
		return stalled(claimReasons[conflict.Key.Kind], err)
	}
	if _, ok := errors.AsType[*release.TillerError](err); ok {
		return stalled(v1.ReasonHelmVersionUnsupported, err)
	}
	classified := &failure{phase: v1.PhaseFailed, err: err}
	if failed, ok := errors.AsType[*release.ActionError](err); ok {
		classified.phase = cmp.Or(failedPhases[failed.Action], v1.PhaseFailed)
	}
	if _, ok := errors.AsType[*release.ConflictError](err); ok {
		classified.reason = v1.ReasonResourceConflict
	}
	return classified
}

// reportFailure returns the failure if the pass should be repeated soon.
func (p *pass) reportFailure(ctx context.Context, err error) error {
	f := classify(err)
	reason, message := cmp.Or(f.reason, string(f.phase)), redact.From(ctx).Scrub(f.Error())
	p.report.EnterBecause(f.phase, reason, message)
	if f.phase == v1.PhaseDeployFailed {
		p.report.LastAttemptedRevision = p.commit
	}
	if conflict, ok := errors.AsType[*release.ConflictError](err); ok && !conflict.ReservedUntil.IsZero() {
		p.comeBackIn(time.Until(conflict.ReservedUntil))
	}
	if f.stalled {
		p.report.Stalled(reason, message)
		p.comeBackIn(conflictRecheck)
		return nil
	}
	p.report.Retrying(reason, message)
	return f
}
