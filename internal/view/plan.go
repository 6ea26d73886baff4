package view

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

const planCacheSize = 256 << 20

// PlanOptions say how changes are planned.
type PlanOptions struct {
	// Config must agree with the operator's, or the plan may not be what it would do.
	// Plan sets the cache's folder and size itself.
	Config chartsync.Config
	// ChartDir, if set, is a local folder that stands in for a chart. Among several
	// HelmReleases it serves those whose chart's path or name ends the folder's path.
	ChartDir string
}

// Plan returns, in the same order, what the operator would do for each HelmRelease if
// all of them were applied. One that cannot be planned has the error in its Forecast.
func Plan(ctx context.Context, clients *cluster.Clients, options PlanOptions, helmReleases []*HelmRelease) ([]*chartsync.Forecast, error) {
	usesDir := func(hr *HelmRelease) bool {
		return options.ChartDir != "" && (len(helmReleases) == 1 || isChartOf(hr, options.ChartDir))
	}
	if options.ChartDir != "" && !slices.ContainsFunc(helmReleases, usesDir) {
		return nil, fmt.Errorf("no HelmRelease has a chart that is named like the folder %s: plan one at a time", options.ChartDir)
	}
	cacheDir, err := os.MkdirTemp("", "helm-operator-plan-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cacheDir)
	options.Config.CacheDir, options.Config.ChartCacheSize = cacheDir, planCacheSize
	for _, api := range APIsOf(helmReleases) {
		options.Config.APIs = append(options.Config.APIs, api.Name)
	}
	planner, err := chartsync.NewPlanner(ctx, clients.Config, options.Config)
	if err != nil {
		return nil, err
	}
	defer planner.Close()

	for _, hr := range helmReleases {
		hr.expect(planner)
	}
	forecasts := []*chartsync.Forecast{}
	for _, hr := range helmReleases {
		var dir string
		if usesDir(hr) {
			dir = options.ChartDir
		}
		forecasts = append(forecasts, hr.plan(ctx, planner, dir))
	}
	return forecasts, ctx.Err()
}

func isChartOf(hr *HelmRelease, dir string) bool {
	dir, err := filepath.Abs(dir)
	return err == nil && strings.HasSuffix(filepath.ToSlash(dir), path.Join("/", hr.chart))
}

// ApprovalAdvice says how to approve the forecast of a HelmRelease in the cluster. It
// returns nil if the forecast needs no approval, or has one.
func ApprovalAdvice(hr *HelmRelease, forecast *chartsync.Forecast) *Advice {
	switch {
	case forecast.ID == "" || (!hr.NeedsApproval() && forecast.Approval == "") || hr.Approves(forecast.ID):
		return nil
	case hr.Reported.Plan != nil && hr.Reported.Plan.ID == forecast.ID:
		return &Advice{"To approve it:", []Command{hr.command("approve", forecast.ID)}}
	}
	return &Advice{"This is not the plan that the operator has published. To have it look again:", []Command{hr.command("sync")}}
}
