package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/base/logging"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/server/httpapi"
	"github.com/helmoperator/helm-operator/internal/server/notify"
	"github.com/helmoperator/helm-operator/internal/ui/cli"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

const defaultWorkers = 8

type options struct {
	printVersion       bool
	kubeconfig, master string
	qps                float32
	burst              int
	listen, logFormat  string
	logLevel           string
	helmVersions       []string
	repositoryImports  []string
	webhookSecretFile  string
	notifyConfigFile   string
	// receivers is nil without --notify-config.
	receivers      *notify.Config
	chartCacheSize resource.QuantityValue
	admission      admissionOptions
	ui             uiOptions
	flux           fluxOptions
	helmController helmControllerOptions
	loop           chartsync.Config
	// notices say which flags were given that change nothing, and why.
	notices []string
}

// parseFlags reads and checks the command line. --help goes to usage.
func parseFlags(args []string, getenv func(string) string, usage io.Writer) (*options, error) {
	o := &options{}
	flags := pflag.NewFlagSet("helm-operator", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	o.addProcessFlags(flags, getenv)
	o.addAPIFlags(flags)
	o.addLoopFlags(flags)
	o.addSharingFlags(flags)
	o.addSourceFlags(flags)
	cli.AddRenderFlags(flags, &o.loop)
	o.admission.addFlags(flags)
	ui := o.ui.flags()
	flags.AddFlagSet(ui)
	addHelm2Flags(flags)
	fluxV2 := o.fluxV2Flags(getenv)
	help := fmt.Sprintf("helm-operator keeps Helm releases in step with HelmRelease objects.\n\n"+
		"Commands, each with its own help:\n%s\nWith no command it is the operator. Its flags:\n%s\nWith flux-v2 in --apis, also:\n%s",
		cli.Summary(), flags.FlagUsagesWrapped(110), fluxV2.FlagUsagesWrapped(110))
	flags.Usage = func() { fmt.Fprint(usage, help) }
	flags.AddFlagSet(fluxV2)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q: write flags as --name=value", flags.Arg(0))
	}
	return o, cmp.Or(checkPositive(flags), o.completeAPIs(), o.completeFluxV2(flags, fluxV2, getenv),
		o.check(), cli.CheckRenderFlags(o.loop), o.completeSources(), o.readReceivers(), o.ui.complete(ui))
}

func (o *options) addProcessFlags(flags *pflag.FlagSet, getenv func(string) string) {
	flags.BoolVar(&o.printVersion, "version", false, "print the version and exit")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "path of a kubeconfig; by default $KUBECONFIG, ~/.kube/config or the pod's account")
	flags.StringVar(&o.master, "master", "", "address of the API server, in place of the kubeconfig's")
	flags.Float32Var(&o.qps, "kube-api-qps", 1000, "most requests a second to the API server")
	flags.IntVar(&o.burst, "kube-api-burst", 2000, "most requests in one burst above that rate")
	flags.StringVarP(&o.listen, "listen", "l", ":3030", "address for probes, metrics and the API")
	flags.StringVar(&o.logFormat, "log-format", "fmt", "fmt (logfmt) or json")
	flags.StringVar(&o.logLevel, "log-level", "info", "error logs only warnings and errors; info, debug and trace log everything")
	flags.StringSliceVar(&o.helmVersions, "enabled-helm-versions", strings.Split(cmp.Or(getenv("HELM_VERSION"), "v2,v3"), ","),
		"with flux-v1, must include v3 or v4, and has no other effect; v2 is accepted beside them (or $HELM_VERSION)")
}

