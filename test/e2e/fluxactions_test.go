package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/test/rig"
)

// fluxSays waits until a condition about the current generation has all the parts in its message.
func (w *world) fluxSays(name, conditionType string, parts ...string) {
	w.t.Helper()
	w.fluxUntil(name, func(hr *fluxv2.HelmRelease) error {
		found := apimeta.FindStatusCondition(hr.Status.Conditions, conditionType)
		if found == nil || found.ObservedGeneration != hr.Generation || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(found.Message, part) }) {
			return fmt.Errorf("%s does not say %q", conditionType, parts)
		}
		return nil
	})
}

// managersOf lists all who have written an object itself.
func (w *world) managersOf(kind, name string) (managers []string) {
	w.t.Helper()
	for _, entry := range w.get(kind, name).GetManagedFields() {
		if entry.Subresource == "" {
			managers = append(managers, entry.Manager+" "+string(entry.Operation))
		}
	}
	return managers
}

// storedRelease is the latest record, as far as the tests look at it.
type storedRelease struct {
	Info        map[string]any
	Manifest    string
	ApplyMethod string `json:"apply_method"`
}

func (w *world) storedRelease(name string) (stored storedRelease) {
	w.t.Helper()
	w.NoError(json.Unmarshal([]byte(w.helm4("status", name, "--output=json")), &stored))
	return stored
}

func TestFluxReleaseIsWrittenAsHelmControllerWould(t *testing.T) {
	w := shared(t)
	w.fluxApply("web", `{
		install: {serverSideApply: false, disableHooks: true, disableSchemaValidation: true},
		upgrade: {disableSchemaValidation: true, cleanupOnFail: true},
		test: {enable: true, filters: [{name: skipped, exclude: true}]},
		commonMetadata: {labels: {team: shop}}, driftDetection: {mode: enabled}, values: {keys: a b c}}`,
		keyedFiles, rig.Files{
			"values.schema.json":     `{"required": ["absent"]}`,
			"templates/hook.yaml":    hookMap("hook", "pre-install,pre-upgrade,pre-rollback,pre-delete", ""),
			"templates/tested.yaml":  hookMap("tested", "test", ""),
			"templates/skipped.yaml": hookMap("skipped", "test", ""),
			"templates/extra.yaml":   "{{ if .Values.extra }}" + template("ConfigMap", "extra") + "{{ end }}",
		})
	hr := w.fluxReady("web")
	w.Equal([]string{"helm-controller Update"}, w.managersOf("ConfigMap", "keyed"))
	w.Equal(map[string]string{
		manifest.ManagedByLabel: "Helm", manifest.OriginNameLabel: "web", manifest.OriginNamespaceLabel: w.ns, "team": "shop",
	}, w.get("Deployment", "web").GetLabels())
	w.Equal(map[string]string{manifest.ReleaseNameAnnotation: "web", manifest.ReleaseNamespaceAnnotation: w.ns}, w.get("ConfigMap", "web").GetAnnotations())
	w.Contains(w.storedRelease("web").Manifest, "  labels:\n    helm.toolkit.fluxcd.io/name: web\n")
	w.Equal([]bool{false, true, false}, []bool{w.exists("ConfigMap", "hook"), w.exists("ConfigMap", "tested"), w.exists("ConfigMap", "skipped")})
	w.Equal("Succeeded", hr.Status.History[0].GetTestHooks()["tested"].Phase)

	upgrade := func(spec, method, keys string) {
		w.t.Helper()
		w.fluxEdit("web", spec)
		w.fluxReady("web")
		w.Equal(method, w.storedRelease("web").ApplyMethod)
		w.keysAre(keys)
	}
	upgrade("{values: {keys: b c}, upgrade: {disableHooks: true}}", "csa", "b c")
	upgrade("{values: {keys: c d}, upgrade: {serverSideApply: enabled}}", "ssa", "c d")
	w.editAs("someone", "configmap/keyed", "{data: {theirs: x}}")
	w.editAs("someone", "secret/keyed", "{stringData: {theirs: x}}")
	upgrade("{values: {keys: d}, upgrade: {serverSideApply: auto, force: true}}", "ssa", "d theirs")

	// A repair leaves no manager of its own, and passes over an object that is exempt.
	w.editAs("someone", "configmap/keyed", "{metadata: {annotations: {helm.toolkit.fluxcd.io/driftDetection: disabled}}, data: {d: edited}}")
	w.editAs("someone", "configmap/web", "{data: {greeting: edited}}")
	w.greets("web", "hello")
	becomes(w, "the managers", []string{"helm-controller Apply"}, func() []string { return w.managersOf("ConfigMap", "web") })
	w.fluxRequest("web")
	w.Equal("edited", w.field("ConfigMap", "keyed", "data.d"))

	w.fluxEdit("web", "{values: {extra: true, replicas: -1}}")
	w.fluxReason("web", meta.StalledCondition, "RetriesExceeded")
	w.False(w.exists("ConfigMap", "extra"), "cleanupOnFail")
	w.fluxEdit("web", "{upgrade: {remediation: {remediateLastFailure: true}}, rollback: {serverSideApply: disabled, disableHooks: true}}")
	w.fluxReason("web", "Remediated", "RollbackSucceeded")
	stored := w.storedRelease("web")
	w.Equal("csa", stored.ApplyMethod)
	w.NotContains(stored.Info, "rollback_revision")

	w.fluxEdit("web", "uninstall: {disableHooks: true}")
	w.fluxDelete("web")
	w.False(w.exists("ConfigMap", "hook"), "no action has run a hook")
	w.Empty(w.history("web"))
}

