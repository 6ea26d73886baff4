package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
	"github.com/helmoperator/helm-operator/test/rig"
)

// refuse has the API server refuse an operation, UPDATE or DELETE, on a ConfigMap,
// until allow is called.
func (w *world) refuse(operation, name string) (allow func()) {
	w.t.Helper()
	policy := uniqueName()
	w.create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %s}, spec: {
		matchConstraints: {objectSelector: {matchLabels: {%[1]s: refused}},
			resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [%s], resources: [configmaps]}]},
		validations: [{expression: "object != null && !has(object.metadata.labels.%[1]s)"}]}}`, policy, operation))
	w.patch("ConfigMap", name, fmt.Sprintf("{metadata: {labels: {%s: refused}}}", policy))
	w.create(fmt.Sprintf("{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %s}, spec: {policyName: %[1]s, validationActions: [Deny]}}", policy))
	dryRun := []string{metav1.DryRunAll}
	becomes(w, "the policy holds", true, func() bool {
		if operation == "DELETE" {
			return w.api("ConfigMap").Delete(w.ctx, name, metav1.DeleteOptions{DryRun: dryRun}) != nil
		}
		return errorOf(w.api("ConfigMap").Patch(w.ctx, name, types.MergePatchType, w.json("{data: {probe: x}}"), metav1.PatchOptions{DryRun: dryRun})) != nil
	})
	return func() { w.patch("ConfigMap", name, fmt.Sprintf("{metadata: {labels: {%s: null}}}", policy)) }
}

// listed renders one ConfigMap for each name in the value objects.
var listed = rig.Files{"templates/listed.yaml": "{{ range .Values.objects }}\n---\n" +
	template("ConfigMap", "{{ . }}", "data: {greeting: {{ $.Values.greeting }} }") + "{{ end }}"}

func TestUpgradeGoesOnPastRefusalsAndReportsAll(t *testing.T) {
	w := shared(t)
	w.commit(listed)
	w.install("web", "values: {objects: [a, b, c, dropped]}")
	allowA, allowB := w.refuse("UPDATE", "a"), w.refuse("UPDATE", "b")
	w.edit("web", "values: {greeting: new, replicas: 2, objects: [a, b, Not_A_Name, c]}")
	w.reports("web", "DeployFailed", fmt.Sprintf("3 objects were refused (ConfigMap %s/a, ConfigMap %[1]s/b, ConfigMap %[1]s/Not_A_Name)", w.ns))
	w.Equal("new", w.greeting("c"))
	w.EqualValues(2, w.field("Deployment", "web", "spec.replicas"))
	w.True(w.exists("ConfigMap", "dropped"), "a failed upgrade prunes nothing")

	allowA()
	allowB()
	w.edit("web", "values: {objects: [a, b, c]}")
	w.ready("web")
	w.False(w.exists("ConfigMap", "dropped"))
}

func TestRefusedPruneIsAWarningAndIsTriedAgain(t *testing.T) {
	w := shared(t)
	w.commit(listed)
	w.install("web", "maxHistory: 1, values: {objects: [stuck, returns, last]}")
	allowStuck, allowReturning, allowLast := w.refuse("DELETE", "stuck"), w.refuse("DELETE", "returns"), w.refuse("DELETE", "last")
	w.edit("web", "values: {objects: []}")
	w.ready("web")
	w.event("web", "Warning", release.EventPruneRefused, "ConfigMap "+w.ns+"/stuck")
	why := w.cli(0, "", "why", "web")
	w.Regexp("Warning +the chart no longer has .*ConfigMap "+w.ns+"/stuck", why)
	w.NotContains(why, "Nothing")

	// The record that had them leaves the history, and one of them is wanted again.
	w.edit("web", "values: {objects: [returns]}")
	w.ready("web")
	allowStuck()
	allowReturning()
	w.gone("ConfigMap", "stuck")
	w.True(w.exists("ConfigMap", "returns"))
	w.Equal("3:deployed", w.history("web"))

	w.edit("web", "suspend: true")
	w.reports("web", v1.ReasonSuspended)
	allowLast()
	w.delete("web")
	w.False(w.exists("ConfigMap", "last"))
}

func TestRepeatedFailuresKeepToTheHistoryLimitAndLeaveNothing(t *testing.T) {
	w := shared(t)
	w.commit(listed)
	w.install("web", "maxHistory: 2")
	for i := range 7 {
		w.edit("web", "values: {replicas: -1, objects: [made-%d]}", i)
		w.reports("web", "DeployFailed")
		w.LessOrEqual(len(w.records("web")), 3, "the limit, and a retry under way")
	}
	w.edit("web", "values: null")
	w.ready("web")
	w.Equal("configmap/web\n", w.kubectl("get", "configmaps", "-o", "name"))
}

func TestRolledBackChangeIsTriedAgainAfterARevert(t *testing.T) {
	w := shared(t)
	w.install("web", "rollback: {enable: true}")
	w.create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {count/serviceaccounts: 0}}}")
	w.patch("ResourceQuota", "none", "{status: {hard: {count/serviceaccounts: 0}, used: {count/serviceaccounts: 0}}}", "status")
	change := rig.Files{"templates/account.yaml": template("ServiceAccount", "new")}
	w.push(change)
	w.reports("web", "RolledBack")
	w.runGit("revert", "--no-edit", "HEAD")
	w.NoError(w.operator.SyncGit())
	w.ready("web")
	w.Equal("1:superseded 2:failed 3:deployed", w.history("web"))

	w.remove("ResourceQuota", "none")
	w.released("web", w.push(change))
	w.True(w.exists("ServiceAccount", "new"))
}

// ownWebhook checks the namespace's objects of some resources, and has no backend.
func (w *world) ownWebhook(group, resource string) string {
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %s}, webhooks: [{
		name: own.example.com, sideEffects: None, admissionReviewVersions: [v1], failurePolicy: {{ .Values.policy | default "Fail" }},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}, clientConfig: {service: {name: absent, namespace: %[1]s}},
		rules: [{apiGroups: [%q], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [%s]}]}]}`, w.ns, group, resource)
}

