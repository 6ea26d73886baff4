package chartsync

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-kit/log"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Planner foresees what a Loop would do. It runs the same code, with reads and dry
// runs only. It is for one goroutine.
type Planner struct {
	services *services
	claims   *claims.Forecast
	// checkouts stay open, so that the next HelmRelease finds their mirrors there.
	checkouts []*source.Checkout
	// since is the oldest that an input may be.
	since time.Time
	// fluxV2 is for making the Defs of that API.
	fluxV2 FluxV2Config
}

// Forecast is what would follow from one HelmRelease. It holds no secret.
type Forecast struct {
	HelmRelease string `json:"helmRelease"`
	Release     string `json:"release"`
	Source      string `json:"source,omitempty"`
	Revision    string `json:"revision,omitempty"`
	// LostClaims tells of the claims that others have. With any, nothing is done.
	LostClaims []string `json:"lostClaims,omitempty"`
	release.Plan
	// Waits tells of the gates that the change would have to pass.
	Waits []string `json:"waits,omitempty"`
	// Error is why there is no plan.
	Error string `json:"error,omitempty"`
}

// NewPlanner takes the operator's settings. Without a ClaimNamespace it looks for one.
func NewPlanner(ctx context.Context, restConfig *rest.Config, config Config) (*Planner, error) {
	clients, err := cluster.NewClients(restConfig)
	if err != nil {
		return nil, err
	}
	forecast, err := claims.NewForecast(ctx, clients.Core.CoordinationV1().Leases(config.ClaimNamespace))
	if err != nil {
		return nil, err
	}
	config.ClaimNamespace = cmp.Or(forecast.Namespace, config.ClaimNamespace, metav1.NamespaceDefault)
	config.planOnly, config.Logger = true, log.NewNopLogger()
	config.SyncInterval, config.GitPollInterval = time.Hour, time.Hour
	services, err := newServices(restConfig, config, labels.Everything())
	if err != nil {
		return nil, err
	}
	config.FluxV2.NoCrossNamespaceRefs = config.NoCrossNamespaceRefs
	return &Planner{services: services, claims: forecast, since: services.clock.Now(), fluxV2: config.FluxV2}, nil
}

// Close removes the mirrors, and ends the connections to remote clusters.
func (p *Planner) Close() {
	for _, checkout := range p.checkouts {
		checkout.Close()
	}
	p.services.clusters.close()
	p.services.mirrors.Close()
	p.services.releases.Close()
}

// applyFunc returns the Def that a HelmRelease would have once it is applied, and the one
// that it has in the cluster, if any.
type applyFunc func(context.Context) (applied, live *model.Def, err error)

// plan takes the Def of a HelmRelease as it was written.
func (p *Planner) plan(ctx context.Context, written *model.Def, chartDir string, apply applyFunc) *Forecast {
	ctx = redact.Attach(ctx)
	f := &Forecast{HelmRelease: written.Ref.String(), Release: written.Release.String()}
	err := recovering(log.NewNopLogger(), func() error {
		if err := p.services.scope.checkSpec(written); err != nil {
			return err
		}
		applied, live, err := apply(ctx)
		if err != nil {
			return err
		}
		return p.forecast(ctx, applied, live, chartDir, f)
	})
	if err != nil {
		f.Error = redact.From(ctx).Message(err.Error())
	}
	return f
}

func (p *Planner) forecast(ctx context.Context, def, live *model.Def, chartDir string, f *Forecast) error {
	target, def, note, err := p.services.clusters.locateToPlan(ctx, def)
	if err != nil {
		return err
	}
	if note != "" {
		f.Notes = append(f.Notes, note)
	}
	accountErr := checkAccount(ctx, target, def, f)
	claimsErr := p.checkClaims(ctx, target, def, f)
	if err := cmp.Or(accountErr, claimsErr); err != nil || len(f.LostClaims) > 0 {
		return err
	}
	in, err := p.readInputs(ctx, def, chartDir, f)
	if err != nil {
		return err
	}
	if live != nil {
		// Reading the present values has their secrets masked in the diff. A revision that
		// the operator did not make does not say which of its values are secret.
		_, _ = p.services.sources.Values(ctx, p.request(live), in.chart)
	}
	plan, err := target.releases.Plan(ctx, in.request)
	if err != nil {
		return err
	}
	plan.Notes = append(f.Notes, plan.Notes...)
	f.Plan = *plan
	if live == nil || chartDir != "" || plan.Action == "" {
		// The operator would arrive at another id, or at none.
		f.ID = ""
	}
	if plan.Action != "" {
		f.Waits, err = waitsOf(def, plan, p.services.clock.Now())
	}
	return err
}

func (p *Planner) request(def *model.Def) source.Request {
	return source.Request{Def: def, NotBefore: p.since, Reading: func(source.Object) {}}
}

func (p *Planner) readInputs(ctx context.Context, def *model.Def, chartDir string, f *Forecast) (_ inputs, err error) {
	sources, request := p.services.sources, p.request(def)
	var from source.Source
	if chartDir == "" {
		from, err = sources.Source(ctx, request)
	} else {
		from, err = sources.Folder(ctx, request, chartDir)
	}
	if err != nil {
		return inputs{}, err
	}
	checkout := sources.Open(from)
	p.checkouts = append(p.checkouts, checkout)
	in, err := readInputs(ctx, sources, request, checkout)
	f.Source, f.Revision, f.Notes = from.URL, in.chart.Revision, append(f.Notes, in.warnings...)
	// Here an outage is an error, or a plan of the last good chart would pass for one of the present chart.
	return in, cmp.Or(err, in.chart.Outage)
}

// checkAccount falls back on the user's own rights where it may not act as the account.
// In a remote cluster the user has none.
func checkAccount(ctx context.Context, target *targetCluster, def *model.Def, f *Forecast) error {
	account := target.accounts.For(def)
	err := account.MayCreate(ctx, cluster.Secrets, def.Release.Namespace)
	if apierrors.IsForbidden(err) && target.remote == nil {
		target.accounts.Waive(account)
		f.Notes = append(f.Notes, fmt.Sprintf("planned with your rights, since you may not act as ServiceAccount %s", account.Account))
		return nil
	}
	return err
}

func (p *Planner) checkClaims(ctx context.Context, target *targetCluster, def *model.Def, f *Forecast) error {
	if !p.claims.SeesLeases() {
		f.Notes = append(f.Notes, "claims on chart sources were not checked, since you may not list Leases: try --claim-namespace")
	}
	s := p.services
	conflicts, err := p.claims.Claim(ctx, s.policy, s.api, helmRecords{target.releases}, def)
	for _, conflict := range conflicts {
		f.LostClaims = append(f.LostClaims, conflict.Error())
	}
	return err
}

// waitsOf says what each gate would ask of a plan.
func waitsOf(def *model.Def, plan *release.Plan, now time.Time) (waits []string, _ error) {
	verdicts, err := gate.All(gate.Change{
		Def: def, PlanID: plan.ID, BegunMove: plan.ID != "" && def.Reported.BegunMove == plan.ID, Now: now,
		Danger: func() (string, error) { return plan.Approval, nil },
		// How the dependencies will stand when the change is applied is not known, so all are listed.
		UnreadyDependencies: func() (all []gate.Dependency, _ error) {
			for _, ref := range def.DependsOn {
				all = append(all, gate.Dependency{Ref: ref, Why: gate.NotReadyYet})
			}
			return all, nil
		},
	})
	for _, verdict := range verdicts {
		waits = append(waits, verdict.Summary)
	}
	return waits, err
}
