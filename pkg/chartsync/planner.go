package chartsync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/source"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Planner foresees what a Loop would do. It runs the same code, with reads and dry
// runs only. Plans of different releases may run at the same time.
type Planner struct {
	InputReader
	services *services
	// claiming guards claims once the plans have begun.
	claiming sync.Mutex
	claims   *claims.Forecast
	// fluxV2 is for making the Defs of that API.
	fluxV2 FluxV2Config
}

// Forecast is what would follow from one HelmRelease. It holds no secret.
type Forecast struct {
	HelmRelease string `json:"helmRelease"`
	Release     string `json:"release"`
	Source      string `json:"source,omitempty"`
	Revision    string `json:"revision,omitempty"`
	// PreviousRevision is the commit or chart version that Revision replaces, if that is another.
	PreviousRevision string `json:"previousRevision,omitempty"`
	// SameInputs is set if the change touches nothing that the release is made from, so it was not rendered.
	SameInputs bool `json:"sameInputs,omitempty"`
	// MayChange is set if the change touches an input that cannot be read, such as an encrypted Secret.
	MayChange bool `json:"mayChange,omitempty"`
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
	config = config.forPlan()
	services, err := newServices(restConfig, config, labels.Everything())
	if err != nil {
		return nil, err
	}
	return &Planner{InputReader: InputReader{sources: services.sources, since: services.clock.Now()}, services: services, claims: forecast, fluxV2: config.FluxV2}, nil
}

// forPlan turns the operator's settings into those of a process that reads everything once.
func (c Config) forPlan() Config {
	c.planOnly, c.Logger = true, log.NewNopLogger()
	c.SyncInterval, c.GitPollInterval = time.Hour, time.Hour
	c.FluxV2.NoCrossNamespaceRefs = c.NoCrossNamespaceRefs
	return c
}

// Close removes the mirrors, and ends the connections to remote clusters.
func (p *Planner) Close() {
	p.close()
	p.services.clusters.close()
	p.services.mirrors.Close()
	p.services.releases.Close()
}

// applyFunc returns the Def that a HelmRelease would have once it is applied, and the one
// that it has in the cluster, if any.
type applyFunc func(context.Context) (applied, live *model.Def, err error)

// forecastOf runs a plan, and turns its failure into the Forecast's Error.
func forecastOf(ctx context.Context, def *model.Def, files *model.Files, plan func(context.Context, *Forecast) error) *Forecast {
	ctx = redact.Attach(ctx)
	secrets := redact.From(ctx)
	if files != nil {
		for _, secret := range files.Secrets {
			secrets.Add(secret)
		}
	}
	f := &Forecast{HelmRelease: def.Ref.String(), Release: def.Release.String()}
	if err := recovering(log.NewNopLogger(), func() error { return plan(ctx, f) }); err != nil {
		f.Error = secrets.Message(err.Error())
	}
	f.Source, f.Notes, f.Unknown = secrets.Scrub(f.Source), scrubEach(secrets, f.Notes), scrubEach(secrets, f.Unknown)
	return f
}

// setPlan keeps the remarks that were made before the plan.
func (f *Forecast) setPlan(plan *release.Plan) {
	notes, unknown := f.Notes, f.Unknown
	f.Plan = *plan
	f.Notes, f.Unknown = slices.Concat(notes, plan.Notes), slices.Concat(unknown, plan.Unknown)
}

// plan takes the Def of a HelmRelease as it was written.
func (p *Planner) plan(ctx context.Context, written *model.Def, from Inputs, apply applyFunc) *Forecast {
	return forecastOf(ctx, written, from.Files, func(ctx context.Context, f *Forecast) error {
		if err := p.services.scope.checkSpec(written); err != nil {
			return err
		}
		applied, live, err := apply(ctx)
		if err != nil {
			return err
		}
		return p.forecast(ctx, Side{withNamespaceOf(from.Files, applied), from}, live, f)
	})
}

// withNamespaceOf lets a release go to a namespace that the same files make.
func withNamespaceOf(files *model.Files, def *model.Def) *model.Def {
	if namespace, _ := files.Object(model.ObjectName{Kind: manifest.Namespace.Kind, Name: def.Marked().Namespace}); namespace.Content == nil || def.KubeConfig != nil {
		return def
	}
	creating := *def
	creating.CreateNamespace = true
	return &creating
}

