package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

type planOptions struct {
	files     fileFlags
	base      string
	chartDirs []string
	which     selection

	offline     bool
	kubeVersion string
	apiVersions []string

	maxBytes int
	noFold   bool

	imports []string
	config  chartsync.Config
	// fluxV2 holds the flags that only the daemon's own code can read.
	fluxV2 []string
}

func (a *app) planCommand() *cobra.Command {
	o := &planOptions{}
	command := &cobra.Command{
		Use: "plan (-f FILE|DIR | -k DIR | NAME...)", Short: "Show what would change in the cluster", ValidArgsFunction: a.completeNames,
		Long: "Show what would change if some files were applied, or what is due for the\nHelmReleases in the cluster. It changes nothing.\n\n" +
			"It exits with 0 if nothing would change, with 1 if something would, and with 2\non an error.",
		Example: a.examples("$0 plan -f releases/", "$0 plan -f web.yaml --chart-dir charts/web",
			"$0 plan -k clusters/live --base origin/main --offline -o markdown", "$0 plan web"),
		RunE: func(command *cobra.Command, names []string) error { return a.plan(command.Context(), o, names) },
	}
	o.files.addTo(command)
	flags := command.Flags()
	flags.StringVar(&o.base, "base", "", "commit or folder that has the files as they were before the change")
	flags.StringArrayVar(&o.chartDirs, "chart-dir", nil, "use the chart in this folder, committed or not; repeatable")
	flags.BoolVar(&o.which.all, "all", false, "all HelmReleases of the namespace")
	o.which.addFlags(flags)
	flags.BoolVar(&o.offline, "offline", false, "use no cluster: compare the renders of --base and of the files")
	flags.StringVar(&o.kubeVersion, "kube-version", "", "version of Kubernetes for --offline (default "+render.DefaultKubeVersion+")")
	flags.StringSliceVar(&o.apiVersions, "api-versions", nil, "APIs beyond the built-in ones for --offline, as group/version or group/version/Kind")
	o.addCacheFlag(command)
	a.addFormats(command, "markdown")
	flags.IntVar(&o.maxBytes, "max-bytes", defaultMaxBytes, "limit of -o markdown, which cuts the least risky first; 0 is none")
	flags.BoolVar(&o.noFold, "no-fold", false, "also show version labels, checksums, and each of several equal diffs")
	flags.SortFlags = false
	o.addOperatorFlags(command)
	return command
}

func (o *planOptions) addCacheFlag(command *cobra.Command) {
	userCache, _ := os.UserCacheDir()
	if userCache != "" {
		userCache = filepath.Join(userCache, "helm-operator")
	}
	command.Flags().StringVar(&o.config.KeptChartsDir, "cache-dir", userCache, "folder that keeps downloaded charts for the next plan; empty keeps none")
}

// addOperatorFlags names them in the help, and hides them from its list of flags.
func (o *planOptions) addOperatorFlags(command *cobra.Command) {
	settings := o.operatorFlags()
	command.Long += "\n\nIf the operator runs with any of these flags, pass them here too:"
	settings.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = true
		command.Long += "\n  --" + flag.Name
	})
	command.Flags().AddFlagSet(settings)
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

func (o *planOptions) check(names []string) error {
	switch {
	case o.files.isEmpty() && len(names) == 0 && !o.which.all && o.which.labels == "":
		return errors.New("name a file or a folder with -f, a kustomization with -k, or a HelmRelease")
	case o.files.isEmpty() && (o.base != "" || o.offline || len(o.files.variables) > 0):
		return errors.New("--base, --offline and --substitute are for files: name those with -f or -k")
	case len(o.files.paths) == 0 && len(o.files.kustomizations) > 0 && len(names) > 0:
		return fmt.Errorf("%s follows no flag: write -k before each folder", names[0])
	case o.offline && o.base == "":
		return errors.New("--offline needs something to compare with: add --base, such as --base origin/main")
	case !o.offline && (o.kubeVersion != "" || len(o.apiVersions) > 0):
		return errors.New("--kube-version and --api-versions are for --offline: the cluster tells its own")
	case o.maxBytes != 0 && o.maxBytes < leastMaxBytes:
		return fmt.Errorf("--max-bytes must be at least %d, or 0 for no limit", leastMaxBytes)
	}
	return CheckRenderFlags(o.config)
}

