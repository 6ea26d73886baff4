package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// startPod runs a pod of the chart's Deployment, and returns the world as that
// operator sees it, once it leads.
func (w *world) startPod() *world {
	w.t.Helper()
	pod := w.restrictedPod()
	loopback := map[int32]string{}
	for _, port := range pod.Spec.Containers[0].Ports {
		loopback[port.ContainerPort] = must(rig.FreeAddress())
	}
	for _, arg := range pod.Spec.Containers[0].Args {
		if address, isPage := strings.CutPrefix(arg, "--ui-url=http://"); isPage {
			loopback[w.backend(pod, "helm-operator-ui", 3031)] = address
		}
	}
	w.routeWebhooks(pod, loopback)
	inPod := *w
	inPod.operator = w.newOperator()
	w.NoError(w.cluster.StartPod(w.ctx, inPod.operator, pod, loopback))
	w.Equal(inPod.operator.URL, "http://"+loopback[w.backend(pod, "helm-operator", 3030)])
	return inPod.leads()
}

// backend returns the pod's port that a Service's port leads to.
func (w *world) backend(pod *corev1.Pod, name string, port int32) int32 {
	w.t.Helper()
	service := must(w.cluster.Core.CoreV1().Services(w.ns).Get(w.ctx, name, metav1.GetOptions{}))
	w.True(labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)))
	for _, from := range service.Spec.Ports {
		for _, to := range pod.Spec.Containers[0].Ports {
			if from.Port == port && (from.TargetPort.StrVal == to.Name || from.TargetPort.IntVal == to.ContainerPort) {
				return to.ContainerPort
			}
		}
	}
	w.FailNow(fmt.Sprintf("port %d of Service %s leads nowhere", port, name))
	return 0
}

// routeWebhooks follows each webhook's Service by hand, as no endpoint may be on loopback.
func (w *world) routeWebhooks(pod *corev1.Pod, loopback map[int32]string) {
	w.t.Helper()
	api := w.cluster.Core.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	for _, configuration := range must(api.List(w.ctx, metav1.ListOptions{LabelSelector: "release=helm-operator"})).Items {
		if configuration.Annotations["meta.helm.sh/release-namespace"] != w.ns {
			continue
		}
		for i := range configuration.Webhooks {
			client := &configuration.Webhooks[i].ClientConfig
			w.Equal(w.ns, client.Service.Namespace)
			client.URL = new("https://" + loopback[w.backend(pod, client.Service.Name, *client.Service.Port)] + *client.Service.Path)
			client.Service = nil
		}
		must(api.Update(w.ctx, &configuration, metav1.UpdateOptions{}))
	}
}

// stopPod also fails if the operator was refused anything that it got by without.
func (w *world) stopPod() {
	w.t.Helper()
	w.NoError(stopCleanly(w.operator))
	w.NotContains(w.operator.Log(), "system:serviceaccount:"+w.ns+":helm-operator")
}

func (w *world) operatorMay(action ...string) bool {
	w.t.Helper()
	// The exit code only repeats the answer.
	answer, _ := w.cluster.Kubectl("", append([]string{"auth", "can-i", "--as=system:serviceaccount:" + w.ns + ":helm-operator"}, action...)...)
	w.Regexp(`^(yes|no)`, answer)
	return strings.HasPrefix(answer, "yes")
}

