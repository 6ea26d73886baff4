package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

const (
	repairing = "driftDetection: {mode: enabled}"
	warning   = "driftDetection: {mode: warn}"
)

// drifted waits until the Drifted condition has the reason, and all the parts.
func (w *world) drifted(name, reason string, parts ...string) {
	w.t.Helper()
	w.await(name, fmt.Sprintf("Drifted with %s %q", reason, parts), func(hr *v1.HelmRelease) bool {
		drifted := condition(hr, v1.ConditionDrifted)
		return drifted.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(drifted.Message, part) })
	})
}

func (w *world) editAs(manager, object, patch string) {
	w.t.Helper()
	w.kubectl("patch", object, "--field-manager="+manager, "--type=merge", "-p", string(w.json(patch)))
}

func (w *world) repairsBecome(release string, want int) {
	w.t.Helper()
	w.metricBecomes(want, "release_drift_repairs_total", w.releaseLabels(release)...)
}

var moreKinds = rig.Files{
	"templates/service.yaml": template("Service", "web", "spec: {ports: [{name: http, port: 80}]}"),
	"templates/secret.yaml":  template("Secret", "web", "stringData: {password: hunter-two}"),
}

func TestDriftIsReportedAndLeftAlone(t *testing.T) {
	w := shared(t)
	w.commit(moreKinds)
	w.install("web", warning)
	w.drifted("web", v1.ReasonNoDrift)

	w.editAs("someone", "secret/web", "{stringData: {password: another-one}}")
	w.remove("ConfigMap", "web")
	w.drifted("web", v1.ReasonDriftDetected, "Secret "+w.ns+"/web was changed at /data/password (by someone)", "ConfigMap "+w.ns+"/web was deleted")
	w.event("web", "Warning", v1.ReasonDriftDetected, "was deleted")
	w.metricBecomes(1, "release_condition_info", `condition="Drifted"`, `target_namespace="`+w.ns+`"`)
	w.idlePasses("web")
	w.False(w.exists("ConfigMap", "web"))
	w.True(isReady(w.helmRelease("web")))

	w.edit("web", repairing)
	w.drifted("web", v1.ReasonNoDrift)
	w.Equal("hello", w.greeting("web"))
	w.edit("web", "driftDetection: {mode: disabled}")
	w.drifted("web", "")
}

func TestDriftIsRepairedWithoutARevisionOrAHook(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Gadget")
	w.commit(moreKinds.With(rig.Files{
		"crds/gadget.yaml":      crd,
		"templates/gadget.yaml": "{apiVersion: " + w.ns + ".example.com/v1, kind: Gadget, metadata: {name: web}, spec: {parts: [a, b]}}",
		"templates/hook.yaml":   hookPod("pre-upgrade", "hook"),
	}))
	w.install("web", repairing)
	w.drifted("web", v1.ReasonNoDrift)
	read := func(object, path string) string {
		return w.kubectl("get", object, "--ignore-not-found", "-o", "jsonpath={"+path+"}")
	}
	for i, row := range []struct{ object, edit, path string }{
		{"configmap/web", "{data: {greeting: edited}}", ".data"},
		{"configmap/web", "{data: null}", ".data"},
		{"configmap/web", "{metadata: {labels: null}}", ".metadata.labels"},
		{"configmap/web", "", ".data"},
		{"deployment/web", "{spec: {replicas: 7}}", ".spec.replicas"},
		{"deployment/web", "", ".spec.template"},
		{"service/web", "{spec: {ports: [{name: http, port: 81, targetPort: 80}]}}", ".spec.ports"},
		{"secret/web", "{stringData: {password: edited}}", ".data"},
		{name + "/web", "{spec: {parts: [a]}}", ".spec"},
	} {
		before := read(row.object, row.path)
		if row.edit == "" {
			w.kubectl("delete", row.object, "--wait=false")
		} else {
			w.editAs("kubectl-edit", row.object, row.edit)
		}
		w.repairsBecome("web", i+1)
		w.Equal(before, read(row.object, row.path), row)
	}
	w.event("web", "Normal", "DriftRepaired", "/spec/replicas (by kubectl-edit)")
	w.Equal("1:deployed", w.history("web"))
	w.False(w.exists("Pod", "web-pre-upgrade"))

	// The deployed manifest counts, also while the next one is held or cannot be had.
	w.edit("web", manual+", values: {greeting: unapproved}")
	w.planned("web")
	w.remove("ConfigMap", "web")
	w.greets("web", "hello")
	w.edit("web", "chart: {ref: nowhere}")
	w.reports("web", "ChartFetchFailed")
	w.editAs("kubectl-edit", "configmap/web", "{data: {greeting: edited}}")
	w.greets("web", "hello")

	w.delete("web")
	w.False(w.exists("ConfigMap", "web"))
}

