package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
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
		// YAML reads this as the number 83.
		`configureRepositories: {repositories: [{name: a, url: b, password: 0123}]}`: "password",
	} {
		_, err := renderChart(t, values)
		require.ErrorContains(t, err, complaint, values)
	}
}
