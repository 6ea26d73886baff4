package chartsync

import (
	"context"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// observers makes the release.Observers of passes.
type observers struct {
	claimer *claimer
	metrics recorder
	clock   clock.Clock
}

func (o observers) of(p *pass, target model.ReleaseID) release.ActionObserver {
	return observer{observers: o, pass: p, target: target}
}

// observer passes the actions on one release to the status and the metrics.
type observer struct {
	observers
	pass   *pass
	target model.ReleaseID
}

func (o observer) Starting(ctx context.Context, action model.Action, before model.ReleaseState) error {
	p := o.pass
	if err := o.claimer.confirmBeforeWrite(ctx, p); err != nil {
		return err
	}
	for _, warning := range p.warnings {
		o.Warn(model.EventValues, warning)
	}
	p.warnings = nil
	// The status names the release before anything is installed, so that no crash can leave a
	// release that no status names. firstinstall.go has the one exception.
	p.outcome.SetInstalled(p.def.Release)
	if !mayDelayStatus(p, action, before) {
		return p.report.Starting(ctx, p.outcome, action, before)
	}
	if err := p.report.StartingQuietly(p.outcome, action, before); err != nil {
		return err
	}
	p.start = delay(o.clock, quickInstall, func() {
		// A failed write must not end the install. The pass writes its status again when it ends.
		_ = p.report.Starting(ctx, p.outcome, action, before)
	})
	return nil
}

func (o observer) Finished(action model.Action, took time.Duration, err error) {
	o.pass.start.drop()
	o.metrics.ActionFinished(o.target, action, took, err == nil)
	o.pass.report.Finished(action, took, err)
	if err == nil {
		o.pass.deployed = o.pass.deployed || action == model.Install || action == model.Upgrade
		o.pass.rolledBack = o.pass.rolledBack || action == model.Rollback
	}
}

func (o observer) Warn(reason, message string) {
	o.pass.start.hasten()
	o.pass.report.Event(model.Event{Warning: true, Reason: reason, Message: message})
}

func (o observer) Waiting(ctx context.Context, what string) {
	o.pass.start.hasten()
	// A failed write must not end the wait. The pass writes its status again when it ends.
	_ = o.pass.report.Waiting(ctx, redact.From(ctx).Scrub(what))
}
