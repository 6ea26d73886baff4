package view

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// preflightQPS keeps a preflight well below what helm-controller itself may ask of the API server.
const preflightQPS = 20

// PreflightOptions say what a preflight looks at.
type PreflightOptions struct {
	// Namespace and Labels select the HelmReleases, and FluxNamespace is where helm-controller
	// is looked for. An empty one means all.
	Namespace, Labels, FluxNamespace string
	// Flags are those that the operator is to have beside helm-controller's.
	Flags     []string
	ReadFlags FlagReader
	Now       func() time.Time
	// Progress hears how many HelmReleases are done.
	Progress func(done, all int)
}

// PreflightReport says what would follow if the operator took helm-controller's place. Its
// JSON is what `preflight -o json` prints. It holds no secret.
type PreflightReport struct {
	HelmReleases []PreflightRow `json:"helmReleases"`
	Controllers  []*Controller  `json:"controllers"`
	// LiveLeases names the leader Leases that helm-controller holds. It is nil if they could not be read.
	LiveLeases []string `json:"liveLeases"`
	Warnings   []string `json:"warnings,omitempty"`
	// Unchecked tells of what could not be found out about the cluster.
	Unchecked []string `json:"unchecked,omitempty"`
}

// PreflightRow is the verdict on one HelmRelease.
type PreflightRow struct {
	HelmRelease string `json:"helmRelease"`
	// Controller is the Deployment whose flags the verdict goes by. Without one it goes by the defaults.
	Controller string `json:"controller,omitempty"`
	chartsync.Takeover
}

// getOnly is a transport through which nothing can be changed.
type getOnly struct{ next http.RoundTripper }

func newGetOnly(next http.RoundTripper) http.RoundTripper { return getOnly{next} }

func (t getOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	// A GET that is upgraded can run a command in a pod.
	if request.Method == http.MethodGet && request.Header.Get("Upgrade") == "" {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, fmt.Errorf("preflight only reads, and this would take a %s request", request.Method)
}

func readOnly(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.RateLimiter = preflightQPS, 2*preflightQPS, nil
	config.Wrap(newGetOnly)
	return config
}

// Preflight judges Flux 2's HelmReleases. Its transport lets nothing but GET requests through.
func Preflight(ctx context.Context, config *rest.Config, options PreflightOptions) (*PreflightReport, error) {
	own, err := options.ReadFlags(append([]string{"--apis=" + chartsync.APIFluxV2}, options.Flags...), func(string) string { return "" })
	if err != nil {
		return nil, err
	}
	clients, err := cluster.NewClients(readOnly(config))
	if err != nil {
		return nil, err
	}
	helmReleases, err := List(ctx, clients, []API{fluxV2API()}, options.Namespace, options.Labels)
	if err != nil {
		return nil, err
	}
	report := &PreflightReport{HelmReleases: []PreflightRow{}, Controllers: []*Controller{}}
	report.surveyControllers(ctx, clients, options)
	if warning, err := crdRemovalWarning(ctx, clients); err != nil {
		report.unchecked("whether dropping helm-controller would delete the CRD", err)
	} else if warning != "" {
		report.warn("%s", warning)
	}
	cacheDir, err := os.MkdirTemp("", "helm-operator-preflight-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cacheDir)
	planners := &planners{config: clients.Config, own: own, cacheDir: cacheDir, made: map[*Controller]*chartsync.Planner{}}
	defer planners.close()
	if err := report.judge(ctx, helmReleases, planners, options.Progress); err != nil {
		return nil, err
	}
	return report, nil
}

func (r *PreflightReport) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, redact.Presentable(fmt.Sprintf(format, args...)))
}

func (r *PreflightReport) unchecked(what string, err error) {
	r.Unchecked = append(r.Unchecked, redact.Presentable(fmt.Sprintf("%s: %v", what, err)))
}

func (r *PreflightReport) surveyControllers(ctx context.Context, clients *cluster.Clients, options PreflightOptions) {
	found, err := findControllers(ctx, clients, options.FluxNamespace, options.ReadFlags, options.Flags)
	if err != nil {
		r.unchecked("helm-controller's flags, so the verdicts go by the defaults (try --flux-namespace)", err)
	} else if len(found) == 0 {
		r.Unchecked = append(r.Unchecked, "helm-controller's flags, so the verdicts go by the defaults: no Deployment of it was found")
	}
	r.Controllers = append(r.Controllers, found...)
	for _, c := range found {
		if c.unelected && c.Replicas > 0 {
			r.warn("%s runs without --enable-leader-election, so the operator cannot tell that it is at work: stop it before you start the operator", c.Deployment)
		}
	}
	r.LiveLeases, err = liveLeases(ctx, clients, options.FluxNamespace, options.Now())
	if err != nil {
		r.unchecked("whether helm-controller leads", err)
	}
}

func (r *PreflightReport) judge(ctx context.Context, helmReleases []*HelmRelease, planners *planners, progress func(done, all int)) error {
	var unwatched int
	for done, hr := range helmReleases {
		progress(done, len(helmReleases))
		row, controller := PreflightRow{HelmRelease: hr.Ref.String()}, (*Controller)(nil)
		if i := slices.IndexFunc(r.Controllers, func(c *Controller) bool { return c.watches(hr) }); i >= 0 {
			controller, row.Controller = r.Controllers[i], r.Controllers[i].Deployment
		} else {
			unwatched++
		}
		planner, err := planners.of(ctx, controller)
		if err != nil {
			return err
		}
		row.Takeover = planner.ForeseeFluxV2(ctx, hr.object.(*fluxv2.HelmRelease))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r.HelmReleases = append(r.HelmReleases, row)
	}
	if unwatched > 0 && len(r.Controllers) > 0 {
		r.warn("no helm-controller watches %d of the HelmReleases, so their verdicts go by the default flags", unwatched)
	}
	if planners.first != nil && !planners.first.SeesClaims() {
		r.Unchecked = append(r.Unchecked, "whether two HelmReleases claim one release: you may not list Leases")
	}
	return nil
}

// planners has a Planner for the flags of each Controller. That of nil has the user's own flags alone.
type planners struct {
	config   *rest.Config
	own      chartsync.Config
	cacheDir string
	made     map[*Controller]*chartsync.Planner
	first    *chartsync.Planner
}

func (p *planners) of(ctx context.Context, controller *Controller) (*chartsync.Planner, error) {
	if planner := p.made[controller]; planner != nil {
		return planner, nil
	}
	config := p.own
	if controller != nil {
		config = withLocalSettings(controller.config, p.own)
	}
	config.CacheDir, config.ChartCacheSize = filepath.Join(p.cacheDir, fmt.Sprint(len(p.made))), planCacheSize
	planner, err := chartsync.NewPlanner(ctx, p.config, config)
	if err != nil {
		return nil, err
	}
	if p.first == nil {
		p.first = planner
	}
	planner.ShareClaims(p.first)
	planner.WrapRemotes(newGetOnly)
	p.made[controller] = planner
	return planner, nil
}

// withLocalSettings keeps a Deployment from deciding what runs on this machine, which of its
// files are read, and where it connects to. Only the user's own flags do that.
func withLocalSettings(config, own chartsync.Config) chartsync.Config {
	config.InsecureKubeConfigExec, config.RepositoryImports = own.InsecureKubeConfigExec, own.RepositoryImports
	config.AllowLinkLocal, config.GitAllowHTTPCredentials = own.AllowLinkLocal, own.GitAllowHTTPCredentials
	return config
}

func (p *planners) close() {
	for _, planner := range p.made {
		planner.Close()
	}
}
