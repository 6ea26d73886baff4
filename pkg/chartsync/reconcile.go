package chartsync

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/inputs"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// reconcileReleaseDef is one pass over one HelmRelease. Any error before the
// last step ends it with the running release untouched.
func (p *pass) reconcileReleaseDef(ctx context.Context) error {
	if p.hr.DeletionTimestamp != nil {
		return p.finalize(ctx)
	}
	if err := p.checkSpec(); err != nil {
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

	source, err := p.inputs.Source(ctx, p.inputsRequest())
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
	chart, desired, err := p.resolve(ctx, held)
	if chart.Chart != nil {
		p.report.Enter(v1.PhaseChartFetched, fmt.Sprintf("the chart was fetched from %s at %s", source.URL, source.Ref))
	}
	if err != nil {
		return err
	}

	p.commit = chart.Revision
	p.acting.Store(&acting{clone: held, desired: desired})
	if p.poked.Load() {
		// An input may have changed while there was nothing to compare it with.
		p.tracker.signal(p.key)
	}
	if err := p.leaveOldRelease(ctx, desired); err != nil {
		return err
	}
	return p.sync(ctx, desired)
}

// checkSpec refuses what no retry could mend.
func (p *pass) checkSpec() error {
	if p.hr.Spec.HelmVersion == "v2" {
		return stalled(v1.ReasonHelmVersionUnsupported,
			errors.New("this operator does not speak Helm 2 and leaves the release alone: convert it with helm-2to3, then set helmVersion: v3"))
	}
	wanted := p.hr.WantedRelease()
	if !release.ValidName(wanted.Name) {
		return stalled(v1.ReasonInvalidSpec, fmt.Errorf(
			"%q cannot name a Helm release: set spec.releaseName to at most 53 lower-case letters, digits, dots and dashes", wanted.Name))
	}
	if problems := validation.IsDNS1123Label(wanted.Namespace); len(problems) > 0 {
		return stalled(v1.ReasonInvalidSpec, fmt.Errorf("spec.targetNamespace %q: %s", wanted.Namespace, strings.Join(problems, "; ")))
	}
	if _, err := p.policy.SourceKey(p.hr); err != nil {
		return stalled(v1.ReasonInvalidSpec, err)
	}
	return nil
}

// resolve reads the chart and the values. The chart is set if only they failed.
func (p *pass) resolve(ctx context.Context, from *clone) (inputs.Chart, release.Desired, error) {
	chart, err := from.Chart(ctx, p.requestedAt)
	if err != nil {
		return inputs.Chart{}, release.Desired{}, &failure{phase: v1.PhaseChartFetchFailed, err: err}
	}
	values, err := p.inputs.Values(ctx, p.inputsRequest(), chart)
	return chart, release.Desired{HelmRelease: p.hr, Chart: chart.Chart, Values: values}, err
}

func (p *pass) inputsRequest() inputs.Request {
	return inputs.Request{HelmRelease: p.hr, NotBefore: p.requestedAt, Reading: func(object inputs.Object) {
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
		if state.Cause != "" && isRollback(err) {
			return fmt.Errorf("%s; %w", state.Cause, err)
		}
		return err
	}
	p.report.Conclude(state, p.commit)
	if !state.RetryAt.IsZero() {
		p.comeBackIn(time.Until(state.RetryAt))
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

// releaseObserver passes the actions on one release to the status and the metrics.
type releaseObserver struct {
	pass    *pass
	release types.NamespacedName
}

func (o releaseObserver) Starting(ctx context.Context, action release.Action, before release.State) error {
	o.pass.report.Starting(action, before, o.pass.commit)
	return o.pass.report.Flush(ctx)
}

func (o releaseObserver) Finished(action release.Action, took time.Duration, err error) {
	o.pass.metrics.Observe(o.release, string(action), took, err == nil)
}

func (o releaseObserver) Warn(reason, message string) {
	o.pass.report.Event(corev1.EventTypeWarning, reason, message)
}
