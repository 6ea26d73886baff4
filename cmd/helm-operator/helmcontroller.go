package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/server/election"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// helmControllerOptions are those of helm-controller's flags that need translating.
type helmControllerOptions struct {
	metricsAddr, healthAddr string
	logEncoding             string
	concurrent              int
	watchAllNamespaces      bool
	elect, releaseOnCancel  bool
	timing                  chartsync.ElectionTiming
	httpRetry               uint
	jitter                  uint8
	configsSelector         string
	digestAlgorithm         string
	kubeConfigAccount       string
}

const (
	noTokens    = "the operator has no cloud identities, and so caches no tokens"
	allWatched  = "every Secret and ConfigMap that a HelmRelease names is watched"
	wokenAtOnce = "a HelmRelease is woken as soon as its dependency or source is ready"
	nothingIdle = "an idle pass makes no request, so there is no load to spread"
)

// needlessFlags has, for each flag that is accepted and changes nothing, the reason.
var needlessFlags = map[string]string{
	"requeue-dependency":            wokenAtOnce,
	"interval-jitter-percentage":    nothingIdle,
	"watch-configs-label-selector":  allWatched,
	"token-cache-max-size":          noTokens,
	"token-cache-max-duration":      noTokens,
	"oom-watch-memory-threshold":    fluxv2.WhyNoOOMWatch,
	"oom-watch-interval":            fluxv2.WhyNoOOMWatch,
	"oom-watch-max-memory-path":     fluxv2.WhyNoOOMWatch,
	"oom-watch-current-memory-path": fluxv2.WhyNoOOMWatch,
}

// addHelmControllerFlags adds the flags of helm-controller 1.5 and 1.6 that the operator
// does not have as its own.
func (o *options) addHelmControllerFlags(flags *pflag.FlagSet) {
	h, loop := &o.helmController, &o.loop
	flags.StringVar(&h.metricsAddr, "metrics-addr", ":8080", "one more address for /metrics; 0 turns it off")
	flags.StringVar(&h.healthAddr, "health-addr", ":9440", "one more address for /healthz and /readyz; 0 turns it off")
	flags.StringVar(&h.logEncoding, "log-encoding", "", "json, or console for --log-format=fmt")
	flags.IntVar(&h.concurrent, "concurrent", defaultWorkers, "the same as --workers")
	flags.BoolVar(&h.watchAllNamespaces, "watch-all-namespaces", true, "false is --allow-namespace=$RUNTIME_NAMESPACE")
	flags.BoolVar(&h.elect, "enable-leader-election", false, "--leader-elect, at the pace of the next four flags")
	flags.DurationVar(&h.timing.LeaseDuration, "leader-election-lease-duration", 35*time.Second, "how long a standby waits after the leader's last renewal")
	flags.DurationVar(&h.timing.RenewDeadline, "leader-election-renew-deadline", 30*time.Second, "how long a leader goes on without a renewal")
	flags.DurationVar(&h.timing.RetryPeriod, "leader-election-retry-period", 5*time.Second, "time between renewals")
	flags.BoolVar(&h.releaseOnCancel, "leader-election-release-on-cancel", true, "give the Lease up on a clean stop")
	flags.DurationVar(&loop.StopGrace, "graceful-shutdown-timeout", chartsync.DefaultStopGrace, "how long a stop waits for releases that are being applied")
	flags.DurationVar(&loop.MinRetryDelay, "min-retry-delay", chartsync.DefaultMinRetryDelay, "pause after a pass that ends in an error; it doubles")
	flags.DurationVar(&loop.MaxRetryDelay, "max-retry-delay", chartsync.DefaultMaxRetryDelay, "the longest such pause")
	flags.UintVar(&h.httpRetry, "http-retry", fluxv2.DefaultHTTPAttempts-1, "how often a failed download of an artifact is repeated")
	flags.DurationVar(&loop.FluxV2.HTTPTimeout, "http-timeout", fluxv2.DefaultHTTPTimeout, "most time for one download of an artifact")
	flags.StringArrayVar(&loop.FluxV2.OverrideManagers, "override-manager", nil, "a field manager whose fields drift detection takes over; repeatable")

	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	hidden.StringVar(&h.digestAlgorithm, "snapshot-digest-algo", "sha256", "")
	hidden.StringVar(&h.kubeConfigAccount, "default-kubeconfig-service-account", "", "")
	hidden.StringVar(&h.configsSelector, "watch-configs-label-selector", "", "")
	hidden.Uint8Var(&h.jitter, "interval-jitter-percentage", 5, "")
	hidden.Duration("requeue-dependency", 30*time.Second, "")
	hidden.Uint("token-cache-max-size", 100, "")
	hidden.Duration("token-cache-max-duration", time.Hour, "")
	hidden.Uint8("oom-watch-memory-threshold", 95, "")
	hidden.Duration("oom-watch-interval", 500*time.Millisecond, "")
	hidden.String("oom-watch-max-memory-path", "", "")
	hidden.String("oom-watch-current-memory-path", "", "")
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
}