// rewriteGreetings has a webhook shout the greetings of the namespace's ConfigMaps.
func (w *world) rewriteGreetings(name, operations string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review) // Without a request, the answer is refused.
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op": "add", "path": "/data/greeting", "value": "HELLO"}]`),
		}
		_ = json.NewEncoder(rw).Encode(review)
	}))
	w.t.Cleanup(server.Close)
	w.create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %[1]s-%[2]s}, webhooks: [{
  name: shout.example.com, clientConfig: {url: %[3]q, caBundle: %[4]s}, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30,
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}, objectSelector: {matchLabels: {shout: %[2]s}},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [%[5]s]}]}]}`,
		w.ns, name, server.URL, base64.StdEncoding.EncodeToString(rig.CertificateOf(server)), operations))
	becomes(w, "the webhook's effect", "HELLO", func() string {
		return must(w.cluster.Kubectl(shouted(name), "create", "-n", w.ns, "-f", "-", "--dry-run=server", "-o", "jsonpath={.data.greeting}"))
	})
}

func shouted(name string) string {
	return template("ConfigMap", name, "  labels: {shout: "+name+"}", "data: {greeting: hello}")
}

func TestWhatIsNotDriftCostsNoRequest(t *testing.T) {
	w := private(t)
	proxy := w.throughProxy()
	w.rewriteGreetings("always", "CREATE, UPDATE")
	w.rewriteGreetings("once", "CREATE")
	w.commit(moreKinds.With(rig.Files{
		"templates/always.yaml": shouted("always"), "templates/once.yaml": shouted("once"),
		"templates/limits.yaml": template("LimitRange", "web", "  annotations:", "spec: {limits: [{type: Container, max: {cpu: 2000m, memory: 1024Mi}}]}"),
	}))
	w.start().install("web", `driftDetection: {mode: enabled, ignore: [
  {paths: [/spec/replicas], target: {kind: Deployment}}, {paths: [""], target: {kind: Secret, name: "w.*"}}]}`)
	w.drifted("web", v1.ReasonNoDrift)
	w.idlePasses("web")

	var requests sync.Map
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.URL.Query().Get("watch") == "" && !strings.Contains(r.URL.Path, "/events") {
			requests.Store(r.Method+" "+r.URL.Path, true)
		}
		return rig.Forward
	})
	// Until the watch on a kind has caught up, each pass reads that kind's objects.
	becomes(w, "the requests of idle passes", 0, func() (count int) {
		requests.Clear()
		w.idlePasses("web")
		for range requests.Range {
			count++
		}
		return count
	})
	for _, edit := range [][2]string{
		{"deployment/web", "{spec: {replicas: 5}}"},
		{"deployment/web", "{spec: {template: {metadata: {annotations: {restartedAt: now}}}}}"},
		{"configmap/always", "{metadata: {annotations: {note: added}}}"},
		{"limitrange/web", "{metadata: {annotations: {note: added}}}"},
	} {
		before := w.actions("web", "sync")
		w.editAs("someone", edit[0], edit[1])
		w.actionsReach("web", "sync", before+1)
	}
	w.patch("Deployment", "web", "{status: {collisionCount: 3}}", "status")
	w.remove("Secret", "web")
	w.idlePasses("web")
	for request := range requests.Range {
		w.Fail("a request while nothing drifts", request)
	}
	w.Zero(w.metric("release_drift_repairs_total", w.releaseLabels("web")...))

	// A repair leaves the ignored field as it is.
	w.kubectl("set", "image", "deployment/web", "*=edited")
	w.repairsBecome("web", 1)
	w.EqualValues(5, w.field("Deployment", "web", "spec.replicas"))
}

func TestRepairBacksOffFromAnotherController(t *testing.T) {
	w := private(t, "--retry-backoff=1h").raced().start()
	w.install("web", repairing)
	for repairs := range 3 {
		w.editAs("autoscaler", "deployment/web", "{spec: {replicas: 4}}")
		w.repairsBecome("web", repairs+1)
	}
	w.editAs("autoscaler", "deployment/web", "{spec: {replicas: 4}}")
	w.drifted("web", v1.ReasonDriftContested, "/spec/replicas (by autoscaler)", "spec.driftDetection.ignore")
	w.remove("ConfigMap", "web")
	w.greets("web", "hello")
	w.EqualValues(4, w.field("Deployment", "web", "spec.replicas"))

	w.edit("web", "driftDetection: {ignore: [{paths: [/spec/replicas]}]}")
	w.drifted("web", v1.ReasonNoDrift)
}

func TestDriftIsHandledWithTheRightsOfTheAccount(t *testing.T) {
	w := private(t, "--status-update-interval=200ms").tenant().start()
	w.install("web", asDeployer, repairing)
	w.remove("ConfigMap", "web")
	w.greets("web", "hello")

	allow := func(verbs string) {
		w.patch("Role", w.ns, `{rules: [{apiGroups: ["", apps], resources: [secrets, configmaps, deployments], verbs: [`+verbs+`]}]}`)
	}
	allow("get, list, watch")
	becomes(w, "the rights are gone", false, func() bool {
		_, err := w.cluster.Kubectl("", "auth", "can-i", "patch", "configmaps", "-n", w.ns, "--as", w.deployerName())
		return err == nil
	})
	w.editAs("someone", "configmap/web", "{data: {greeting: edited}}")
	w.drifted("web", v1.ReasonDriftRepairFailed, w.deployerName(), "forbidden")
	allow("get, list, watch, patch")
	w.greets("web", "hello")

	allow("get")
	w.Zero(w.operator.Terminate())
	w.start().drifted("web", v1.ReasonDriftUnknown, "watching", "forbidden")
}

func TestDriftInAwkwardManifests(t *testing.T) {
	w := shared(t)
	ports := func(tcp int) rig.Files {
		return rig.Files{"templates/dns.yaml": template("Service", "dns", fmt.Sprintf(
			"spec: {ports: [{name: udp, port: 53, protocol: UDP, targetPort: 5353}, {name: tcp, port: 53, protocol: TCP, targetPort: %d}]}", tcp))}
	}
	targets := func() string { return w.kubectl("get", "service/dns", "-o", "jsonpath={.spec.ports[*].targetPort}") }
	w.commit(ports(5354).With(rig.Files{"templates/account.yaml": template("ServiceAccount", "web", "imagePullSecrets: []")}))
	w.install("web", "driftDetection: {mode: enabled, ignore: [{paths: [/metadata/labels]}]}")
	w.released("web", w.push(ports(5355)))
	w.Equal("5353 5355", targets())

	w.editAs("injector", "serviceaccount/web", "{imagePullSecrets: [{name: registry}]}")
	w.kubectl("patch", "service/dns", "--type=json", "-p", `[{"op": "replace", "path": "/spec/ports/1/targetPort", "value": 1}]`)
	becomes(w, "the target ports", "5353 5355", targets)
	w.editAs("someone", "configmap/web", "{metadata: {labels: null}}")
	w.repairsBecome("web", 2)
	w.NotNil(w.field("ConfigMap", "web", "metadata.labels"), "the label that the watch needs")
	w.NotNil(w.field("ServiceAccount", "web", "imagePullSecrets"))
}