func TestFluxReleaseTakesOverAllButAnotherHelmReleasesObjects(t *testing.T) {
	w := shared(t)
	login := rig.Files{"templates/login.yaml": template("ConfigMap", "login", "data: {by: {{ .Release.Name }} }")}
	theirs := w.create(template("ConfigMap", "login", "data: {password: kept}")).GetUID()
	w.fluxApply("web", "{install: {disableTakeOwnership: true}}", login)
	w.fluxSays("web", meta.ReadyCondition, "belongs to no Helm 3 release")

	// The tests fail, so the install is undone.
	w.fluxPublish("web", "0.2.0", login, rig.Files{"templates/test.yaml": hookPod("test", "test")})
	w.fluxEdit("web", `{chart: {spec: {version: 0.2.0}}, test: {enable: true}, values: {test: failing},
		install: {disableTakeOwnership: false, remediation: {remediateLastFailure: true}}}`)
	w.fluxReason("web", "Remediated", "UninstallSucceeded")
	w.False(w.exists("Deployment", "web"))
	w.EqualValues(theirs, w.alive("ConfigMap", "login"))

	w.fluxEdit("web", "values: null")
	w.fluxReady("web")
	w.Equal(map[string]any{"by": "web", "password": "kept"}, w.field("ConfigMap", "login", "data"))
	w.fluxApply("rival", "", login)
	w.Contains(w.fluxReason("rival", meta.ReadyCondition, "ResourceConflict").Message, "of HelmRelease "+w.ns+"/web")

	// Deleting a suspended HelmRelease leaves its release to nobody.
	w.fluxEdit("web", "suspend: true")
	w.fluxDelete("web")
	w.fluxRequest("rival")
	w.fluxReady("rival")
	w.Equal("rival", w.field("ConfigMap", "login", "data.by"))

	w.commit(rig.Files{"templates/old.yaml": template("ConfigMap", "old")})
	w.install("first")
	w.fluxApply("second", "", rig.Files{"templates/old.yaml": template("ConfigMap", "old")})
	w.Contains(w.fluxReason("second", meta.ReadyCondition, "ResourceConflict").Message, "of HelmRelease "+w.ns+"/first")
}

func TestRollbackTellsWhatWasTakenOverAfterTheAttemptsRecordIsDropped(t *testing.T) {
	w := shared(t)
	w.fluxApply("web", "{maxHistory: 2, chart: {spec: {version: 0.1.0}}}")
	w.fluxReady("web")
	theirs := w.create(template("ConfigMap", "login")).GetUID()
	w.fluxPublish("web", "0.2.0", rig.Files{"templates/login.yaml": template("ConfigMap", "login"), "templates/made.yaml": template("ConfigMap", "made")})
	w.fluxEdit("web", "{chart: {spec: {version: 0.2.0}}, values: {replicas: -1}, upgrade: {strategy: {name: RetryOnFailure, retryInterval: 1s}}}")
	becomes(w, "the first two attempts have lost their records", true, func() bool {
		return regexp.MustCompile(`^1:deployed ([4-9]|\d\d+):failed`).MatchString(w.history("web"))
	})
	w.True(w.exists("ConfigMap", "made"))

	w.fluxEdit("web", "upgrade: {strategy: null, remediation: {remediateLastFailure: true}}")
	w.fluxReason("web", "Remediated", "RollbackSucceeded")
	w.False(w.exists("ConfigMap", "made"))
	w.EqualValues(theirs, w.alive("ConfigMap", "login"))
}