func TestChartWhoseWebhookChecksItsOwnObjects(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Widget")
	// Helm's order puts a Widget after the webhook, and there are enough for it to take effect.
	w.commit(rig.Files{
		"crds/widget.yaml": crd, "templates/webhook.yaml": w.ownWebhook(w.ns+".example.com", "widgets"),
		"templates/widgets.yaml": fmt.Sprintf("{{ range until 3 }}\n---\n{apiVersion: %s.example.com/v1, kind: Widget, metadata: {name: w{{ . }} }, size: {{ $.Values.replicas }} }\n{{ end }}", w.ns),
	})
	w.install("web")
	w.Equal(1, w.actions("web", "install"))
	w.neverRan("web", "uninstall")
}

func TestUpgradeThatMendsItsOwnWebhook(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/webhook.yaml": w.ownWebhook("", "configmaps")})
	w.install("web")
	becomes(w, "the webhook refuses", true, func() bool {
		return errorOf(w.api("ConfigMap").Patch(w.ctx, "web", types.MergePatchType, w.json("{data: {probe: x}}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})) != nil
	})
	w.edit("web", "values: {greeting: mended, policy: Ignore}")
	w.ready("web")
	w.Equal("mended", w.greeting("web"))
}

func TestInstallThatFailsOnItsOwnWebhookIsNotUninstalled(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{
		"templates/webhook.yaml": w.ownWebhook("", "serviceaccounts"),
		// The Pod gives the webhook time to take effect.
		"templates/first.yaml":  hookPod("post-install", "hookImage"),
		"templates/second.yaml": template("ServiceAccount", "x", "  annotations: {helm.sh/hook: post-install, helm.sh/hook-weight: '1'}"),
	})
	w.apply("web", "values: {hookImage: endless}")
	w.reports("web", "Installing", "waiting for hook Pod")
	w.patch("Pod", "web-post-install", "{status: {phase: Succeeded}}", "status")
	becomes(w, "a second attempt", true, func() bool { return strings.HasPrefix(w.history("web"), "1:failed 2:") })
	w.neverRan("web", "uninstall")
}
