package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// The values of --flux-sources.
const (
	sourcesArtifact = "artifact"
	sourcesDirect   = "direct"
)

// fluxOptions are the flags for Flux 2's HelmReleases that are not fields of chartsync.Config.
type fluxOptions struct {
	sources      string
	featureGates []string
}

func (o *options) addAPIFlags(flags *pflag.FlagSet) {
	loop := &o.loop
	flags.StringSliceVar(&loop.APIs, "apis", []string{chartsync.APIFluxV1}, "the HelmReleases to act on: flux-v1, flux-v2 or both")
	flags.BoolVar(&loop.InsecureKubeConfigExec, "insecure-kubeconfig-exec", false, "let a HelmRelease's kubeconfig run a program in the operator's container")
	flags.BoolVar(&loop.InsecureKubeConfigTLS, "insecure-kubeconfig-tls", false, "let a HelmRelease's kubeconfig skip the check of the server's certificate")
}

// fluxV2Flags returns the flags that need flux-v2 in --apis.
func (o *options) fluxV2Flags(getenv func(string) string) *pflag.FlagSet {
	loop, flags := &o.loop, pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&o.flux.sources, "flux-sources", sourcesArtifact, "artifact takes Flux 2's charts from source-controller; direct fetches them")
	flags.StringVar(&loop.FluxV2.ControllerNamespace, "flux-namespace", cmp.Or(getenv("RUNTIME_NAMESPACE"), "flux-system"),
		"namespace of helm-controller's leader Leases (or $RUNTIME_NAMESPACE)")
	flags.StringVar(&loop.FluxV2.EventsAddr, "events-addr", "", "URL of notification-controller, to which Events are posted")
	flags.StringArrayVar(&o.flux.featureGates, "feature-gates", nil, "helm-controller's feature gates, as `NAME=true,...`")
	o.addHelmControllerFlags(flags)
	return flags
}

func (o *options) actsOnFluxV2() bool { return slices.Contains(o.loop.APIs, chartsync.APIFluxV2) }

func (o *options) completeAPIs() error {
	loop := &o.loop
	if len(loop.APIs) == 0 {
		return errors.New("--apis must name flux-v1, flux-v2 or both")
	}
	for _, api := range loop.APIs {
		if api != chartsync.APIFluxV1 && api != chartsync.APIFluxV2 {
			return fmt.Errorf("--apis: %q is not an API: use flux-v1, flux-v2 or both", api)
		}
	}
	loop.APIs = slices.Compact(slices.Sorted(slices.Values(loop.APIs)))
	return nil
}

// completeFluxV2 checks and applies the flags of fluxV2Flags, which are among all flags.
func (o *options) completeFluxV2(all, fluxV2 *pflag.FlagSet, getenv func(string) string) (err error) {
	if o.actsOnFluxV2() {
		return cmp.Or(o.completeSettings(), o.helmController.check(), o.translateHelmControllerFlags(all, getenv))
	}
	fluxV2.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && err == nil {
			err = fmt.Errorf("--%s is for the HelmReleases of Flux 2: add flux-v2 to --apis", flag.Name)
		}
	})
	return err
}

func (o *options) completeSettings() error {
	loop := &o.loop
	if namespace := loop.FluxV2.ControllerNamespace; len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("--flux-namespace (or RUNTIME_NAMESPACE): %q is not the name of one namespace", namespace)
	}
	if o.flux.sources != sourcesArtifact && o.flux.sources != sourcesDirect {
		return fmt.Errorf("--flux-sources: %q is not a way to get charts: use artifact or direct", o.flux.sources)
	}
	loop.FluxV2.DirectSources = o.flux.sources == sourcesDirect
	for _, gates := range o.flux.featureGates {
		if err := loop.FluxV2.SetFeatureGates(gates); err != nil {
			return fmt.Errorf("--feature-gates: %w", err)
		}
	}
	o.notices = append(o.notices, loop.FluxV2.Notices...)
	if address := loop.FluxV2.EventsAddr; address != "" && !isHTTP(address) {
		return errors.New("--events-addr must be a URL like http://notification-controller.flux-system/")
	}
	return nil
}

func isHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
