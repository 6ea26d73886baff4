package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/apply"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

const underHelm4 = "helmVersion: v4"

func (w *world) helm4(args ...string) string {
	w.t.Helper()
	out, err := w.cluster.Prepare(must(rig.Program("helm4")), append(args, "--namespace="+w.ns)...).CombinedOutput()
	w.NoError(err, "%s", out)
	return string(out)
}

// keyedFiles put each word of the value keys into a ConfigMap, and into a Secret's stringData.
var keyedFiles = rig.Files{
	"templates/_keys.tpl":  `{{ define "keys" }}{ {{ range splitList " " .Values.keys }}{{ . }}: set, {{ end }} }{{ end }}`,
	"templates/keys.yaml":  template("ConfigMap", "keyed", `data: {{ include "keys" . }}`),
	"templates/login.yaml": template("Secret", "keyed", `stringData: {{ include "keys" . }}`),
}

// keysAre checks the keys of the objects of keyedFiles.
func (w *world) keysAre(want string) {
	w.t.Helper()
	for _, kind := range []string{"ConfigMap", "Secret"} {
		w.Equal(want, w.keysOf(kind, "data"), kind)
	}
}

func (w *world) keysOf(kind, path string) string {
	w.t.Helper()
	return strings.Join(sets.List(sets.KeySet(w.field(kind, "keyed", path).(map[string]any))), " ")
}

// helmManagersOf lists the entries of Helm and the operator in an object's managedFields.
// The kubelet stand-in writes the status under the operator's name, so that is left out.
func helmManagersOf(object *unstructured.Unstructured) (managers []string) {
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" && slices.Contains([]string{"helm", "helm-operator", "before-first-apply"}, entry.Manager) {
			managers = append(managers, entry.Manager+" "+string(entry.Operation))
		}
	}
	return managers
}

func (w *world) isOnlyApplied(kind, name string) {
	w.t.Helper()
	w.Equal([]string{"helm Apply"}, helmManagersOf(w.get(kind, name)), "%s %s", kind, name)
}

func TestReleaseMovesBetweenHelm3AndHelm4(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Widget")
	w.create(crd)
	w.commit(keyedFiles.With(rig.Files{
		"templates/widget.yaml":  "apiVersion: " + w.ns + ".example.com/v1\nkind: Widget\nmetadata: {name: keyed}\nspec: {{ include \"keys\" . }}",
		"templates/service.yaml": template("Service", "web", `  annotations: {{ include "keys" . }}`, "spec: {ports: [{port: 80}]}"),
		"templates/claim.yaml":   dataClaim,
		"templates/job.yaml":     "{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: fine}]}}}}",
		"templates/hook.yaml":    hookPod("pre-upgrade", "hook"),
	}))
	// The API server gives this image a pull policy that it would not give the next.
	w.install("web", "wait: false, values: {keys: a b c d e f, image: 'hello:latest'}")
	w.edit("web", "values: {image: 'hello:1'}")
	w.ready("web")
	w.editAs("someone", "configmap/keyed", "{data: {theirs: x}}")
	w.editAs("someone", "secret/keyed", "{stringData: {theirs: x}}")
	w.editAs("someone", "deployment/web", "{spec: {template: {metadata: {annotations: {restartedAt: noon}}}}}")
	w.patch("Widget", "keyed", "{spec: {theirs: x}}")

	objects := map[string]string{
		"Deployment": "web", "Service": "web", "PersistentVolumeClaim": "data", "Job": "once", "ConfigMap": "keyed", "Secret": "keyed", "Widget": "keyed",
	}
	lasting := func() map[string]any {
		found := map[string]any{"pods": w.field("Deployment", "web", "spec"), "address": w.field("Service", "web", "spec.clusterIP")}
		for kind, name := range objects {
			found[kind] = w.alive(kind, name)
		}
		return found
	}
	before, hooks := lasting(), sets.New(w.uid("Pod", "web-pre-upgrade"))
	for _, step := range []struct{ version, keys string }{{"v4", "b c d e f"}, {"v4", "c d e f g"}, {"v3", "d e f h"}, {"v3", "e f h i"}, {"v4", "f i"}, {"v4", "f"}} {
		w.edit("web", "helmVersion: %s, values: {keys: %s}", step.version, step.keys)
		w.ready("web")
		w.keysAre(step.keys + " theirs")
		w.Equal(step.keys+" theirs", w.keysOf("Widget", "spec"))
		w.Equal(before, lasting(), step)
		hooks.Insert(w.uid("Pod", "web-pre-upgrade"))
		if step.version == "v4" {
			for kind, name := range objects {
				w.isOnlyApplied(kind, name)
			}
		}
	}
	w.Len(hooks, 7, "the hook has run in each upgrade")
	for _, cli := range []func(...string) string{w.helm, w.helm4} {
		w.Regexp(`(?s)\n2 .*superseded.*\n3 .*superseded.*\n8 .*deployed`, cli("history", "web"))
	}
	w.Equal(w.helm("get", "manifest", "web"), w.helm4("get", "manifest", "web"))
	w.Contains(w.helm4("get", "metadata", "web"), "server-side apply")
}

