package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/test/rig"
)

func operatorChartDir() string { return filepath.Join(rig.Root(), "chart", "helm-operator") }

func operatorChartFiles() rig.Files {
	files := rig.Files{}
	for _, file := range must(loader.LoadDir(operatorChartDir())).Raw {
		files[file.Name] = string(file.Data)
	}
	return files
}

func (w *world) valuesFlag(values string) string {
	dir := w.t.TempDir()
	w.NoError(rig.Files{"values.yaml": values}.Write(dir))
	return "--values=" + filepath.Join(dir, "values.yaml")
}

// installChart installs or upgrades the operator's chart, as the release "helm-operator".
func (w *world) installChart(values string, args ...any) string {
	w.t.Helper()
	return w.helm("upgrade", "--install", "helm-operator", operatorChartDir(), w.valuesFlag(fmt.Sprintf(values, args...)))
}

// restrictedPod returns a pod of the operator's Deployment that the API server has
// admitted at the restricted Pod Security level.
func (w *world) restrictedPod() *corev1.Pod {
	w.t.Helper()
	w.patch("Namespace", w.ns, "{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	template := must(w.cluster.Core.AppsV1().Deployments(w.ns).Get(w.ctx, "helm-operator", metav1.GetOptions{})).Spec.Template
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name = "helm-operator"
	admit := func(pod *corev1.Pod) (*corev1.Pod, error) {
		return w.cluster.Core.CoreV1().Pods(w.ns).Create(w.ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	lax := pod.DeepCopy()
	lax.Spec.SecurityContext = nil
	becomes(w, "the level is enforced", true, func() bool {
		_, err := admit(lax)
		return err != nil && strings.Contains(err.Error(), "violates PodSecurity")
	})
	admitted, err := admit(pod)
	w.NoError(err)
	w.True(*admitted.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem)
	return admitted
}

// fluxChart has what matters of Flux v1's chart with createCRD: its names, its
// selector, and a CRD that belongs to the release.
func fluxChart() rig.Files {
	return rig.Files{
		"Chart.yaml":            "{apiVersion: v1, name: helm-operator, version: 1.4.4}",
		"templates/crd.yaml":    operatorChartFiles()["crds/helmreleases.yaml"],
		"templates/secret.yaml": template("Secret", "helm-operator-git-deploy"),
		"templates/deployment.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: helm-operator}
spec:
  replicas: 1
  selector: {matchLabels: {app: helm-operator, release: helm-operator}}
  template:
    metadata: {labels: {app: helm-operator, release: helm-operator}}
    spec:
      volumes: [{name: git-key, secret: {secretName: helm-operator-git-deploy, defaultMode: 0400}}]
      containers: [{name: flux-helm-operator, image: flux, volumeMounts: [{name: git-key, mountPath: /etc/fluxd/ssh}]}]`,
	}
}

// fluxValues writes what is unset as Flux v1's values.yaml does.
const fluxValues = `
createCRD: true
allowNamespace:
statusUpdateInterval:
workers: 4
image: {pullSecret: }
helm: {versions: "v2,v3"}
tillerNamespace: kube-system
tls: {enable: true, secretName: helm-client-certs}
rbac: {create: true, pspEnabled: false}
clusterRole: {create: true, name: }
serviceAccount: {create: true, name: , annotations: {}}
git: {pollInterval: 1m, timeout: 40s, defaultRef: main, config: {enabled: false}, ssh: {secretName: "", known_hosts: ""}}
configureRepositories: {enable: false, volumeName: repositories-yaml, secretName: flux-helm-repositories, repositories: }
prometheus: {enabled: true, serviceMonitor: {create: false, interval: , namespace: }}
podAnnotations: {sidecar.istio.io/inject: false}
resources: {requests: {memory: 2Gi}}
extraEnvs: [{name: HTTPS_PROXY, value: "http://localhost:3128"}]
hostAliases: {}
securityContext: {}
containerSecurityContext: {helmOperator: {}, tiller: {}}
sidecarContainers:
`

func TestChartUpgradesFluxV1sRelease(t *testing.T) {
	w := isolated(t)
	old := t.TempDir()
	w.NoError(fluxChart().Write(old))
	w.helm("install", "helm-operator", old)
	w.put("Secret", "helm-operator-git-deploy", rig.Files{"identity": "key"})
	w.apply("web")

	_, err := w.cluster.Helm("upgrade", "--namespace="+w.ns, "helm-operator", operatorChartDir())
	w.ErrorContains(err, "could delete the HelmRelease CRD")
	w.runDocumented("docs/upgrading.md", "keep-crd")
	w.Contains(w.installChart("%s", fluxValues), "have no effect: tls.enable.")
	w.Nil(w.get(crdKind, "helmreleases.helm.fluxcd.io").GetDeletionTimestamp())
	w.True(w.exists("HelmRelease", "web"))
	w.NotNil(w.field("Secret", "helm-operator-git-deploy", "data.identity"))

	pod := w.restrictedPod()
	w.Len(pod.Spec.Containers, 1)
	w.Subset(pod.Spec.Containers[0].Args, []string{"--workers=4", "--git-poll-interval=1m", "--git-timeout=40s", "--git-default-ref=main"})
	w.Contains(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "HTTPS_PROXY", Value: "http://localhost:3128"})
	w.Equal("true", pod.Annotations["prometheus.io/scrape"])

	w.installChart("{replicaCount: 1, leaderElection: {enabled: false}}")
	w.Equal("Recreate", w.field("Deployment", "helm-operator", "spec.strategy.type"))
	w.False(w.exists("PodDisruptionBudget", "helm-operator"))

	// The plain manifests name their namespace, so they need a cluster like this one too.
	w.helm("uninstall", "helm-operator")
	plain, deploy := w.in("flux"), filepath.Join(rig.Root(), "deploy")
	plain.kubectl("apply", "--kustomize", deploy)
	plain.restrictedPod()
	w.False(w.exists("ValidatingWebhookConfiguration", "helm-operator-admission"))
	plain.kubectl("apply", "--dry-run=server", "--filename", filepath.Join(deploy, "admission.yaml"))
}

func TestChartShardsShareANamespace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, privateCluster)
	for _, shard := range []string{"a", "b"} {
		w.helm("install", shard, operatorChartDir(), w.valuesFlag(`{watchLabelSelector: shard=`+shard+`, clusterRole: {create: false},
			leaderElection: {enabled: false}, configureRepositories: {enable: true, repositories: [{name: local, url: "http://localhost"}]},
			networkPolicy: {enabled: true, httpFrom: [], egress: [{ports: [{port: 443}]}]}}`))
		w.Equal("RollingUpdate", w.field("Deployment", shard+"-helm-operator", "spec.strategy.type"))
		w.Equal(shard, w.field("PodDisruptionBudget", shard+"-helm-operator", "spec.selector.matchLabels.release"))
		w.Equal([]any{"Ingress", "Egress"}, w.field("NetworkPolicy", shard+"-helm-operator", "spec.policyTypes"))
		w.Nil(w.field("NetworkPolicy", shard+"-helm-operator", "spec.ingress"))
	}
}