func (o *options) addLoopFlags(flags *pflag.FlagSet) {
	loop := &o.loop
	flags.StringVar(&loop.Namespace, "allow-namespace", "", "act only on the HelmReleases of this namespace")
	flags.IntVar(&loop.Workers, "workers", defaultWorkers, "how many releases are worked on at once; one that waits does not count")
	flags.DurationVar(&loop.SyncInterval, "charts-sync-interval", 3*time.Minute, "time between routine passes over every release")
	flags.DurationVar(&loop.StatusInterval, "status-update-interval", 10*time.Second,
		"time between looks at a release or values outside --allow-namespace; all others are watched")
	flags.DurationVar(&loop.RetryBackoff, "retry-backoff", 5*time.Second, "pause before a failed release is first retried; it triples, up to an hour")
	flags.BoolVar(&loop.ProtectData, "protect-data", false,
		"hold a change that would delete a claim, volume, StatefulSet or namespace until it is approved, and keep such data when a HelmRelease is deleted")
	flags.BoolVar(&loop.WatchHealth, "watch-health", false, "have the condition Healthy follow the objects of each release, unless its HelmRelease turns that off")
	flags.StringVar(&o.notifyConfigFile, "notify-config", "", "file that lists the receivers of notifications")
	flags.BoolVar(&loop.LogDiffs, "log-release-diffs", false, "log what each upgrade changes, with Secrets masked")
	flags.StringVar(&loop.ClaimNamespace, "claim-namespace", "", "namespace of the claims' Leases; by default the operator's own, or the kubeconfig's")
	flags.StringVar(&loop.ChartClaimScope, "chart-claim-scope", string(claims.ScopeRelease),
		"allow one HelmRelease of a chart source per release, per namespace, or per cluster")
	flags.StringArrayVar(&loop.ExclusiveCharts, "exclusive-chart", nil,
		"give the chart sources that match this `glob` the cluster scope, e.g. '*/cert-manager'; repeatable")
}

func (o *options) addSharingFlags(flags *pflag.FlagSet) {
	loop := &o.loop
	flags.BoolVar(&loop.LeaderElect, "leader-elect", false, "let one of several processes act, while the others stand by")
	flags.StringVar(&loop.LabelSelector, "watch-label-selector", "", "act only on the HelmReleases that match, as a shard with an election of its own")
	flags.StringVar(&loop.DefaultServiceAccount, "default-service-account", "",
		"make a release as this account of its namespace, unless it names another; by default as the operator")
	flags.BoolVar(&loop.NoCrossNamespaceRefs, "no-cross-namespace-refs", false,
		"refuse references to other namespaces, and keep the operator's own credentials from all releases")
}

func (o *options) addSourceFlags(flags *pflag.FlagSet) {
	loop := &o.loop
	flags.StringVar(&loop.CacheDir, "cache-dir", filepath.Join(os.TempDir(), "helm-operator"), "folder for git mirrors and downloaded charts, one per process")
	flags.DurationVar(&loop.GitPollInterval, "git-poll-interval", 5*time.Minute, "time between looks at each git repository")
	flags.DurationVar(&loop.GitTimeout, "git-timeout", 20*time.Second, "how long the server of any source may stay silent")
	flags.StringVar(&loop.GitDefaultRef, "git-default-ref", "master", "ref of a git chart that names none")
	flags.BoolVar(&loop.GitAllowHTTPCredentials, "git-allow-http-credentials", false, "send git credentials over plain HTTP to other hosts than this one")
	flags.BoolVar(&loop.AllowLinkLocal, "allow-link-local", false, "let sources be at link-local addresses, such as a cloud's metadata service")
	flags.StringVar(&o.webhookSecretFile, "webhook-secret-file", "", "file with the secret that push events are checked against; turns the webhook on")
	flags.BoolVar(&loop.UpdateChartDeps, "update-chart-deps", true, "fetch the dependencies of git charts")
	flags.StringSliceVar(&o.repositoryImports, "helm-repository-import", nil, "Helm repositories.yaml files with names and credentials, each as v3:PATH")
	o.chartCacheSize.Quantity = resource.MustParse("256Mi")
	flags.Var(&o.chartCacheSize, "chart-cache-size", "most disk space for downloaded charts")
}

