package chartsync

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-kit/log"
	"k8s.io/client-go/transport"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Verdict sums up what the operator would do to a HelmRelease that it takes over.
type Verdict string

// The verdicts.
const (
	Untouched Verdict = "untouched"
	Changed   Verdict = "changed"
	Refused   Verdict = "refused"
	// Unknown is for a HelmRelease of which something could not be read.
	Unknown Verdict = "unknown"
)

// Takeover is what the operator's first pass over a HelmRelease would do. It holds no secret.
type Takeover struct {
	Verdict Verdict `json:"verdict"`
	// Action is the first that it would take, if the Verdict is Changed.
	Action    model.Action `json:"action,omitempty"`
	Why       string       `json:"why,omitempty"`
	Suspended bool         `json:"suspended,omitempty"`
	// Stalled is set for a release that has failed and would not be tried again.
	Stalled bool `json:"stalled,omitempty"`
	// Waits tells of the gates that the action would have to pass.
	Waits []string `json:"waits,omitempty"`
}

// ShareClaims has the claims that either Planner foresees count for the other, as those of two shards do.
func (p *Planner) ShareClaims(with *Planner) { p.claims = with.claims }

// WrapRemotes puts a transport before each request to a cluster that a kubeconfig leads to.
func (p *Planner) WrapRemotes(wrap transport.WrapperFunc) {
	p.services.clusters.remotes.Options.Wrap = wrap
}

// SeesClaims is false if the user may not list Leases. Only the owners on Helm's records count then.
func (p *Planner) SeesClaims() bool { return p.claims.SeesLeases() }

// foresee follows reconcileReleaseDef with GET requests alone.
func (p *Planner) foresee(ctx context.Context, def *model.Def) Takeover {
	ctx = redact.Attach(ctx)
	var takeover Takeover
	err := recovering(log.NewNopLogger(), func() (err error) {
		takeover, err = p.firstPass(ctx, def)
		return err
	})
	if err != nil {
		takeover = takeoverAfter(err)
	}
	takeover.Why, takeover.Suspended = redact.From(ctx).Message(takeover.Why), def.Suspend
	return takeover
}

// takeoverAfter tells a refusal, which the operator would meet too, from a failure that may be the user's alone.
func takeoverAfter(err error) Takeover {
	if known, ok := errors.AsType[*model.SourceError](err); ok {
		err = chartFailure(known)
	}
	if failed := classify(err); failed.stalled {
		return Takeover{Verdict: Refused, Why: err.Error()}
	}
	return Takeover{Verdict: Unknown, Why: err.Error()}
}

var whileSuspended = Takeover{Verdict: Untouched, Why: "it is suspended; what resuming it would do was not looked at"}

func (p *Planner) firstPass(ctx context.Context, def *model.Def) (Takeover, error) {
	s := p.services
	if def.Deleting {
		return takeoverOfDeleted(def), nil
	}
	if err := s.scope.checkSpec(def); err != nil {
		return Takeover{}, err
	}
	// To ask what the release's account may do is a POST, so everything is read as the user.
	s.accounts.Waive(s.accounts.For(def))
	target, located, note, err := s.clusters.locateToPlan(ctx, def)
	switch {
	case err != nil && def.Suspend:
		return whileSuspended, nil
	case err != nil:
		return Takeover{}, err
	}
	def = located
	var f Forecast
	if err := p.checkClaims(ctx, target, def, &f); err != nil {
		return Takeover{}, err
	}
	if len(f.LostClaims) > 0 {
		return Takeover{Verdict: Refused, Why: strings.Join(f.LostClaims, "; ")}, nil
	}
	if def.Suspend {
		return whileSuspended, nil
	}
	if def.RollbackTo != 0 {
		return Takeover{Verdict: Changed, Action: model.Rollback, Why: fmt.Sprintf("it asks for revision %d", def.RollbackTo)}, nil
	}
	in, err := p.read(ctx, Side{Def: def}, &f)
	if err != nil {
		return Takeover{}, err
	}
	takeover, err := outlookOf(ctx, target.releases, in.request)
	if note != "" {
		takeover.Why = strings.TrimPrefix(takeover.Why+"; "+note, "; ")
	}
	if err != nil || (takeover.Action != model.Install && takeover.Action != model.Upgrade && !in.request.Moves()) {
		return takeover, err
	}
	takeover.Waits, err = waitsOf(def, &release.Plan{}, s.clock.Now())
	return takeover, err
}

func takeoverOfDeleted(def *model.Def) Takeover {
	if def.IsFinalized() || def.Installed.IsZero() || def.DeletionPolicy != model.DeletionUninstall {
		return Takeover{Verdict: Untouched, Why: "it is being deleted, with no uninstall"}
	}
	if def.PartlyRead {
		return Takeover{Verdict: Refused, Why: "it is being deleted, and " + def.Invalid.Message}
	}
	return Takeover{Verdict: Changed, Action: model.Uninstall, Why: "it is being deleted"}
}

func outlookOf(ctx context.Context, releases *release.Manager, request release.Request) (Takeover, error) {
	if def := request.Def; request.Moves() {
		why := fmt.Sprintf("release %s is installed, and the spec names another release, namespace or chart: %s is installed in its place", def.Installed, def.Release)
		return Takeover{Verdict: Changed, Action: model.Uninstall, Why: why}, nil
	}
	outlook, err := releases.Foresee(ctx, request)
	switch {
	case err != nil:
		return Takeover{}, err
	case outlook.Action != "":
		return Takeover{Verdict: Changed, Action: outlook.Action, Why: outlook.Why}, nil
	case outlook.Stalled:
		return Takeover{Verdict: Untouched, Stalled: true, Why: "it stays stalled: " + outlook.Why}, nil
	}
	return Takeover{Verdict: Untouched}, nil
}