// viewOptions leaves out the folders of charts, which depend on the base.
func (a *app) viewOptions(o *planOptions, r *report) (options view.PlanOptions, err error) {
	options = view.PlanOptions{Config: o.config, APIs: a.api.chosen(), Warn: r.warn, Progress: func(done, total int) {
		a.err.showProgress(fmt.Sprintf("planned %d of %s", done, plural(total, "HelmRelease")))
	}}
	// Flux v1's form of the flag starts with the version of Helm that the file is for.
	for _, entry := range o.imports {
		if !strings.HasPrefix(entry, "v2:") {
			options.Config.RepositoryImports = append(options.Config.RepositoryImports, strings.TrimPrefix(entry, "v3:"))
		}
	}
	if len(o.fluxV2) > 0 {
		config, err := a.readFlags(append([]string{"--apis=" + chartsync.APIFluxV2}, o.fluxV2...), func(string) string { return "" })
		if err != nil {
			return options, err
		}
		options.Config.FluxV2 = config.FluxV2
	}
	if o.offline {
		options.Capabilities, err = render.AssumedCapabilities(cmp.Or(o.kubeVersion, render.DefaultKubeVersion), o.apiVersions)
	}
	if err != nil {
		return options, fmt.Errorf("--kube-version: %w", err)
	}
	return options, nil
}

func (a *app) plan(ctx context.Context, o *planOptions, names []string) error {
	r := &report{fold: !o.noFold}
	err := a.makePlan(ctx, o, names, r)
	a.err.showProgress("")
	for _, warning := range r.warnings {
		a.err.hang("warning: ", yellow, warning)
	}
	if err != nil {
		if a.format == "markdown" {
			// A pull request's comment must not be empty, as if nothing changed.
			printMarkdownFailure(a.out, r, err, o.maxBytes)
		}
		return err
	}
	switch {
	case a.structured():
		err = a.printStructured(r.forecasts())
	case a.format == "markdown":
		printMarkdown(a.out, r, o.maxBytes)
	case len(r.planned) == 0:
		a.err.printf("No HelmReleases found in these files.\n")
	default:
		printReport(a.out, r, func(each view.Planned) {
			if !o.files.isEmpty() {
				return
			}
			if advice := view.ApprovalAdvice(each.HelmRelease, each.Forecast); advice != nil {
				a.out.printf("%s\n", advice.Text)
				a.printCommands(advice.Commands)
			}
		})
	}
	code := exitCodeOf(r.forecasts())
	if code == nil && len(r.unseen) > 0 {
		code = exitCode(exitDifferent)
	}
	return cmp.Or(err, code)
}

func (a *app) makePlan(ctx context.Context, o *planOptions, names []string, r *report) error {
	if err := o.check(names); err != nil {
		return err
	}
	options, err := a.viewOptions(o, r)
	if err != nil {
		return err
	}
	var clients *cluster.Clients
	if !o.offline {
		clients, err = a.connectToPlan()
	}
	if err != nil {
		return err
	}
	var (
		change view.Change
		before *base
	)
	if o.files.isEmpty() {
		change, err = a.changeInCluster(ctx, clients, o.which, names)
	} else {
		o.files.paths = append(o.files.paths, names...)
		change, before, err = a.changeInFiles(ctx, clients, o, r)
	}
	if before != nil {
		defer before.close()
	}
	if err != nil {
		return err
	}
	for _, dir := range o.chartDirs {
		chartDir := view.ChartDir{Dir: dir}
		if before != nil && exists(before.counterpart(dir)) {
			chartDir.BaseDir = before.counterpart(dir)
		}
		options.ChartDirs = append(options.ChartDirs, chartDir)
	}
	r.planned, err = view.Plan(ctx, clients, options, change)
	return err
}

// connectToPlan allows more requests a second than the other commands. What limits them is how few plans run at once.
func (a *app) connectToPlan() (*cluster.Clients, error) {
	config, err := a.restConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst = 500, 1000
	return cluster.NewClients(config)
}

func exitCodeOf(forecasts []*chartsync.Forecast) (code error) {
	for _, f := range forecasts {
		if f.Error != "" || len(f.Refusals) > 0 {
			return exitCode(exitTrouble)
		}
		if f.Action != "" || len(f.LostClaims) > 0 || f.MayChange {
			code = exitCode(exitDifferent)
		}
	}
	return code
}
