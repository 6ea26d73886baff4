package chartsync

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-kit/log"
	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	inputs "github.com/helmoperator/helm-operator/internal/source"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Planner foresees what a Loop would do. It runs the same code, with reads and dry
// runs only. It is for one goroutine.
type Planner struct {
	loop *Loop
	// holders maps each claim's Lease to its holder, and is nil if they cannot be read.
	holders map[string]types.NamespacedName
	// planned holds the HelmReleases as they would be, in place of the cluster's.
	planned   map[types.NamespacedName]*v1.HelmRelease
	checkouts []*inputs.Checkout
	// since is the oldest that an input may be.
	since time.Time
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
	p := &Planner{planned: map[types.NamespacedName]*v1.HelmRelease{}, since: time.Now()}
	leases, err := clients.Core.CoordinationV1().Leases(config.ClaimNamespace).List(ctx, metav1.ListOptions{LabelSelector: claims.KindLabel})
	if err == nil {
		p.holders = map[string]types.NamespacedName{}
		for _, lease := range leases.Items {
			p.holders[lease.Name], config.ClaimNamespace = claims.HolderOf(&lease), lease.Namespace
		}
	} else if !apierrors.IsForbidden(err) {
		return nil, err
	}
	config.ClaimNamespace = cmp.Or(config.ClaimNamespace, metav1.NamespaceDefault)
	config.planOnly, config.Logger, config.Metrics = true, log.NewNopLogger(), prometheus.NewRegistry()
	config.SyncInterval, config.GitPollInterval = time.Hour, time.Hour
	p.loop, err = New(restConfig, config)
	return p, err
}

// Close removes the mirrors.
func (p *Planner) Close() {
	for _, checkout := range p.checkouts {
		checkout.Close()
	}
	p.loop.mirrors.Close()
	p.loop.queue.ShutDown()
}

// Expect makes known the HelmReleases that would be applied together.
func (p *Planner) Expect(helmReleases ...*v1.HelmRelease) {
	for _, hr := range helmReleases {
		p.planned[hr.Key()] = hr
	}
}

// Plan foresees what applying hr would do. chartDir, if set, replaces its source.
func (p *Planner) Plan(ctx context.Context, hr *v1.HelmRelease, chartDir string) *Forecast {
	ctx = redact.Attach(ctx)
	forecast := &Forecast{HelmRelease: hr.Key().String(), Release: hr.WantedRelease().String()}
	if err := guarded(p.loop, func() error { return p.forecast(ctx, hr, chartDir, forecast) }); err != nil {
		forecast.Error = redact.From(ctx).Message(err.Error())
	}
	return forecast
}

func (p *Planner) forecast(ctx context.Context, applied *v1.HelmRelease, chartDir string, f *Forecast) error {
	if err := p.loop.checkSpec(applied); err != nil {
		return err
	}
	live, err := p.loop.clients.FindHelmRelease(ctx, applied.Key())
	if err != nil {
		return err
	}
	hr := applied
	if live != nil {
		hr = live.DeepCopy()
		hr.Spec, hr.Unreadable = afterApply(live, applied), ""
	}
	if err := cmp.Or(p.checkAccount(ctx, hr, f), p.checkClaims(ctx, hr, f)); err != nil || len(f.LostClaims) > 0 {
		return err
	}
	chart, desired, err := p.resolve(ctx, hr, chartDir, f)
	if err != nil {
		return err
	}
	if live != nil {
		// A revision that the operator has not stamped does not say what is secret in it.
		_, _ = p.loop.inputs.Values(ctx, p.request(live), chart)
	}
	plan, err := p.loop.releases.Plan(ctx, desired)
	if err != nil {
		return err
	}
	plan.Notes = append(f.Notes, plan.Notes...)
	if f.Plan = *plan; plan.Action != "" {
		f.Waits = waitsOf(hr, plan)
	}
	if live == nil || chartDir != "" || plan.Action == "" {
		// The operator's id will be another.
		f.ID = ""
	}
	return nil
}

func (p *Planner) request(hr *v1.HelmRelease) inputs.Request {
	return inputs.Request{HelmRelease: hr, NotBefore: p.since, Reading: func(inputs.Object) {}}
}

func (p *Planner) resolve(ctx context.Context, hr *v1.HelmRelease, chartDir string, f *Forecast) (chart inputs.Chart, desired release.Desired, err error) {
	var source inputs.Source
	if chartDir == "" {
		source, err = p.loop.inputs.Source(ctx, p.request(hr))
	} else {
		source, err = p.loop.inputs.Folder(ctx, p.request(hr), chartDir)
	}
	if err != nil {
		return chart, desired, err
	}
	// It stays open, so that the next HelmRelease finds the mirror there.
	checkout := p.loop.inputs.Open(source)
	p.checkouts = append(p.checkouts, checkout)
	in, err := p.loop.resolveInputs(ctx, p.request(hr), checkout)
	f.Source, f.Revision, f.Notes = source.URL, in.chart.Revision, append(f.Notes, in.warnings...)
	// A plan of an older chart would pass for the plan of the present one.
	return in.chart, in.desired, cmp.Or(err, in.chart.Outage)
}

// checkAccount falls back on the user's own rights where it may not act as the account.
func (p *Planner) checkAccount(ctx context.Context, hr *v1.HelmRelease, f *Forecast) error {
	account := p.loop.accounts.For(fluxv1.DefOf(hr))
	err := account.MayCreate(ctx, cluster.Secrets, hr.WantedRelease().Namespace)
	if apierrors.IsForbidden(err) {
		p.loop.accounts.Waive(account)
		f.Notes = append(f.Notes, fmt.Sprintf("planned with your rights, since you may not act as ServiceAccount %s", account.Account))
		return nil
	}
	return err
}

func waitsOf(hr *v1.HelmRelease, plan *release.Plan) (waits []string) {
	if hr.Spec.Suspend {
		waits = append(waits, "waits until it is resumed")
	}
	for _, key := range hr.Dependencies() {
		waits = append(waits, fmt.Sprintf("needs HelmRelease %s to be ready", key))
	}
	for _, held := range []*hold{awaitApproval(hr, plan.ID, plan.Approval), awaitWindow(hr, time.Now())} {
		if held != nil {
			waits = append(waits, held.event)
		}
	}
	return waits
}