// addHelm2Flags accepts what Flux v1's chart always passes.
func addHelm2Flags(flags *pflag.FlagSet) {
	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, name := range []string{
		"tiller-ip", "tiller-port", "tiller-namespace", "tiller-tls-key-path", "tiller-tls-cert-path",
		"tiller-tls-ca-cert-path", "tiller-tls-hostname", "convert-release-storage",
	} {
		hidden.String(name, "", "")
	}
	for _, name := range []string{"tiller-tls-enable", "tiller-tls-verify", "convert-tiller-out-cluster"} {
		hidden.Bool(name, false, "")
	}
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
}

// checkPositive holds for every number and duration that the operator takes.
func checkPositive(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		numeric := slices.Contains([]string{"int", "float32", "duration", "quantity"}, flag.Value.Type())
		if numeric && (strings.HasPrefix(value, "-") || value == "0" || value == "0s") {
			err = fmt.Errorf("--%s must be greater than zero, as its default %s is", flag.Name, flag.DefValue)
		}
	})
	return err
}

func (o *options) check() error {
	if _, err := logging.New(io.Discard, o.logFormat); err != nil {
		return fmt.Errorf("--log-format: %w", err)
	}
	if logLevels[o.logLevel] == nil {
		return fmt.Errorf("--log-level: %q is not a level: use error, info, debug or trace", o.logLevel)
	}
	scope, err := claims.ParseScope(o.loop.ChartClaimScope)
	if err != nil {
		return fmt.Errorf("--chart-claim-scope: %w", err)
	}
	if _, err := claims.NewPolicy(scope, o.loop.ExclusiveCharts); err != nil {
		return fmt.Errorf("--exclusive-chart: %w", err)
	}
	if slices.Contains(o.loop.APIs, chartsync.APIFluxV1) && !slices.ContainsFunc(o.helmVersions, isSupportedHelm) {
		return errors.New("--enabled-helm-versions (or HELM_VERSION) must include v3 or v4: Helm 2 is not supported")
	}
	if _, err := labels.Parse(o.loop.LabelSelector); err != nil {
		return fmt.Errorf("--watch-label-selector: %w", err)
	}
	if account := o.loop.DefaultServiceAccount; account != "" && len(validation.IsDNS1123Subdomain(account)) > 0 {
		return fmt.Errorf("--default-service-account: %q is not the name of a ServiceAccount", account)
	}
	for flag, namespace := range map[string]string{"allow-namespace": o.loop.Namespace, "claim-namespace": o.loop.ClaimNamespace} {
		if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("--%s: %q is not the name of one namespace", flag, namespace)
		}
	}
	return nil
}

func isSupportedHelm(version string) bool {
	return slices.Contains([]model.HelmVersion{model.Helm3, model.Helm4}, model.HelmVersion(strings.TrimSpace(version)))
}

func (o *options) completeSources() error {
	o.loop.ChartCacheSize = o.chartCacheSize.Value()
	for _, entry := range o.repositoryImports {
		if file, isV3 := strings.CutPrefix(entry, "v3:"); isV3 {
			o.loop.RepositoryImports = append(o.loop.RepositoryImports, file)
		} else if !strings.HasPrefix(entry, "v2:") {
			return fmt.Errorf("--helm-repository-import: write %q as v3:PATH", entry)
		}
	}
	if o.webhookSecretFile == "" {
		return nil
	}
	if _, err := httpapi.ReadWebhookSecret(o.webhookSecretFile); err != nil {
		return fmt.Errorf("--webhook-secret-file: %w", err)
	}
	return nil
}

func (o *options) readReceivers() (err error) {
	if o.notifyConfigFile == "" {
		return nil
	}
	o.receivers, err = notify.ReadConfig(o.notifyConfigFile)
	if err != nil {
		return fmt.Errorf("--notify-config: %w", err)
	}
	return nil
}
