package main

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// parseInFlux reads flags as in a pod of the namespace "gitops".
func parseInFlux(args string) (*options, error) {
	environment := map[string]string{"RUNTIME_NAMESPACE": "gitops"}
	return parseFlags(strings.Fields("--apis=flux-v2 "+args), func(name string) string { return environment[name] }, io.Discard)
}

func addresses(o *options) (all []string) {
	for _, each := range o.endpoints(nil, nil) {
		all = append(all, each.address)
	}
	return all
}

func TestDefaultsWithAndWithoutFluxV2(t *testing.T) {
	o, err := parseFlags(nil, noEnvironment, io.Discard)
	require.NoError(t, err)
	require.Equal(t, []string{chartsync.APIFluxV1}, o.loop.APIs)
	require.Equal(t, []string{":3030"}, addresses(o))

	o, err = parseFlags(strings.Fields("--apis=flux-v2,flux-v1,flux-v2 --leader-elect"), noEnvironment, io.Discard)
	require.NoError(t, err)
	require.Equal(t, []string{chartsync.APIFluxV1, chartsync.APIFluxV2}, o.loop.APIs)
	require.Equal(t, []string{":3030", ":8080", ":9440"}, addresses(o))
	require.Equal(t, "flux-system", o.loop.FluxV2.ControllerNamespace)
	require.Zero(t, o.loop.Election, "--leader-elect keeps its own pace")
	require.Empty(t, o.notices)

	o, err = parseInFlux("--metrics-addr=0 --health-addr= --enabled-helm-versions=v2")
	require.NoError(t, err)
	require.Equal(t, []string{":3030"}, addresses(o))
}

func TestHelmControllersFlagsAreHonoured(t *testing.T) {
	o, err := parseInFlux(`--events-addr=http://127.0.0.1:1/ --watch-all-namespaces=true --log-level=info --log-encoding=json --enable-leader-election`)
	require.NoError(t, err)
	require.Equal(t, []any{"", "gitops", "json", true}, []any{o.loop.Namespace, o.loop.FluxV2.ControllerNamespace, o.logFormat, o.loop.LeaderElect})
	require.Equal(t, chartsync.ElectionTiming{LeaseDuration: 35 * time.Second, RenewDeadline: 30 * time.Second, RetryPeriod: 5 * time.Second}, o.loop.Election)

	o, err = parseInFlux(`--watch-all-namespaces=false --log-encoding=console --concurrent=20 --http-retry=0 --http-timeout=1m
		--enable-leader-election --leader-election-lease-duration=2m --leader-election-renew-deadline=90s --leader-election-retry-period=10s
		--leader-election-release-on-cancel=false --graceful-shutdown-timeout=5m --min-retry-delay=2m --override-manager=a --override-manager=b
		--insecure-kubeconfig-exec --insecure-kubeconfig-tls --flux-sources=direct --flux-namespace=elsewhere`)
	require.NoError(t, err)
	loop := o.loop
	require.Equal(t, []any{"gitops", "fmt", 20, 5 * time.Minute}, []any{loop.Namespace, o.logFormat, loop.Workers, loop.StopGrace})
	require.Equal(t, chartsync.ElectionTiming{LeaseDuration: 2 * time.Minute, RenewDeadline: 90 * time.Second, RetryPeriod: 10 * time.Second, KeepLease: true}, loop.Election)
	require.Equal(t, []any{2 * time.Minute, 2 * time.Minute}, []any{loop.MinRetryDelay, loop.MaxRetryDelay})
	require.True(t, loop.InsecureKubeConfigExec && loop.InsecureKubeConfigTLS)
	require.Equal(t, fluxv2.Settings{
		DirectSources: true, ControllerNamespace: "elsewhere", HTTPAttempts: 1, HTTPTimeout: time.Minute, OverrideManagers: []string{"a", "b"},
	}, loop.FluxV2)
}

func TestEachFeatureGateSetsItsOwnField(t *testing.T) {
	for gate, want := range map[string]fluxv2.Settings{
		"AdditiveCELDependencyCheck": {AdditiveCELDependencyCheck: true},
		"AllowDNSLookups":            {AllowDNSLookups: true},
		"DefaultToRetryOnFailure":    {DefaultToRetryOnFailure: true},
		"DisableChartDigestTracking": {DisableChartDigestTracking: true},
		"ExternalArtifact":           {ExternalArtifact: true},
		"UseHelm3Defaults":           {UseHelm3Defaults: true},
	} {
		var settings fluxv2.Settings
		require.NoError(t, settings.SetFeatureGates("ObjectLevelWorkloadIdentity=false, "+gate+" = true,"))
		require.Equal(t, want, settings, gate)
	}
	o, err := parseInFlux("--feature-gates=ExternalArtifact=true,AllowDNSLookups=true --feature-gates=AllowDNSLookups=false")
	require.NoError(t, err)
	require.Equal(t, []bool{true, false}, []bool{o.loop.FluxV2.ExternalArtifact, o.loop.FluxV2.AllowDNSLookups})
}

