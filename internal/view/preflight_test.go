package view

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

func TestPreflightsClientsSendOnlyGETs(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	clients, err := cluster.NewClients(readOnly(&rest.Config{Host: server.URL, QPS: 100}))
	require.NoError(t, err)
	require.EqualValues(t, preflightQPS, clients.Config.RateLimiter.QPS())
	client := clients.Core.CoreV1().RESTClient()
	for _, request := range []*rest.Request{client.Post().Param("dryRun", "All"), client.Put(), client.Patch(types.MergePatchType), client.Delete(), client.Get().SetHeader("Upgrade", "websocket")} {
		require.ErrorContains(t, request.Resource("configmaps").Do(t.Context()).Error(), "preflight only reads")
	}
	require.Zero(t, requests.Load())
	require.NoError(t, client.Get().Resource("configmaps").Do(t.Context()).Error())
	require.EqualValues(t, 1, requests.Load())
}

func TestWhichDeploymentsAreHelmController(t *testing.T) {
	for _, row := range []struct {
		component, container, image string
		want                        bool
	}{
		{"", "manager", "ghcr.io/fluxcd/helm-controller:v1.5.5", true},
		{"", "main", "localhost:5000/fluxcd/helm-controller@sha256:abc", true},
		{"helm-controller", "manager", "mirror.example.com/hc:1", true},
		{"", "manager", "ghcr.io/fluxcd/source-controller:v1.8.0", false},
		{"", "helm-controller", "rancher/helm-controller:v0.16.0", false},
	} {
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app.kubernetes.io/component": row.component}}}
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "sidecar", Image: "proxy"}, {Name: row.container, Image: row.image}}
		require.Equal(t, row.want, controllerIn(deployment) != nil, row.image)
	}
}

func TestFlagsOfAController(t *testing.T) {
	var container corev1.Container
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
command: [/helm-controller]
args: ["--events-addr=http://bot:hunter2@events.$(RUNTIME_NAMESPACE)/", --watch-all-namespaces, --log-level=info, --enable-leader-election,
  --watch-label-selector, shard=a, "--feature-gates=Good=true,Bad=true", --Bad=hunter2]
env: [{name: RUNTIME_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]`), &container))
	var last []string
	read := func(args []string, _ func(string) string) (chartsync.Config, error) {
		if strings.Contains(strings.Join(args, " "), "Bad") {
			return chartsync.Config{}, errors.New("no")
		}
		last = args
		if slices.Contains(args, "--watch-label-selector=shard=a") {
			return chartsync.Config{LabelSelector: "shard=a"}, nil
		}
		return chartsync.Config{}, nil
	}
	c := describeController(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "flux", Name: "shard-a"}}, &container, read, []string{"--mine"})
	require.Equal(t, []string{"--apis=flux-v2", "--events-addr=http://bot:hunter2@events.flux/", "--watch-all-namespaces", "--log-level=info",
		"--enable-leader-election", "--watch-label-selector=shard=a", "--feature-gates=Good=true", "--mine"}, last)
	require.Equal(t, []RefusedFlag{{"--feature-gates=Bad=true", "no"}, {"--Bad", "no"}}, c.Refused)
	require.Equal(t, []string{"--watch-label-selector=shard=a", "--feature-gates=Good=true"}, c.CarryOver[1:])
	require.Contains(t, c.CarryOver[0], "--events-addr=http://")
	require.NotContains(t, c.CarryOver[0], "hunter2")
	require.False(t, c.unelected)

	hr := fluxV2Release(t, "web", "")
	require.False(t, c.watches(hr))
	hr.Labels = map[string]string{"shard": "a"}
	require.True(t, c.watches(hr))
}

func TestADeploymentRunsNoProgramOnTheUsersMachine(t *testing.T) {
	theirs := chartsync.Config{InsecureKubeConfigExec: true, AllowLinkLocal: true, RepositoryImports: []string{"file"}, NoCrossNamespaceRefs: true}
	require.Equal(t, chartsync.Config{NoCrossNamespaceRefs: true}, withLocalSettings(theirs, chartsync.Config{}))
}

func TestWhetherTheCRDWouldGo(t *testing.T) {
	labels := func(name string) string {
		return "labels: {kustomize.toolkit.fluxcd.io/namespace: flux, kustomize.toolkit.fluxcd.io/name: " + name + "}"
	}
	for metadata, want := range map[string]string{
		"":                "",
		labels("pruning"): "Kustomization flux/pruning prunes the CRD",
		labels("keeping"): "",
		labels("pruning") + ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}": "",
		"annotations: {meta.helm.sh/release-name: flux}":                                   "the Helm release flux",
		"annotations: {meta.helm.sh/release-name: flux, helm.sh/resource-policy: keep}":    "",
	} {
		var crd metav1.ObjectMeta
		require.NoError(t, yaml.Unmarshal([]byte("{"+metadata+"}"), &crd))
		warning, err := crdRemovalOf(&crd, func(key types.NamespacedName) (bool, error) { return key.String() == "flux/pruning", nil })
		require.NoError(t, err)
		require.Contains(t, warning, want)
		require.Equal(t, want == "", warning == "", metadata)
	}
}
