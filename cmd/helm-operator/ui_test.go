package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestThePageStartsOnlyWithAllThatASafeSignInNeeds(t *testing.T) {
	dir := t.TempDir()
	file := func(name, content string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return filepath.Join(dir, name)
	}
	good := []string{
		"--ui-listen=127.0.0.1:0", "--ui-url=https://releases.example.com/", "--ui-oidc-issuer=https://id.example.com/realms/a", "--ui-oidc-client-id=page",
		"--ui-oidc-client-secret-file=" + file("secret", "\ufeffhush\r\n"), "--ui-session-key-file=" + file("key", strings.Repeat("k", 32)),
	}
	o, err := parseFlags(good, noEnvironment, io.Discard)
	require.NoError(t, err)
	require.Equal(t, []string{"hush", "https://releases.example.com"}, []string{o.ui.oidc.ClientSecret, o.ui.oidc.URL.String()})

	for flag, want := range map[string]string{
		"--ui-listen=":                                      "turn that on with --ui-listen",
		"--ui-oidc-issuer=":                                 "no anonymous mode",
		"--ui-oidc-issuer=http://id.example.com":            "must start with https://",
		"--ui-url=http://releases.example.com":              "--ui-url must be",
		"--ui-url=https://example.com/releases":             "no path",
		"--ui-oidc-prefix=":                                 "--ui-oidc-prefix",
		"--ui-session-lifetime=0s":                          "greater than zero",
		"--ui-session-key-file=" + file("short", "k"):       "too short",
		"--ui-oidc-client-secret-file=" + file("none", " "): "empty",
		"--ui-oidc-ca-file=" + file("ca", "text"):           "no certificate",
	} {
		_, err := parseFlags(append(slices.Clone(good), flag), noEnvironment, io.Discard)
		require.ErrorContains(t, err, want, flag)
	}
}

func TestChartExposesOnlyThePage(t *testing.T) {
	const ui = `ui: {enabled: true, url: "https://releases.example.com", secretName: page, ingress: {enabled: true, tlsSecretName: tls},
  oidc: {issuer: "https://id.example.com", clientID: page, groups: [shop]}}`
	ingress := chartObjects[networkingv1.Ingress](t, ui, "Ingress")[0].Spec
	require.Equal(t, []networkingv1.IngressTLS{{Hosts: []string{"releases.example.com"}, SecretName: "tls"}}, ingress.TLS)
	services := chartObjects[corev1.Service](t, ui, "Service")
	backend := slices.IndexFunc(services, func(s corev1.Service) bool { return s.Name == ingress.Rules[0].HTTP.Paths[0].Backend.Service.Name })
	require.Equal(t, []corev1.ServicePort{{Name: "ui", Port: 3031, TargetPort: intstr.FromString("ui")}}, services[backend].Spec.Ports)

	groups := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"groups"}, Verbs: []string{"impersonate"}, ResourceNames: []string{"oidc:shop"}}
	require.Contains(t, chartObjects[rbacv1.ClusterRole](t, ui+"\nmultiTenancy: {enabled: true}", "ClusterRole")[0].Rules, groups)

	off, err := renderChart(t, "{multiTenancy: {enabled: true}, ui: null}")
	require.NoError(t, err)
	require.NotRegexp(t, `--ui-|Ingress|3031|- users|\[users\]`, off)
	for values, complaint := range map[string]string{"ui: {enabled: true}": "ui.enabled needs", ui + "\nclusterRole: {create: false}": "impersonate"} {
		_, err := renderChart(t, values)
		require.ErrorContains(t, err, complaint)
	}
}