func TestWhatChangesNothingIsLoggedWithItsReason(t *testing.T) {
	page, err := os.ReadFile("../../docs/flux2-flags.md")
	require.NoError(t, err)
	for _, arg := range strings.Fields(`--requeue-dependency=5s --interval-jitter-percentage=0 --watch-configs-label-selector=owner!=helm
		--token-cache-max-size=0 --token-cache-max-duration=1m --oom-watch-memory-threshold=90 --oom-watch-interval=1s
		--oom-watch-max-memory-path=/a --oom-watch-current-memory-path=/b
		--feature-gates=OOMWatch=true --feature-gates=CacheSecretsAndConfigMaps=true --feature-gates=DirectSourceFetch=true
		--feature-gates=CancelHealthCheckOnNewRevision=false --feature-gates=DetectDrift=true --feature-gates=CorrectDrift=false
		--feature-gates=AdoptLegacyReleases=true`) {
		o, err := parseInFlux(arg)
		require.NoError(t, err)
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--feature-gates="), "=")
		require.Len(t, o.notices, 1, arg)
		require.Regexp(t, name+` changes nothing: \w`, o.notices[0])
		require.True(t, strings.Contains(string(page), "`"+name+"`"), name)
	}
}

func TestBadFlagsOfHelmController(t *testing.T) {
	for args, advice := range map[string]string{
		"--apis=flux-v3":                                   "use flux-v1, flux-v2 or both",
		"--flux-sources=git":                               "use artifact or direct",
		"--flux-namespace=":                                "not the name of one namespace",
		"--events-addr=notification-controller":            "must be a URL",
		"--feature-gates=OOMWatch":                         "NAME=true or NAME=false",
		"--feature-gates=Teleport=false":                   `"Teleport" is not a feature gate`,
		"--feature-gates=ObjectLevelWorkloadIdentity=true": "kubeConfig.secretRef",
		"--feature-gates=DisableConfigWatchers=true":       "must list and watch",
		"--default-kubeconfig-service-account=a":           "kubeConfig.secretRef",
		"--snapshot-digest-algo=blake3":                    `"blake3" is not supported`,
		"--concurrent=0":                                   "--concurrent must be greater than zero",
		"--concurrent=2 --workers=3":                       "pass only one",
		"--log-encoding=json --log-format=fmt":             "pass only one",
		"--watch-all-namespaces --allow-namespace=a":       "pass only one",
		"--log-encoding=xml":                               "use json or console",
		"--log-level=loud":                                 "use error, info, debug or trace",
		"--http-retry=-1":                                  "--http-retry",
		"--max-retry-delay=1ms":                            "at least --min-retry-delay",
		"--interval-jitter-percentage=100":                 "less than 100",
		"--watch-configs-label-selector=(":                 "--watch-configs-label-selector",
		"--leader-election-lease-duration=30500ms":         "must be longer than the renew deadline",
		"--leader-election-retry-period=25s":               "times the retry period",
	} {
		_, err := parseInFlux(args)
		require.ErrorContains(t, err, advice, args)
	}
	_, err := parseFlags(strings.Fields("--apis=flux-v2 --watch-all-namespaces=false"), noEnvironment, io.Discard)
	require.ErrorContains(t, err, "needs $RUNTIME_NAMESPACE")
	_, err = parseFlags([]string{"--apis="}, noEnvironment, io.Discard)
	require.ErrorContains(t, err, "--apis must name")
}

func TestFlagsForFluxV2AreRefusedWithoutIt(t *testing.T) {
	(&options{}).fluxV2Flags(noEnvironment).VisitAll(func(flag *pflag.Flag) {
		_, err := parseFlags([]string{"--" + flag.Name + "=" + flag.DefValue}, noEnvironment, io.Discard)
		require.ErrorContains(t, err, "--"+flag.Name+" is for the HelmReleases of Flux 2: add flux-v2 to --apis")
	})
}