func TestWhatAFailedUpgradeTookOverOutlivesAnUninstallAndAPrune(t *testing.T) {
	w := shared(t)
	for name, next := range map[string]string{
		"uninstalled": "upgrade: {remediation: {strategy: uninstall, remediateLastFailure: true}}",
		"pruned":      "{chart: {spec: {version: 0.1.0}}, values: {replicas: 1}}",
	} {
		w.fluxApply(name, "chart: {spec: {version: 0.1.0}}")
		w.fluxReady(name)
		theirs := w.create(template("ConfigMap", name+"-login")).GetUID()
		w.fluxPublish(name, "0.2.0", rig.Files{"templates/login.yaml": template("ConfigMap", name+"-login")})
		w.fluxEdit(name, "{chart: {spec: {version: 0.2.0}}, values: {replicas: -1}}")
		w.fluxReason(name, "Stalled", "RetriesExceeded")

		w.fluxEdit(name, next)
		w.event(name, "Warning", "ObjectKept", name+"-login")
		w.EqualValues(theirs, w.alive("ConfigMap", name+"-login"), name)
	}
}

func TestFluxReleaseTakesOverWhatAnotherHasDropped(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Moved")
	unlessDropped := func(kind, text string) string {
		return "{{ if not .Values.without" + kind + " }}\n" + text + "\n{{ end }}"
	}
	files := rig.Files{
		"templates/crd.yaml":  unlessDropped("CRD", crd),
		"templates/kept.yaml": unlessDropped("Map", template("ConfigMap", "kept", "  annotations: {helm.sh/resource-policy: keep}")),
	}
	// A CRD that the install had to create would stay reserved for a while.
	w.create(crd)
	w.patch("CustomResourceDefinition", name, "metadata: {labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: old, meta.helm.sh/release-namespace: "+w.ns+"}}")
	w.fluxApply("old", "", files)
	w.fluxReady("old")
	before := []any{w.alive("CustomResourceDefinition", name), w.alive("ConfigMap", "kept")}
	w.fluxApply("new", "", files)
	w.fluxSays("new", meta.ReadyCondition, "ConfigMap "+w.ns+"/kept belongs to")

	w.fluxEdit("old", "values: {withoutMap: true}")
	w.fluxReady("old")
	w.fluxRequest("new")
	w.fluxSays("new", meta.ReadyCondition, name+" belongs to")

	w.fluxEdit("old", "values: {withoutCRD: true}")
	w.fluxReady("old")
	w.fluxRequest("new")
	w.fluxReady("new")
	w.fluxDelete("old")
	w.Equal(before, []any{w.alive("CustomResourceDefinition", name), w.alive("ConfigMap", "kept")})
}

func TestFluxReleaseMovesApartFromItsRecords(t *testing.T) {
	w := shared(t)
	first, second, store := w.in(uniqueName()), w.in(w.newNamespace()), w.in(w.newNamespace())
	w.fluxApply("web", fmt.Sprintf("{releaseName: web, targetNamespace: %s}", first.ns))
	w.fluxSays("web", meta.ReadyCondition, "namespace "+first.ns+" does not exist", "spec.install.createNamespace")
	w.fluxEdit("web", "{storageNamespace: nowhere, install: {createNamespace: true}}")
	w.fluxSays("web", meta.ReadyCondition, "namespace nowhere does not exist", "spec.storageNamespace")
	w.fluxEdit("web", "storageNamespace: null")
	w.fluxReady("web")
	w.Equal([]string{"1:deployed", ""}, []string{w.history("web"), first.history("web")})
	w.Equal(first.ns, first.get("ConfigMap", "web").GetAnnotations()[manifest.ReleaseNamespaceAnnotation])

	// The old release stays until the new one would install, and the plan is that of an install.
	w.fluxEdit("web", fmt.Sprintf("{targetNamespace: %s, values: {replicas: -1}}", second.ns))
	w.fluxSays("web", meta.ReadyCondition, "release "+first.ns+"/web keeps running")
	w.fluxPatch("web", "{metadata: {annotations: {helm.fluxcd.io/approval: Manual}}, spec: {values: null}}")
	w.fluxSays("web", meta.ReadyCondition, "2 to add, 2 to delete")
	w.True(first.exists("Deployment", "web"))
	w.fluxPatch("web", "{metadata: {annotations: {helm.fluxcd.io/approval: null}}}")
	w.fluxReady("web")
	w.Equal([]bool{false, true}, []bool{first.exists("Deployment", "web"), second.exists("Deployment", "web")})
	w.Equal("1:deployed", w.history("web"))

	before := second.uid("Deployment", "web")
	w.fluxEdit("web", fmt.Sprintf("{storageNamespace: %s, uninstall: {keepHistory: true}}", store.ns))
	w.fluxReady("web")
	w.Equal([]string{"1:uninstalled", "1:deployed"}, []string{w.history("web"), store.history("web")})
	w.NotEqual(before, second.uid("Deployment", "web"))

	before = second.uid("Deployment", "web")
	w.fluxPublish("web", "0.1.0", rig.Files{"Chart.yaml": "apiVersion: v2\nname: other\nversion: 0.1.0\n"})
	w.fluxEdit("web", "chart: {spec: {chart: other}}")
	w.Equal("other", w.fluxReady("web").Status.History[0].ChartName)
	w.Equal("1:uninstalled 2:deployed", store.history("web"))
	w.NotEqual(before, second.uid("Deployment", "web"))

	// No garbage collector runs here, so the test removes its finalizer.
	w.fluxEdit("web", "uninstall: {deletionPropagation: orphan}")
	w.NoError(w.cluster.FluxReleases(w.ns).Delete(w.ctx, "web", metav1.DeleteOptions{}))
	for _, kind := range []string{"Deployment", "ConfigMap"} {
		becomes(w, "the finalizers", []string{metav1.FinalizerOrphanDependents}, func() []string { return second.get(kind, "web").GetFinalizers() })
		w.Equal("1:uninstalled 2:uninstalling", store.history("web"))
		second.patch(kind, "web", "{metadata: {finalizers: null}}")
	}
	becomes(w, "the history", "1:uninstalled 2:uninstalled", func() string { return store.history("web") })
	w.Equal("Uninstallation complete", store.storedRelease("web").Info["description"])
}