// The stages share a control plane, since each operator acts on all of it.
func TestChartRunsTheOperatorForTheCluster(t *testing.T) {
	w := isolated(t)
	w.installChart("{}")
	pod := w.startPod()
	apps := pod.in(w.newNamespace())
	crdName, crd := apps.crd("Widget")
	apps.commitAt("wide", rig.SampleChart().With(rig.Files{"crds/crd.yaml": crd, "templates/role.yaml": template("ClusterRole", apps.ns)}))
	apps.install("wide", "chart: {path: wide}")
	w.True(w.exists("ClusterRole", apps.ns) && w.exists(crdKind, crdName))
	w.NotEmpty(w.election())

	// Taking over its own release changes nothing, and then it upgrades itself.
	pod.commitAt("operator", operatorChartFiles())
	pod.install("helm-operator", "chart: {path: operator}")
	w.Equal("1:deployed", w.history("helm-operator"))
	pod.edit("helm-operator", "values: {workers: 3}, deletionPolicy: Orphan")
	pod.ready("helm-operator")
	w.Contains(w.restrictedPod().Spec.Containers[0].Args, "--workers=3")
	pod.delete("helm-operator")
	apps.delete("wide")
	pod.stopPod()

	claims := w.newNamespace()
	w.kubectl("scale", "deployment/helm-operator", "--replicas=0")
	provider, page := w.newProvider(), "http://"+must(rig.FreeAddress())
	w.put("Secret", "page", provider.Secrets())
	w.installChart(`{multiTenancy: {enabled: true, defaultServiceAccount: deployer}, claimNamespace: %s,
		admissionWebhook: {enabled: true, timeoutSeconds: 30}, networkPolicy: {enabled: true},
		ui: {enabled: true, url: %q, secretName: page, oidc: {issuer: %q, clientID: %q, groups: [shop]}}}`, claims, page, provider.Issuer(), provider.ClientID)
	becomes(w, "the operator may create Deployments", false, func() bool { return w.operatorMay("create", "deployments", "-n", apps.ns) })
	w.False(w.operatorMay("create", "secrets", "-n", apps.ns))
	w.False(w.operatorMay("update", "leases", "-n", apps.ns))
	w.False(w.operatorMay("update", "validatingwebhookconfigurations/another"))

	pod = w.startPod()
	tenant := pod.in(apps.ns)
	tenant.kubectl("create", "role", "deployer", "--verb=*", "--resource=secrets,configmaps,deployments.apps,replicasets.apps,pods")
	tenant.kubectl("create", "rolebinding", "deployer", "--role=deployer", "--serviceaccount="+tenant.ns+":deployer")
	tenant.put("Secret", "values", rig.Files{"values.yaml": "replicas: 2"})
	tenant.install("web", "valuesFrom: [{secretKeyRef: {name: values}}]")
	tenant.event("web", "Normal", "ReleaseSynced", "")
	tenant.released("web", tenant.push(defaults("as a tenant")))
	tenant.guards(true)
	w.True(w.in(claims).exists("Secret", "helm-operator-admission"))
	w.Equal(claims, tenant.leases()[0].Namespace)

	// The pod's narrow role is enough to serve the page, with a plan.
	w.False(w.operatorMay("impersonate", "groups/system:masters"))
	tenant.allow("approver", "shop", mayReadAll, mayPatch)
	tenant.edit("web", "%s, values: {greeting: on the page}", manual)
	plan, approver := tenant.planned("web").ID, w.newReader(page)
	w.NoError(provider.As("approver@example.com", []string{"shop", "unlisted"}, func() error { return approver.Do(chromedp.Navigate(page + "/approvals")) }))
	approver.sees(".plan", "greeting: on the page")
	approver.follow(".decision button")
	tenant.greets("web", "on the page")
	w.Regexp("action=approve user=oidc:approver@example.com .* plan="+plan, pod.operator.Log())
	w.NotContains(pod.operator.Log(), provider.ClientSecret)

	outsideName, outside := tenant.crd("Outside")
	w.Empty(w.tryCreate(outside))
	w.Contains(w.in(claims).kubectl("get", "lease", "helm-resource-bindings", "-o", "yaml"), outsideName)

	tenant.apply("wide", "chart: {path: wide}")
	tenant.await("wide", "refused", func(hr *v1.HelmRelease) bool {
		return strings.Contains(condition(hr, v1.ConditionReady).Message, "deployer")
	})
	w.False(w.exists("ClusterRole", apps.ns))
	tenant.delete("web")
	w.False(tenant.exists("ConfigMap", "web"))
	pod.stopPod()
}

func TestChartRunsTheOperatorForOneNamespace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, privateCluster)
	server, key := must(w.git.StartSSH(w.ctx, t.TempDir())), must(rig.NewSSHKey(filepath.Join(t.TempDir(), "key"), "ed25519", ""))
	t.Cleanup(server.Kill)
	w.NoError(server.Authorise(key))
	repository := w.newChartRepo("pass: 'word")
	repository.Start()
	repository.publish(sample("1.0.0"))
	w.put("Secret", "deploy-key", rig.Files{"identity": key.Private})
	w.put("Secret", "push", rig.Files{"token": "secret"})
	w.put("ConfigMap", "aliases", rig.Files{"ssh_config": "Host localhost\n  HostName 127.0.0.1\n  Port " + server.Port})

	// The host key and the password are as --set-file reads them on Windows.
	w.installChart(`{clusterRole: {create: false}, pushWebhook: {secretName: push}, logFormat: json, logReleaseDiffs: true,
		updateChartDeps: false, exclusiveCharts: ["*/one", "*/two"], watchLabelSelector: "shard notin (a,b)",
		git: {defaultRef: master, ssh: {secretName: deploy-key, configMapName: aliases, configMapKey: ssh_config, known_hosts: %q}},
		configureRepositories: {enable: true, repositories: [{name: private, url: %q, username: user, password: "pass: 'word\r\n"}]}}`,
		"\ufeff"+strings.TrimSpace(server.KnownHosts)+"\r\n", repository.URL)
	w.False(w.operatorMay("list", "secrets", "-n", "default"))
	w.False(w.operatorMay("create", "clusterroles"))

	w = w.startPod()
	w.install("ssh", fmt.Sprintf("chart: {git: %q}, wait: true", server.User+"@localhost:charts"))
	w.released("ssh", w.push(defaults("over-ssh")))
	w.install("packaged", fromRepository(repository.URL, "1.0.0"))
	w.greets("packaged", "1.0.0")
	_, err := w.operator.Request(http.MethodPost, "/api/v1/webhook")
	w.ErrorContains(err, "401")
	w.delete("ssh")
	w.False(w.exists("ConfigMap", "ssh"))
	w.NoError(stopCleanly(w.operator))

	w.installChart("{clusterRole: {create: false}, multiTenancy: {enabled: true}, apis: [flux-v1, flux-v2], fluxNamespace: %s}", w.newNamespace())
	becomes(w, "the operator may create Deployments", false, func() bool { return w.operatorMay("create", "deployments", "-n", w.ns) })
	w.kubectl("create", "rolebinding", "default", "--clusterrole=cluster-admin", "--serviceaccount="+w.ns+":default")
	w = w.startPod()
	w.install("tenant")
	w.fluxApply("flux", "")
	w.fluxReady("flux")
	w.fluxDelete("flux")
	w.delete("tenant")
	w.NoError(stopCleanly(w.operator))
}
