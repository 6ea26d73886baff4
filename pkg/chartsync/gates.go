package chartsync

import (
	"context"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// gatekeeper gathers the facts that the gates ask for. Package gate has the gates themselves.
type gatekeeper struct {
	dependencies *dependencyChecker
	claimer      *claimer
	clock        clock.PassiveClock
	exemptions   table[windowExemption]
}

// windowExemption lets one change pass a closed window. It is kept while another gate holds that change.
type windowExemption struct {
	planID string
	until  time.Time
}

// longestExemption is how long that is at most. Whoever asked wanted the change now, and not on another night.
const longestExemption = time.Hour

// ignoresWindows binds an open request to the change that its pass has found.
func (g *gatekeeper) ignoresWindows(p *pass) bool {
	if p.def.IgnoreWindowsAt != "" && !p.passedGates {
		g.exemptions.set(p.def.Ref, windowExemption{p.planID, g.clock.Now().Add(longestExemption)})
	}
	exemption := g.exemptions.get(p.def.Ref)
	return exemption.planID == p.planID && g.clock.Now().Before(exemption.until)
}

// notePassed uses up the exemption, and tells of it if it was needed.
func (g *gatekeeper) notePassed(p *pass, exempt bool) {
	p.passedGates = true
	g.exemptions.forget(p.def.Ref)
	if exempt && gate.IsOutsideWindows(p.def, g.clock.Now()) {
		p.report.Event(model.Event{Warning: true, Reason: model.EventWindowIgnored, Message: "a change begins outside its windows, as a sync has asked"})
	}
}

// ask is called before each install or upgrade.
func (g *gatekeeper) ask(ctx context.Context, p *pass, change release.Change) (model.GateVerdict, error) {
	p.planID = change.ID
	if p.outcome.BegunMove != change.ID {
		p.outcome.BegunMove = ""
	}
	exempt := g.ignoresWindows(p)
	verdict, err := gate.First(gate.Change{
		Def: p.def, PlanID: change.ID, BegunMove: p.outcome.BegunMove != "", Now: g.clock.Now(), IgnoresWindows: exempt,
		UnreadyDependencies: func() ([]gate.Dependency, error) { return g.dependencies.firstUnready(ctx, p, change.ID) },
		Danger:              func() (string, error) { return change.NeedsApproval(ctx) },
	})
	switch {
	case err != nil:
		return model.GateVerdict{}, err
	case !verdict.Holds():
		g.notePassed(p, exempt)
		// The CRDs in crds/ are written next, before the observer hears that the action starts.
		return model.GateVerdict{}, g.claimer.confirmBeforeWrite(ctx, p)
	case !verdict.ShowsPlan:
		return verdict, nil
	}
	p.outcome.Plan, err = heldPlan(ctx, p.def, change)
	if err != nil {
		return model.GateVerdict{}, err
	}
	return gate.WithPlan(verdict, *p.outcome.Plan), nil
}

// heldPlan costs a render only if the status does not have the change's plan yet.
func heldPlan(ctx context.Context, def *model.Def, change release.Change) (*model.HeldPlan, error) {
	if known := def.Reported.Plan; known != nil && known.ID == change.ID {
		return known, nil
	}
	plan, err := change.Plan(ctx)
	if err != nil {
		return nil, err
	}
	return &model.HeldPlan{ID: change.ID, Summary: plan.Summary()}, nil
}

// wouldHold reports whether a new change of def would have to wait, as far as can be
// told without a request or a render.
func (g *gatekeeper) wouldHold(def *model.Def) bool {
	verdict, err := gate.First(gate.Change{
		Def: def, Now: g.clock.Now(), IgnoresWindows: def.IgnoreWindowsAt != "",
		UnreadyDependencies: func() ([]gate.Dependency, error) { return g.dependencies.watchedUnready(def), nil },
	})
	return err != nil || verdict.Holds()
}