// locate finds the release's cluster, and settles with whose rights the plan is made.
func (p *Planner) locate(ctx context.Context, def *model.Def, f *Forecast) (*targetCluster, *model.Def, error) {
	target, def, note, err := p.services.clusters.locateToPlan(ctx, def)
	if err != nil {
		return nil, nil, err
	}
	if note != "" {
		f.Notes = append(f.Notes, note)
	}
	return target, def, checkAccount(ctx, target, def, f)
}

func (p *Planner) forecast(ctx context.Context, side Side, live *model.Def, f *Forecast) error {
	target, def, err := p.locate(ctx, side.Def, f)
	if target == nil {
		return err
	}
	if err := cmp.Or(err, p.checkClaims(ctx, target, def, f)); err != nil || len(f.LostClaims) > 0 {
		return err
	}
	side.Def = def
	in, err := p.read(ctx, side, f)
	if err != nil {
		return err
	}
	if live != nil {
		// Reading the present values has their secrets masked in the diff. A revision that
		// the operator did not make does not say which of its values are secret.
		_, _ = p.sources.Values(ctx, p.request(Side{Def: live}, f), in.chart)
	}
	plan, err := target.releases.Plan(ctx, in.request)
	if err != nil {
		return err
	}
	f.setPlan(plan)
	if live == nil || in.isProvisional || plan.Action == "" {
		// The operator would arrive at another id, or at none.
		f.ID = ""
	}
	if plan.Action == "" {
		return nil
	}
	if live != nil && f.Revision != "" && !isSameRevision(f.Revision, live.Reported.Revision) {
		f.PreviousRevision = live.Reported.Revision
	}
	f.Waits, err = waitsOf(def, plan, p.services.clock.Now())
	return err
}

// isSameRevision compares a source's revision with a status's, which may be a chart's version with a commit or a digest after a "+".
func isSameRevision(ofSource, reported string) bool {
	version, suffix, _ := strings.Cut(reported, "+")
	commit, _, _ := strings.Cut(suffix, ".")
	const shortCommit = 12
	return strings.HasPrefix(ofSource, version) || (len(commit) == shortCommit && strings.HasPrefix(ofSource, commit))
}

// PlanRemoval foresees what deleting a HelmRelease would do. It takes the Def from the file that had it.
func (p *Planner) PlanRemoval(ctx context.Context, written *model.Def) *Forecast {
	return forecastOf(ctx, written, nil, func(ctx context.Context, f *Forecast) error {
		live, err := p.services.api.Fetch(ctx, written.Ref)
		if err != nil {
			return err
		}
		if live == nil {
			f.Notes = append(f.Notes, "the change removes this HelmRelease, and the cluster does not have it")
			return nil
		}
		target, def, err := p.locate(ctx, live, f)
		if err != nil {
			return err
		}
		// As in forecast, this has the secrets masked. The chart is not needed for that.
		_, _ = p.sources.Values(ctx, p.request(Side{Def: def}, f), source.ChartFiles(func(string) ([]byte, error) { return nil, nil }))
		plan, err := target.releases.PlanRemoval(ctx, def)
		if err == nil {
			f.Release = cmp.Or(def.Installed, def.Release).String()
			f.setPlan(plan)
		}
		return err
	})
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

// UncheckedClaimsNote is among the Notes of a plan that could not read the claims.
const UncheckedClaimsNote = "claims on chart sources were not checked, since you may not list Leases: try --claim-namespace"

func (p *Planner) checkClaims(ctx context.Context, target *targetCluster, def *model.Def, f *Forecast) error {
	if !p.claims.SeesLeases() {
		f.Notes = append(f.Notes, UncheckedClaimsNote)
	}
	p.claiming.Lock()
	defer p.claiming.Unlock()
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
			for _, stage := range def.EarlierStages {
				all = append(all, gate.Dependency{Stage: &stage})
			}
			return all, nil
		},
	})
	for _, verdict := range verdicts {
		waits = append(waits, verdict.Summary)
	}
	return waits, err
}
