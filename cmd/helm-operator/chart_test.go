package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"
)

// renderChart is `helm template` on the operator's chart.
func renderChart(t *testing.T, values string) (string, error) {
	chart, err := loader.LoadDir("../../chart/helm-operator")
	require.NoError(t, err)
	parsed, err := chartutil.ReadValues([]byte(values))
	require.NoError(t, err)
	install := action.NewInstall(&action.Configuration{Log: t.Logf})
	install.ReleaseName, install.Namespace, install.DryRun, install.ClientOnly = "release-name", "default", true, true
	// The CLI has its version of Kubernetes compiled in. The library's default is an old one.
	install.KubeVersion, err = chartutil.ParseKubeVersion("v1.35.0")
	require.NoError(t, err)
	rendered, err := install.Run(chart, parsed)
	if err != nil {
		return "", err
	}
	return rendered.Manifest, nil
}

func TestChartRendersItsValuesOrRefusesThem(t *testing.T) {
	render := func(values string) string {
		manifest, err := renderChart(t, values)
		require.NoError(t, err)
		return manifest
	}
	const issued = "{image: {tag: 20260101}, admissionWebhook: {enabled: true}, git: {ssh: {trustPublicHosts: false}}}"
	rendered := render(issued)
	require.Equal(t, rendered, render(issued))
	require.Contains(t, rendered, "helm-operator:20260101")
	require.NotContains(t, rendered, "caBundle")
	require.NotContains(t, rendered, "ssh-ed25519")

	rendered = render(`{admissionWebhook: {enabled: true, certSecretName: own, caBundle: "-----BEGIN CERTIFICATE-----"}}`)
	require.Equal(t, 2, strings.Count(rendered, "caBundle: LS0t"))
	require.Contains(t, rendered, "--admission-cert-dir=/etc/fluxd/admission\n")
	require.Contains(t, rendered, "mountPath: /etc/fluxd/admission\n")
	require.Contains(t, rendered, "gitlab.com ssh-ed25519")

	for values, complaint := range map[string]string{
		`leaderElection: {enabled: false}`:                            "set replicaCount to 1",
		`image: {repository: fluxcd/helm-operator, tag: 1.4.4}`:       "Flux v1's image",
		`admissionWebhook: {caBundle: "-----BEGIN CERTIFICATE-----"}`: "needs admissionWebhook.certSecretName",
		`multiTenancy: {enable: true}`:                                "multiTenancy",
		`helm: {versions: v2}`:                                        "versions",
		`git: {pollInterval: 5 minutes}`:                              "pollInterval",
		`git: {ssh: {known_hosts: "g\0i\0t\0"}}`:                      "save it as UTF-8",
		`apis: [flux-v3]`:                                             "apis",
		`apis: []`:                                                    "apis",
		`fluxSources: direct`:                                         "add flux-v2 to apis",
		`{apis: [flux-v2], featureGates: {OOMWatch: "on"}}`:           "featureGates",
		// YAML reads this as the number 83.
		`configureRepositories: {repositories: [{name: a, url: b, password: 0123}]}`: "password",
	} {
		_, err := renderChart(t, values)
		require.ErrorContains(t, err, complaint, values)
	}
}

// chartObjects renders the chart, and decodes the objects of one kind.
func chartObjects[T any](t *testing.T, values, kind string) (objects []T) {
	manifest, err := renderChart(t, values)
	require.NoError(t, err)
	for document := range strings.SplitSeq(manifest, "---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			var object T
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), &object))
			objects = append(objects, object)
		}
	}
	return objects
}

func TestChartPassesFlagsForFluxV2ThatTheOperatorTakes(t *testing.T) {
	deployment := chartObjects[appsv1.Deployment](t, `{apis: [flux-v2], fluxSources: direct, fluxNamespace: gitops, eventsAddr: "http://127.0.0.1:1/",
		featureGates: {ExternalArtifact: true, AllowDNSLookups: false}, insecureKubeConfig: {tls: true}}`, "Deployment")[0]
	o, err := parseFlags(deployment.Spec.Template.Spec.Containers[0].Args, noEnvironment, io.Discard)
	require.NoError(t, err)
	settings := o.loop.FluxV2
	require.Equal(t, []any{[]string{"flux-v2"}, "gitops", "http://127.0.0.1:1/"}, []any{o.loop.APIs, settings.ControllerNamespace, settings.EventsAddr})
	require.True(t, settings.DirectSources && settings.ExternalArtifact && o.loop.InsecureKubeConfigTLS)
	require.False(t, settings.AllowDNSLookups || o.loop.InsecureKubeConfigExec)
	require.Equal(t, []string{":3030"}, addresses(o))
}

func TestChartGetsTheOperatorThroughFluxsNetworkPolicies(t *testing.T) {
	policies := func(values string) map[string]networkingv1.NetworkPolicySpec {
		byNamespace := map[string]networkingv1.NetworkPolicySpec{}
		for _, policy := range chartObjects[networkingv1.NetworkPolicy](t, "{apis: [flux-v2], "+values+"}", "NetworkPolicy") {
			byNamespace[policy.Namespace] = policy.Spec
		}
		return byNamespace
	}
	require.Empty(t, policies(""), "a policy would close pods of Flux that are open")
	require.Empty(t, policies("fluxSources: direct, networkPolicy: {flux: true}"), "the operator calls none of them")

	outside := policies(`eventsAddr: "http://127.0.0.1:1/", networkPolicy: {flux: true, enabled: true, egress: [{ports: [{port: 53}]}]}`)
	inFlux, own := outside["flux-system"], outside["default"]
	require.Equal(t, []string{"source-controller", "source-watcher", "notification-controller"}, inFlux.PodSelector.MatchExpressions[0].Values)
	require.Equal(t, own.PodSelector, *inFlux.Ingress[0].From[0].PodSelector)
	require.Equal(t, "default", inFlux.Ingress[0].From[0].NamespaceSelector.MatchLabels[corev1.LabelMetadataName])
	require.Len(t, own.Egress, 2)
	require.Equal(t, inFlux.PodSelector, *own.Egress[1].To[0].PodSelector)
	require.Equal(t, inFlux.Ingress[0].Ports, own.Egress[1].Ports)

	inside := policies("fluxNamespace: default, networkPolicy: {flux: true}, admissionWebhook: {enabled: true}")
	require.Len(t, inside, 1)
	require.Equal(t, "admission", inside["default"].Ingress[1].Ports[0].Port.StrVal)
}
