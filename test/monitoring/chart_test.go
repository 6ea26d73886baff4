package monitoring

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestChartCarriesTheRulesAndTheDashboard(t *testing.T) {
	render := func(template string, into any) {
		require.NoError(t, yaml.Unmarshal([]byte(run(t, "helm", "template", "b", Chart, "--namespace=flux", "--show-only=templates/"+template,
			"--set=prometheus.serviceMonitor.create=true,prometheus.serviceMonitor.namespace=metrics,prometheus.serviceMonitor.interval=20s",
			"--set=prometheus.rules.create=true,prometheus.rules.additionalLabels.release=stack,dashboards.enabled=true")), into))
	}
	var service corev1.Service
	render("service.yaml", &service)

	var monitor struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			NamespaceSelector struct{ MatchNames []string }
			Selector          metav1.LabelSelector
			Endpoints         []map[string]string
		}
	}
	render("servicemonitor.yaml", &monitor)
	require.Equal(t, "metrics", monitor.Metadata.Namespace)
	require.Equal(t, []string{"flux"}, monitor.Spec.NamespaceSelector.MatchNames)
	require.NotEmpty(t, monitor.Spec.Selector.MatchLabels)
	require.Subset(t, service.Labels, monitor.Spec.Selector.MatchLabels)
	require.Equal(t, []map[string]string{{"port": service.Spec.Ports[0].Name, "path": "/metrics", "interval": "20s"}}, monitor.Spec.Endpoints)

	var rule struct {
		Metadata metav1.ObjectMeta
		Spec     any
	}
	render("prometheusrule.yaml", &rule)
	require.Equal(t, "stack", rule.Metadata.Labels["release"], "a label of the user's replaces the chart's")
	rules, err := os.ReadFile(RulesFile)
	require.NoError(t, err)
	rendered, err := yaml.Marshal(rule.Spec)
	require.NoError(t, err)
	require.YAMLEq(t, strings.ReplaceAll(string(rules), `job=~".*helm-operator.*"`, `job="`+service.Name+`", namespace="flux"`), string(rendered))
	require.NotContains(t, string(rendered), "job=~", "a rule would alert on other shards too")

	var configMap corev1.ConfigMap
	render("dashboard.yaml", &configMap)
	dashboard, err := os.ReadFile(DashboardFile)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"helm-operator.json": string(dashboard)}, configMap.Data)
	require.Equal(t, "1", configMap.Labels["grafana_dashboard"])

	require.NotRegexp(t, "monitoring.coreos.com|grafana_dashboard", run(t, "helm", "template", "b", Chart), "all three are off by default")
}
