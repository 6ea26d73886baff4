package chartsync

import (
	"context"
	"errors"
	"fmt"
	"time"

	inputs "github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/internal/spec"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// reconcileReleaseDef is one pass over one HelmRelease. Any error before the
// last step ends it with the running release untouched.
func (p *pass) reconcileReleaseDef(ctx context.Context) error {
	if p.hr.DeletionTimestamp != nil {
		return p.finalize(ctx)
	}
	if err := p.checkSpec(p.hr); err != nil {
		p.dropClone()
		return err
	}
	if err := p.claim(ctx); err != nil {
		return err
	}
	if err := p.setFinalizer(ctx, true); err != nil {
		return err
	}
	if p.hr.Spec.Suspend {
		p.dropClone()
		p.report.Suspended()
		return nil
	}

	source, err := p.inputs.Source(ctx, p.inputsRequest(p.hr, p.requestedAt))
	if err != nil {
		// The clone stays, unused: a Secret that is away for a moment costs no mirror.
		return &failure{phase: v1.PhaseChartFetchFailed, err: err}
	}
	p.read(source.ID)
	wanted := p.hr.WantedRelease()
	held := p.clones.get(wanted)
	if held == nil || !held.matches(p.key, wanted, source) {
		held = &clone{Checkout: p.inputs.Open(source), key: keyOf(wanted, source), source: source, holder: p.key}
		p.clones.replace(held)
	}
	in, err := p.resolveInputs(ctx, p.inputsRequest(p.hr, p.requestedAt), held.Checkout)
	if in.chart.Chart == nil && p.outlastsOutage(ctx, err) {
		return nil
	}
	p.reportFetch(ctx, source, in.chart)
	if err != nil {
		return err
	}
	if err := p.confirmClaims(ctx, false); err != nil {
		return err
	}

	p.commit, p.warnings, in.desired.Gate = in.chart.Revision, in.warnings, p.gate
	if err := p.beginActing(held, in.desired); err != nil {
		return err
	}
	if err := p.leaveOldRelease(ctx, &in.desired); err != nil {
		return err
	}
	return p.sync(ctx, in.desired)
}

// checkSpec refuses what no retry could mend.
func (l *Loop) checkSpec(hr *v1.HelmRelease) error {
	if problems := spec.Check(hr); len(problems) > 0 && errors.Is(problems[0].Err, spec.ErrHelm2) {
		return stalled(v1.ReasonHelmVersionUnsupported, spec.ErrHelm2)
	} else if len(problems) > 0 {
		return stalled(v1.ReasonInvalidSpec, problems[0].Err)
	}
	for _, dependency := range hr.Dependencies() {
		if !l.mayDepend(hr, dependency) {
			return stalled(v1.ReasonInvalidSpec, fmt.Errorf("spec.dependsOn names %s, and the operator runs with --no-cross-namespace-refs", dependency))
		}
	}
	return nil
}

// resolved is the chart and the values of a HelmRelease.
type resolved struct {
	chart   inputs.Chart
	desired release.Desired
	// warnings tell of values that may not be what the user meant.
	warnings []string
}

// resolveInputs reads the chart and the values. The chart is set if only they failed.
func (l *Loop) resolveInputs(ctx context.Context, request inputs.Request, from *inputs.Checkout) (resolved, error) {
	chart, err := from.Chart(ctx, request.NotBefore)
	if err != nil {
		return resolved{}, &failure{phase: v1.PhaseChartFetchFailed, err: err}
	}
	values, err := l.inputs.Values(ctx, request, chart)
	desired := release.Desired{HelmRelease: request.HelmRelease, Chart: chart.Chart, Values: values.Merged, Salt: values.Salt}
	return resolved{chart: chart, desired: desired, warnings: values.Warnings}, err
}

func (p *pass) inputsRequest(hr *v1.HelmRelease, notBefore time.Time) inputs.Request {
	return inputs.Request{HelmRelease: hr, NotBefore: notBefore, Reading: func(object inputs.Object) {
		p.read(object.String())
		if !p.watches.Covers(object.Namespace) {
			p.comeBackIn(p.config.StatusInterval)
		}
	}}
}

// sync observes, decides and acts, and reports where that left the release.
func (p *pass) sync(ctx context.Context, desired release.Desired) error {
	state, err := p.releases.Sync(ctx, desired, releaseObserver{p, p.release})
	p.report.BoundResources = append(p.report.BoundResources, state.Bound...)
	if err != nil {
		if state.Why != "" {
			p.report.Observe(state)
		}
		if held, ok := errors.AsType[*hold](err); ok {
			held.after = state.Cause
		}
		if state.Cause != "" && isRollback(err) {
			return fmt.Errorf("%s; %w", state.Cause, err)
		}
		return err
	}
	p.report.Conclude(state, p.commit)
	for _, due := range []time.Time{state.RetryAt, state.PruneAt} {
		if !due.IsZero() {
			p.comeBackIn(time.Until(due))
		}
	}
	if !p.watches.Covers(p.hr.WantedRelease().Namespace) {
		// No watch will tell of a change to this release.
		p.comeBackIn(p.config.StatusInterval)
	}
	return nil
}

func isRollback(err error) bool {
	failed, ok := errors.AsType[*release.ActionError](err)
	return ok && failed.Action == release.Rollback
}
