package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestMissingSubchartStopsThePass(t *testing.T) {
	w := shared(t)
	w.commit(withSubchart("one"))
	w.install("web")
	w.runGit("rm", "-r", chartPath+"/charts")
	w.push(nil)
	w.reports("web", "ChartFetchFailed", "depends on db 1.0.0")
	w.True(w.exists("ConfigMap", "web-db"))
}

func TestOutageIsNotAbsence(t *testing.T) {
	w := private(t)
	proxy := w.throughProxy()
	w.start().install("web")
	deployment := w.uid("Deployment", "web")

	for i, outage := range []struct {
		path string
		fate rig.Fate
	}{{"/secrets", rig.Refuse}, {"/deployments", rig.Refuse}, {"/deployments", rig.FailStorage}, {"/replicasets", rig.FailStorage}} {
		var refusals atomic.Int64
		proxy.Judge(func(r *http.Request) rig.Fate {
			if !strings.Contains(r.URL.Path, outage.path) {
				return rig.Forward
			}
			refusals.Add(1)
			return outage.fate
		})
		w.edit("web", "rollback: {enable: true}, values: {replicas: %d}", i+2)
		becomes(w, "repeated attempts", true, func() bool { return refusals.Load() >= 3 })
		proxy.Judge(nil)
		w.ready("web")
		w.Equal(deployment, w.uid("Deployment", "web"))
	}
	w.neverRan("web", "uninstall")
	w.neverRan("web", "rollback", "an outage is no verdict on the chart")
}

func TestFailedInstallOverExistingObjectsIsNotUninstalled(t *testing.T) {
	for name, failure := range map[string]string{"apply": refusedByServer, "hook": "values: {hookImage: failing}"} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			w.commit(rig.Files{"templates/hook.yaml": hookPod("pre-install", "hookImage")})
			w.helm("install", "web", w.chartDir(), "--no-hooks")
			w.kubectl("delete", "secrets", "--all")
			data := w.uid("ConfigMap", "web")

			w.apply("web", failure)
			w.actionsReach("web", "install", 2)
			w.neverRan("web", "uninstall")
			w.Equal(data, w.uid("ConfigMap", "web"))
		})
	}
}

func TestUnadoptedReleaseOutlivesItsHelmRelease(t *testing.T) {
	w := shared(t)
	w.helm("install", "web", w.chartDir())
	w.apply("web", "chart: {path: typo}")
	w.reports("web", "ChartFetchFailed")
	w.delete("web")
	w.Equal("1:deployed", w.history("web"))
}

func TestObjectOfAnotherReleaseIsNeverTouched(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/moved.yaml": "{{ range .Values.objects }}\n---\n" +
		template("ConfigMap", "{{ . }}", "data: {of: {{ $.Release.Name }} }") + "{{ end }}"})
	w.install("old", "values: {objects: [one, two]}")
	w.apply("new", "values: {objects: [one, two]}")
	w.reports("new", v1.ReasonResourceConflict, "ConfigMap "+w.ns+"/one belongs to release "+w.ns+"/old of HelmRelease "+w.ns+"/old")

	w.kubectl("annotate", "--overwrite", "configmap/one", "configmap/two", "meta.helm.sh/release-name=new")
	w.request("new")
	w.ready("new")
	w.edit("old", "values: {greeting: changed}")
	w.reports("old", v1.ReasonResourceConflict, "belongs to release "+w.ns+"/new")
	w.edit("old", "rollback: {enable: true}, values: {objects: [two]}")
	w.reports("old", "RolledBack")
	w.edit("old", "values: {objects: []}")
	w.ready("old")
	w.edit("old", "rollback: null, values: {objects: [one]}")
	w.reports("old", v1.ReasonResourceConflict)
	w.delete("old")
	for _, name := range []string{"one", "two"} {
		w.Equal("new", w.field("ConfigMap", name, "data.of"))
	}
}

func TestUninstallSparesWhatMovedOrIsKept(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/kept.yaml": template("ConfigMap", "kept", "  annotations: {helm.sh/resource-policy: keep}")})
	w.install("web")
	w.kubectl("annotate", "--overwrite", "configmap/web", "meta.helm.sh/release-name=other")
	w.delete("web")
	w.False(w.exists("Deployment", "web"))
	w.True(w.exists("ConfigMap", "web"))
	w.True(w.exists("ConfigMap", "kept"))
}

func TestWhatAFailedUpgradeLeftIsRemoved(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{
		"templates/optional.yaml": "{{ with .Values.object }}" + template("ConfigMap", "{{ . }}") + "{{ end }}",
		"templates/fields.yaml":   template("ConfigMap", "fields", "data: {{ .Values.fields | toJson }}"),
	})
	w.install("web", "maxHistory: 2, values: {object: first, fields: {a: x}}")
	dropped := "none"
	for _, name := range []string{"stray", "another", "third", "fourth", "fifth"} {
		// Each failed change sets a field of its own, and they are more than maxHistory.
		w.edit("web", "values: {object: %[1]s, fields: {%[1]s: x, %[2]s: null}, replicas: -1}", name, dropped)
		w.reports("web", "DeployFailed")
		dropped = name
	}
	w.edit("web", "values: {object: first, fields: {fifth: null}, replicas: 2}")
	w.ready("web")
	w.False(w.exists("ConfigMap", "stray"))
	w.False(w.exists("ConfigMap", "another"))
	w.Len(w.records("web"), 2)
	w.Equal(map[string]any{"a": "x"}, w.field("ConfigMap", "fields", "data"))

	w.edit("web", "values: {object: last, replicas: -1}")
	w.reports("web", "DeployFailed")
	w.delete("web")
	w.False(w.exists("ConfigMap", "first"))
	w.False(w.exists("ConfigMap", "last"))
}

