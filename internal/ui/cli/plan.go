package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

type planOptions struct {
	files    []string
	chartDir string
	which    selection
	imports  []string
	config   chartsync.Config
	// fluxV2 holds the flags that only the daemon's own code can read.
	fluxV2 []string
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
	flags.BoolVar(&o.config.InsecureKubeConfigExec, "insecure-kubeconfig-exec", false, "")
	flags.BoolVar(&o.config.InsecureKubeConfigTLS, "insecure-kubeconfig-tls", false, "")
	flags.BoolVar(&o.config.ProtectData, "protect-data", false, "")
	flags.StringVar(&o.config.GitDefaultRef, "git-default-ref", "master", "")
	flags.DurationVar(&o.config.GitTimeout, "git-timeout", 20*time.Second, "")
	flags.BoolVar(&o.config.GitAllowHTTPCredentials, "git-allow-http-credentials", false, "")
	flags.BoolVar(&o.config.UpdateChartDeps, "update-chart-deps", true, "")
	flags.StringSliceVar(&o.imports, "helm-repository-import", nil, "")
	for _, name := range []string{"flux-sources", "feature-gates"} {
		flags.Func(name, "", func(value string) error {
			o.fluxV2 = append(o.fluxV2, "--"+name+"="+value)
			return nil
		})
	}
	AddRenderFlags(flags, &o.config)
	return flags
}

func (o *planOptions) forView() view.PlanOptions {
	options := view.PlanOptions{Config: o.config, ChartDir: o.chartDir}
	// Flux v1's form of the flag starts with the version of Helm that the file is for.
	for _, entry := range o.imports {
		if !strings.HasPrefix(entry, "v2:") {
			options.Config.RepositoryImports = append(options.Config.RepositoryImports, strings.TrimPrefix(entry, "v3:"))
		}
	}
	return options
}

func (a *app) plan(ctx context.Context, o *planOptions, names []string) error {
	if err := CheckRenderFlags(o.config); err != nil {
		return err
	}
	if len(o.fluxV2) > 0 {
		config, err := a.readFlags(append([]string{"--apis=" + chartsync.APIFluxV2}, o.fluxV2...), func(string) string { return "" })
		if err != nil {
			return err
		}
		o.config.FluxV2 = config.FluxV2
	}
	clients, err := a.connect()
	if err != nil {
		return err
	}
	helmReleases, err := a.toPlan(ctx, clients, o, names)
	if err != nil {
		return err
	}
	forecasts, err := view.Plan(ctx, clients, o.forView(), helmReleases)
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
			if advice := view.ApprovalAdvice(helmReleases[i], f); advice != nil && len(o.files) == 0 {
				a.out.printf("%s\n", advice.Text)
				a.printCommands(advice.Commands)
			}
		}
	}
	return cmp.Or(err, exitCodeOf(forecasts))
}

func (a *app) toPlan(ctx context.Context, clients *cluster.Clients, o *planOptions, names []string) ([]*view.HelmRelease, error) {
	if len(o.files) == 0 && len(names) == 0 && !o.which.all && o.which.labels == "" {
		return nil, errors.New("name a file or a folder with -f, or a HelmRelease")
	}
	if len(o.files) == 0 {
		return a.choose(ctx, clients, o.which, names)
	}
	set, err := a.readFiles(ctx, append(o.files, names...))
	if err != nil {
		return nil, err
	}
	printFindings(a.err, set.Findings)
	if set.Errors() > 0 {
		return nil, exitCode(exitTrouble)
	}
	var helmReleases []*view.HelmRelease
	for _, manifest := range set.Manifests {
		helmReleases = append(helmReleases, manifest.HelmRelease)
	}
	if set.Incomplete > 0 {
		a.err.hang("warning: ", yellow, fmt.Sprintf("left out %s that kustomize or Flux would complete: plan the output of flux build or kubectl kustomize",
			plural(set.Incomplete, "HelmRelease")))
	}
	if len(helmReleases) == 0 {
		a.err.printf("No HelmReleases found in these files.\n")
	}
	return helmReleases, nil
}

func exitCodeOf(forecasts []*chartsync.Forecast) (code error) {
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