func TestFluxReleaseUpdatesCRDsAndWaits(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Database")
	withShortName := func(short string) rig.Files {
		return rig.Files{"crds/all.yaml": strings.Replace(crd, "plural:", "shortNames: ["+short+"], plural:", 1) + "---\n" + template("ConfigMap", "stray")}
	}
	shortName := func() any { return w.field("CustomResourceDefinition", name, "spec.names.shortNames").([]any)[0] }
	workload := rig.Files{
		"templates/db.yaml":  "{apiVersion: " + w.ns + ".example.com/v1, kind: Database, metadata: {name: db}}",
		"templates/job.yaml": "{apiVersion: batch/v1, kind: Job, metadata: {name: job-{{ .Release.Revision }} }, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: {{ .Values.job }} }]}}}}",
	}
	w.create(crd)
	checks := func(current string) string {
		return fmt.Sprintf(`healthCheckExprs: [{apiVersion: %s.example.com/v1, kind: Database, failed: "status.phase == 'Full'", current: %q}]`, w.ns, current)
	}
	w.fluxApply("web", "{values: {job: fine}, "+checks("status.(")+"}", workload, withShortName("one"))
	w.fluxReason("web", meta.StalledCondition, "InvalidCELExpression")
	w.fluxEdit("web", checks("status.phase == 'Up'"))
	becomes(w, "the Database exists", true, func() bool { return w.exists("Database", "db") })
	w.patch("Database", "db", "status: {phase: Full}")
	w.fluxSays("web", "Released", "Database "+w.ns+"/db (its health check's failed is true")
	w.Equal("one", shortName())
	w.Equal("web", w.get("CustomResourceDefinition", name).GetLabels()[manifest.OriginNameLabel])
	w.False(w.exists("ConfigMap", "stray"))

	w.patch("Database", "db", "status: {phase: Up}")
	w.fluxEdit("web", "{values: {job: failing}, waitStrategy: {name: legacy}}")
	w.fluxSays("web", "Released", "not ready, and failed: Job")
	w.fluxEdit("web", "{values: {job: endless}, waitStrategy: null, timeout: 1s}")
	w.fluxSays("web", "Released", "(it is not complete")
	w.fluxEdit("web", "{timeout: null, install: {disableWaitForJobs: true}, upgrade: {disableWaitForJobs: true}}")
	w.fluxReady("web")
	w.fluxPublish("web", "0.2.0", workload, withShortName("two"))
	w.fluxReadyAt("web", "0.2.0")
	w.Equal("two", shortName())

	// The CRD's release has its records elsewhere than its objects, and outlives its HelmRelease.
	other := w.in(w.newNamespace())
	w.fluxApply("sharing", "{storageNamespace: "+other.ns+"}", withShortName("three"))
	w.fluxReady("sharing")
	w.Equal("two", shortName())
	w.fluxDelete("web")
	w.fluxRequest("sharing", "forceAt")
	becomes(w, "the short name", any("three"), shortName)
	w.fluxReady("sharing")
	w.fluxEdit("sharing", "suspend: true")
	w.fluxDelete("sharing")
	w.fluxApply("late", "", withShortName("four"))
	w.fluxReady("late")
	w.Equal("three", shortName())
}