func TestRenamedChartIsAnUpgrade(t *testing.T) {
	w := shared(t)
	w.install("web")
	deployment := w.uid("Deployment", "web")
	w.released("web", w.push(rig.Files{"Chart.yaml": "{apiVersion: v2, name: renamed, version: 0.1.0}"}))
	w.Equal("1:superseded 2:deployed", w.history("web"))
	w.Equal(deployment, w.uid("Deployment", "web"))
}

func TestDeletingTheCRDUninstallsNothing(t *testing.T) {
	w := isolated(t)
	w.NoError(w.cluster.InstallCRD(w.ctx))
	w.start().install("web", "deletionPolicy: Uninstall")
	w.kubectl("delete", "--timeout=2m", "crd", "helmreleases.helm.fluxcd.io")
	w.Equal("1:deployed", w.history("web"))
	w.True(w.exists("Deployment", "web"))
	w.Empty(w.claims())
}

func TestSecretsAppearNowhere(t *testing.T) {
	w := shared(t)
	inValues, inChart := "value-"+rand.Text(), "chart-"+rand.Text()
	w.commit(rig.Files{"templates/secret.yaml": template("Secret", "db", "stringData: {password: "+inChart+"}")})
	w.install("web", "values: {db: {password: "+inValues+"}}")
	for _, leak := range []struct{ template, cause string }{
		{`{{ fail (print "bad " .Values.db.password) }}`, "bad ***"},
		{template("Secret", "other", "stringData: {password: ["+inChart+"]}"), "expected string"},
		{template("ConfigMap", "x", "  labels: {a: '{{ .Values.db.password | b64enc }}?'}"), `Invalid value: "***?"`},
		{template("ConfigMap", "z", "  labels: {b: '"+inChart+"!'}"), `Invalid value: "***!"`},
	} {
		w.push(rig.Files{"templates/leak.yaml": leak.template})
		w.reports("web", "DeployFailed", leak.cause)
		w.event("web", "Warning", "FailedReleaseSync", leak.cause)
	}
	metrics, err := w.operator.Request(http.MethodGet, "/metrics")
	w.NoError(err)
	seen := fmt.Sprint(w.operator.Log(), metrics, w.helm("history", "web"), w.kubectl("get", "events", "-o", "yaml"), w.helmRelease("web").Status)
	for _, record := range w.records("web") {
		seen += fmt.Sprint(record.ObjectMeta)
	}
	w.Contains(w.operator.Log(), "manifest changes")
	for _, secret := range []string{inValues, inChart} {
		w.False(strings.Contains(seen, secret), secret)
	}
	w.Equal(inChart, string(must(w.cluster.Core.CoreV1().Secrets(w.ns).Get(w.ctx, "db", metav1.GetOptions{})).Data["password"]),
		"the mask is for display only")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDeletedNamespaceTakesTheRecordsFirst(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Relic")
	w.commit(rig.Files{"templates/role.yaml": template("ClusterRole", w.ns), "templates/crd.yaml": crd})
	target := w.in(w.newNamespace())
	w.install("web", "targetNamespace: "+target.ns)

	// No controller empties a deleted namespace here, so the test does.
	w.remove("Namespace", target.ns)
	target.kubectl("delete", "secrets,deployments,configmaps", "--all")
	w.reports("web", "DeployFailed", "is being deleted")
	w.delete("web")
	w.False(w.exists("ClusterRole", w.ns))
	w.True(w.exists("CustomResourceDefinition", name))
	w.event("web", "Warning", "ReleaseOrphaned", "left in place: CustomResourceDefinition "+name)
}

func TestHooksDoNotHoldUpADeletedNamespace(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/role.yaml": template("ClusterRole", w.ns), "templates/hook.yaml": hookPod("pre-delete", "hookImage")})
	w.install("web")
	w.remove("Namespace", w.ns)
	w.delete("web")
	w.False(w.exists("ClusterRole", w.ns))
}

func TestOnlyCausesAreMasked(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/secret.yaml": template("Secret", "login", "stringData: {username: grafana}")})
	w.install("grafana")
	w.event("grafana", "Normal", "ReleaseSynced", "/grafana is deployed")
	w.commit(rig.Files{"templates/fail.yaml": `{{ fail (print "no Secret " .Values.existingSecret) }}`})
	w.edit("grafana", "values: {existingSecret: db-login}")
	w.reports("grafana", "DeployFailed", "no Secret db-login")
}