// check refuses what the operator cannot do, and what helm-controller would refuse.
func (h *helmControllerOptions) check() error {
	if _, err := labels.Parse(h.configsSelector); err != nil {
		return fmt.Errorf("--watch-configs-label-selector: %w", err)
	}
	switch {
	case h.digestAlgorithm != "sha256":
		return fmt.Errorf("--snapshot-digest-algo: %q is not supported: remove the flag, and let helm-controller write sha256 first", h.digestAlgorithm)
	case h.kubeConfigAccount != "":
		return errors.New("--default-kubeconfig-service-account is not supported: " + fluxv2.WhyNoIdentity)
	case h.jitter >= 100:
		return errors.New("--interval-jitter-percentage must be less than 100")
	}
	return nil
}

// translateHelmControllerFlags sets the operator's own options from helm-controller's flags.
func (o *options) translateHelmControllerFlags(flags *pflag.FlagSet, getenv func(string) string) error {
	h, loop := &o.helmController, &o.loop
	if flags.Changed("concurrent") {
		if flags.Changed("workers") && loop.Workers != h.concurrent {
			return errors.New("--concurrent and --workers differ: pass only one")
		}
		loop.Workers = h.concurrent
	}
	if flags.Changed("log-encoding") {
		format := map[string]string{"json": "json", "console": "fmt"}[h.logEncoding]
		if format == "" {
			return fmt.Errorf("--log-encoding: %q is not an encoding: use json or console", h.logEncoding)
		}
		if flags.Changed("log-format") && o.logFormat != format {
			return errors.New("--log-encoding and --log-format differ: pass only one")
		}
		o.logFormat = format
	}
	if loop.MinRetryDelay > loop.MaxRetryDelay && flags.Changed("max-retry-delay") {
		return fmt.Errorf("--max-retry-delay must be at least --min-retry-delay, which is %s", loop.MinRetryDelay)
	}
	loop.MaxRetryDelay = max(loop.MinRetryDelay, loop.MaxRetryDelay)
	loop.FluxV2.HTTPAttempts = int(min(h.httpRetry, 1<<20)) + 1
	flags.Visit(func(flag *pflag.Flag) {
		if reason := needlessFlags[flag.Name]; reason != "" {
			o.notices = append(o.notices, fmt.Sprintf("--%s changes nothing: %s", flag.Name, reason))
		}
	})
	if err := o.translateWatchScope(flags, getenv("RUNTIME_NAMESPACE")); err != nil {
		return err
	}
	return o.translateElection(flags)
}

func (o *options) translateWatchScope(flags *pflag.FlagSet, runtimeNamespace string) error {
	if !flags.Changed("watch-all-namespaces") {
		return nil
	}
	var namespace string
	if !o.helmController.watchAllNamespaces {
		if runtimeNamespace == "" {
			return errors.New("--watch-all-namespaces=false needs $RUNTIME_NAMESPACE: set it, or use --allow-namespace")
		}
		namespace = runtimeNamespace
	}
	if o.loop.Namespace != "" && o.loop.Namespace != namespace {
		return errors.New("--watch-all-namespaces and --allow-namespace differ: pass only one")
	}
	o.loop.Namespace = namespace
	return nil
}

// translateElection keeps the operator's own, faster pace unless one of helm-controller's flags is given.
func (o *options) translateElection(flags *pflag.FlagSet) error {
	h, loop := &o.helmController, &o.loop
	paced := h.elect
	for _, name := range []string{"lease-duration", "renew-deadline", "retry-period", "release-on-cancel"} {
		paced = paced || flags.Changed("leader-election-"+name)
	}
	if !paced {
		return nil
	}
	loop.LeaderElect = loop.LeaderElect || h.elect
	loop.Election = h.timing
	loop.Election.KeepLease = !h.releaseOnCancel
	if err := election.Timing(loop.Election).Check(); err != nil {
		return fmt.Errorf("--leader-election-*: %w", err)
	}
	return nil
}