func TestReleaseOfEitherCLIIsAdoptedAndMovesToHelm4(t *testing.T) {
	for name, cli := range map[string]func(*world, ...string) string{"Helm 3": (*world).helm, "Helm 4": (*world).helm4} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			w.commit(keyedFiles.With(subchartShowing("{{ .Chart.Name }}")))
			cli(w, "install", "web", w.chartDir(), "--set=keys=a b c")
			w.install("web", underHelm4, "values: {keys: a b c}")
			w.Equal("1:deployed", w.history("web"))

			// This attempt reaches the ConfigMap and the Secret, and fails on the Deployment.
			w.edit("web", "values: {keys: b c d, replicas: -1}")
			w.reports("web", "DeployFailed")
			w.keysAre("b c d")
			w.edit("web", "helmVersion: v3, values: {keys: b c e}")
			w.reports("web", "DeployFailed")
			w.keysAre("b c e")
			w.edit("web", underHelm4+", values: {keys: c, replicas: null}")
			w.ready("web")
			w.keysAre("c")
			w.isOnlyApplied("Secret", "keyed")
			w.isOnlyApplied("Deployment", "web")
		})
	}
}

func TestHelm4ByHandMeetsNoConflictEvenAfterARepair(t *testing.T) {
	w := shared(t)
	w.commit(keyedFiles)
	w.install("web", underHelm4, repairing, "values: {keys: a b}")
	w.drifted("web", v1.ReasonNoDrift)
	w.editAs("someone", "configmap/web", "{data: {greeting: edited}}")
	w.remove("Secret", "keyed")
	w.repairsBecome("web", 2)
	w.Equal("hello", w.greeting("web"))
	w.keysAre("a b")
	w.isOnlyApplied("ConfigMap", "web")

	w.edit("web", "suspend: true")
	w.reports("web", v1.ReasonSuspended)
	w.helm4("upgrade", "web", w.chartDir(), "--set=keys=b c,greeting=by-hand,replicas=2")
	w.Equal("by-hand", w.greeting("web"))
	w.helm4("rollback", "web", "1")
	w.Equal("hello", w.greeting("web"))
	w.edit("web", "suspend: false, values: {keys: b}")
	w.ready("web")
	w.Equal("b", w.keysOf("ConfigMap", "data"))
	w.isOnlyApplied("Deployment", "web")
}

func TestKeptCustomResourceLosesWhatTheNextInstallLacks(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Database")
	w.create(crd)
	w.commit(rig.Files{"templates/db.yaml": "{apiVersion: " + w.ns + `.example.com/v1, kind: Database,
metadata: {name: db, annotations: {helm.sh/resource-policy: keep}}, spec: {users: {{ toJson .Values.users }} }}`})
	w.install("web", underHelm4, "values: {users: [app, admin]}")
	w.delete("web")
	w.install("web", underHelm4, "values: {users: [app]}")
	w.Equal([]any{"app"}, w.field("Database", "db", "spec.users"))
}

func TestKStatusWaitsForACustomResource(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Database")
	w.create(crd)
	w.commit(rig.Files{"templates/db.yaml": "{apiVersion: " + w.ns + ".example.com/v1, kind: Database, metadata: {name: db}, spec: {size: {{ .Values.replicas }} }}"})
	report := func(kind, status, message string) {
		w.patch("Database", "db", fmt.Sprintf("{status: {conditions: [{type: %s, status: %q, message: %s}]}}", kind, status, message))
	}
	w.install("web", underHelm4, "wait: true, timeout: 600, rollback: {enable: true}")
	awaited := func(size int) {
		report("Ready", "False", "resizing")
		w.edit("web", "values: {replicas: %d}", size)
		w.await("web", "waiting for the Database", func(hr *v1.HelmRelease) bool {
			return strings.Contains(condition(hr, v1.ConditionReady).Message, "Database "+w.ns+"/db")
		})
	}
	awaited(2)
	w.Equal("1:deployed 2:pending-upgrade", w.history("web"))
	report("Ready", "True", "resized")
	w.ready("web")

	// The test's patience is far shorter than the timeout.
	awaited(3)
	report("Stalled", "True", "the disk is full")
	w.reports("web", string(v1.PhaseRolledBack), "Database "+w.ns+"/db (the disk is full)")
	w.EqualValues(2, w.field("Database", "db", "spec.size"))
	w.isOnlyApplied("Database", "db")
}

