package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/ui/lint"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

type planOptions struct {
	files    []string
	chartDir string
	which    selection
	imports  []string
	config   chartsync.Config
}

func (a *app) planCommand() *cobra.Command {
	o := &planOptions{}
	command := &cobra.Command{
		Use: "plan (-f FILE|DIR | NAME...)", Short: "Show what would change in the cluster", ValidArgsFunction: a.completeNames,
		Long: "Show what would change if the HelmReleases in some files were applied, or what\nis due for those in the cluster. It changes nothing.\n\n" +
			"It exits with 0 if nothing would change, with 1 if something would, and with 2\non an error.",
		Example: a.examples("$0 plan -f releases/", "$0 plan -f web.yaml --chart-dir charts/web", "$0 plan -f releases/ -o markdown > comment.md", "$0 plan web"),
		RunE:    func(command *cobra.Command, names []string) error { return a.plan(command.Context(), o, names) },
	}
	addFileFlag(command, &o.files)
	flags := command.Flags()
	flags.StringVar(&o.chartDir, "chart-dir", "", "use the chart in this folder, committed or not")
	flags.BoolVar(&o.which.all, "all", false, "all HelmReleases of the namespace")
	o.which.addFlags(flags)
	a.addFormats(command, "markdown")
	flags.SortFlags = false
	settings := o.operatorFlags()
	command.Long += "\n\nIf the operator runs with any of these flags, pass them here too:"
	settings.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = true
		command.Long += "\n  --" + flag.Name
	})
	flags.AddFlagSet(settings)
	return command
}

// operatorFlags are those of the operator's settings that a plan depends on.
func (o *planOptions) operatorFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&o.config.ClaimNamespace, "claim-namespace", "", "")
	flags.StringVar(&o.config.ChartClaimScope, "chart-claim-scope", string(claims.ScopeRelease), "")
	flags.StringArrayVar(&o.config.ExclusiveCharts, "exclusive-chart", nil, "")
	flags.StringVar(&o.config.DefaultServiceAccount, "default-service-account", "", "")
	flags.BoolVar(&o.config.NoCrossNamespaceRefs, "no-cross-namespace-refs", false, "")
	flags.BoolVar(&o.config.ProtectData, "protect-data", false, "")
	flags.StringVar(&o.config.GitDefaultRef, "git-default-ref", "master", "")
	flags.DurationVar(&o.config.GitTimeout, "git-timeout", 20*time.Second, "")
	flags.BoolVar(&o.config.GitAllowHTTPCredentials, "git-allow-http-credentials", false, "")
	flags.BoolVar(&o.config.UpdateChartDeps, "update-chart-deps", true, "")
	flags.StringSliceVar(&o.imports, "helm-repository-import", nil, "")
	return flags
}

func (a *app) plan(ctx context.Context, o *planOptions, names []string) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	helmReleases, err := a.toPlan(ctx, clients, o, names)
	if err != nil {
		return err
	}
	forecasts, err := o.forecast(ctx, clients, helmReleases)
	if err != nil {
		return err
	}
	switch {
	case a.structured():
		err = a.printStructured(forecasts)
	case a.format == "markdown":
		printMarkdown(a.out, forecasts)
	default:
		for i, f := range forecasts {
			printForecast(a.out, f)
			if len(o.files) == 0 {
				a.offerApproval(helmReleases[i], f)
			}
		}
	}
	return cmp.Or(err, verdict(forecasts))
}

func (a *app) toPlan(ctx context.Context, clients *cluster.Clients, o *planOptions, names []string) ([]*v1.HelmRelease, error) {
	if len(o.files) == 0 && len(names) == 0 && !o.which.all && o.which.labels == "" {
		return nil, errors.New("name a file or a folder with -f, or a HelmRelease")
	}
	if len(o.files) == 0 {
		return a.choose(ctx, clients, o.which, names)
	}
	set, err := lint.Read(append(o.files, names...), interruptible(ctx, a.in), a.namespace())
	if err != nil {
		return nil, err
	}
	if printFindings(a.err, set.Findings); set.Errors() > 0 {
		return nil, exitCode(exitTrouble)
	}
	var helmReleases []*v1.HelmRelease
	for _, manifest := range set.Manifests {
		helmReleases = append(helmReleases, manifest.HelmRelease)
	}
	if len(helmReleases) == 0 {
		a.err.printf("No HelmReleases found in these files.\n")
	}
	return helmReleases, nil
}

func (o *planOptions) forecast(ctx context.Context, clients *cluster.Clients, helmReleases []*v1.HelmRelease) (_ []*chartsync.Forecast, err error) {
	usesDir := func(hr *v1.HelmRelease) bool {
		return o.chartDir != "" && (len(helmReleases) == 1 || isChartOf(hr, o.chartDir))
	}
	if o.chartDir != "" && !slices.ContainsFunc(helmReleases, usesDir) {
		return nil, fmt.Errorf("no HelmRelease has a chart that is named like the folder %s: plan one at a time", o.chartDir)
	}
	if o.config.CacheDir, err = os.MkdirTemp("", "helm-operator-plan-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(o.config.CacheDir)
	o.config.ChartCacheSize = 256 << 20
	for _, entry := range o.imports {
		if !strings.HasPrefix(entry, "v2:") {
			o.config.RepositoryImports = append(o.config.RepositoryImports, strings.TrimPrefix(entry, "v3:"))
		}
	}
	planner, err := chartsync.NewPlanner(ctx, clients.Config, o.config)
	if err != nil {
		return nil, err
	}
	defer planner.Close()
	planner.Expect(helmReleases...)
	forecasts := []*chartsync.Forecast{}
	for _, hr := range helmReleases {
		var dir string
		if usesDir(hr) {
			dir = o.chartDir
		}
		forecasts = append(forecasts, planner.Plan(ctx, hr, dir))
	}
	return forecasts, ctx.Err()
}

// isChartOf goes by the end of the folder's path.
func isChartOf(hr *v1.HelmRelease, dir string) bool {
	dir, err := filepath.Abs(dir)
	return err == nil && strings.HasSuffix(filepath.ToSlash(dir), path.Join("/", cmp.Or(hr.Spec.Chart.Path, hr.Spec.Chart.Name)))
}

func (a *app) offerApproval(hr *v1.HelmRelease, f *chartsync.Forecast) {
	switch published := hr.Status.Plan; {
	case f.ID == "" || (!needsApproval(hr) && f.Approval == "") || hr.Annotations[v1.ApproveAnnotation] == f.ID:
	case published != nil && published.ID == f.ID:
		a.out.printf("To approve it:\n  %s\n", a.out.paint(cyan, a.commandFor(hr.Key(), "approve", f.ID)))
	default:
		a.out.printf("This is not the plan that the operator has published. To have it look again:\n  %s\n", a.out.paint(cyan, a.commandFor(hr.Key(), "sync")))
	}
}

func verdict(forecasts []*chartsync.Forecast) (code error) {
	for _, f := range forecasts {
		if f.Error != "" || len(f.Refusals) > 0 {
			return exitCode(exitTrouble)
		}
		if f.Action != "" || len(f.LostClaims) > 0 {
			code = exitCode(exitDifferent)
		}
	}
	return code
}