func TestPlanAndRollbackAcrossTheMoveToHelm4(t *testing.T) {
	w := shared(t)
	w.commit(keyedFiles)
	w.install("web", "values: {keys: a b c}")
	plan := func(specs ...string) (diffs map[string]string) {
		before, diffs := w.get("ConfigMap", "keyed"), map[string]string{}
		forecast := w.forecast(1, w.manifest("web", specs...))
		w.Empty(forecast.Refusals)
		for _, change := range forecast.Objects {
			diffs[change.Kind] = change.Diff
		}
		w.Equal(before, w.get("ConfigMap", "keyed"), "a plan changes nothing, not even a manager")
		return diffs
	}
	dropsOnly := func(key string, diffs map[string]string) {
		w.Equal([]string{"ConfigMap", "Secret"}, sets.List(sets.KeySet(diffs)))
		for _, diff := range diffs {
			w.Contains(diff, "\n-  "+key+":")
			w.Equal(1, strings.Count(diff, "\n-")+strings.Count(diff, "\n+"), diff)
		}
	}
	w.Empty(plan(underHelm4, "values: {keys: a b c}"))
	dropsOnly("a", plan(underHelm4, "values: {keys: b c}"))

	w.edit("web", underHelm4+", rollback: {enable: true}, values: {keys: b c d, replicas: -1}")
	w.reports("web", string(v1.PhaseRolledBack))
	w.keysAre("a b c")
	w.edit("web", "values: {keys: b c, replicas: null}")
	w.ready("web")
	w.keysAre("b c")
	dropsOnly("b", plan(underHelm4, "values: {keys: c}"))
	dropsOnly("b", plan("values: {keys: c}"))

	// A tool that restores objects may leave them with no managers at all.
	w.patch("ConfigMap", "keyed", "{metadata: {managedFields: [{}]}}")
	dropsOnly("b", plan(underHelm4, "values: {keys: c}"))
	w.edit("web", "values: {keys: c}")
	w.ready("web")
	w.keysAre("c")
	w.isOnlyApplied("ConfigMap", "keyed")
}

func TestWhatServerSideApplyRefusesIsNamed(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{
		"templates/future.yaml": template("ConfigMap", "future", "later: true"),
		"templates/deployment.yaml": strings.Replace(rig.SampleChart()["templates/deployment.yaml"], "envFrom:",
			"env: [{name: MODE, value: a}, {name: MODE, value: b}]\n          envFrom:", 1),
	})
	w.install("web")
	deployment := w.alive("Deployment", "web")
	refusals := []string{".later: field not declared in schema", `duplicate entries for key [name="MODE"]`}
	planned := w.cli(2, w.manifest("web", underHelm4), "plan", "-f", "-")
	for _, refusal := range refusals {
		w.Contains(planned, refusal)
	}
	w.edit("web", underHelm4)
	w.reports("web", "DeployFailed", refusals...)
	w.edit("web", "helmVersion: v3")
	w.ready("web")
	w.Equal(deployment, w.alive("Deployment", "web"))
}

// A server-side apply has no way to say "create only". The apply package relies on how the API
// server treats a resourceVersion that is out of date.
func TestServerSideCreateLeavesAnExistingObjectAlone(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Widget")
	client := apply.NewClient(w.cluster.Dynamic, model.Apply{Method: model.ServerSideApply, FieldManager: "helm"})
	for _, text := range []string{
		template("ConfigMap", "one"), template("Service", "one", "spec: {ports: [{port: 80}]}"), template("Namespace", uniqueName()),
		crd, "{apiVersion: " + w.ns + ".example.com/v1, kind: Widget, metadata: {name: one}}",
	} {
		o := w.located(text)
		w.NoError(errorOf(client.DryRun().Create(w.ctx, o)))
		w.False(w.exists(o.GetKind(), o.GetName()))
		created := must(client.Create(w.ctx, o))
		w.Equal(created.GetUID(), w.get(o.GetKind(), o.GetName()).GetUID())

		o.SetLabels(map[string]string{"overwritten": "true"})
		for _, each := range []*apply.Client{client, client.DryRun()} {
			err := errorOf(each.Create(w.ctx, o))
			w.True(apierrors.IsAlreadyExists(err), "%s: %v", o.ID(), err)
		}
		w.NotContains(w.get(o.GetKind(), o.GetName()).GetLabels(), "overwritten")

		// Nor does an update make anew an object that has gone since it was read.
		if o.Is(manifest.Namespace) || o.Is(manifest.CRD) {
			continue
		}
		w.NoError(w.api(o.GetKind()).Delete(w.ctx, o.GetName(), metav1.DeleteOptions{}))
		w.Error(errorOf(client.Update(w.ctx, apply.Change{Wanted: o, Live: created})))
		w.False(w.exists(o.GetKind(), o.GetName()))
	}
}

// located returns an object with its resource, and in the world's namespace if it has one.
func (w *world) located(text string) *manifest.Object {
	o := &manifest.Object{Unstructured: &unstructured.Unstructured{}}
	w.NoError(o.UnmarshalJSON(w.json(text)))
	w.until(func() error {
		resource, served := must(w.cluster.Discovery.APIs(w.ctx, time.Now())).Find(o.GroupVersionKind())
		if !served {
			return fmt.Errorf("the cluster has no kind %s", o.GroupVersionKind())
		}
		o.Resource = resource
		return nil
	})
	if o.Resource.Namespaced() {
		o.SetNamespace(w.ns)
	}
	return o
}
