package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// refusedByServer is a value that passes the schema and that the API server rejects.
const refusedByServer = "values: {replicas: -1}"

func TestChartThatContainsAHelmRelease(t *testing.T) {
	w := shared(t)
	w.commitAt("parent", rig.Files{
		"Chart.yaml":           "{apiVersion: v2, name: parent, version: 1.0.0}",
		"templates/child.yaml": w.manifest("child", "values: {greeting: '{{ .Values.greeting }}'}"),
	})
	w.install("parent", "chart: {path: parent}, values: {greeting: one}")
	w.greets("child", "one")
	w.edit("parent", "values: {greeting: two}")
	w.greets("child", "two")
	w.delete("parent")
	w.gone("Deployment", "child")
}

func TestFailedUpgradeWithoutRollback(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.edit("web", refusedByServer)
	hr := w.reports("web", "DeployFailed", "spec.replicas: Invalid value: -1", "will retry")
	w.Equal("ChartFetched=True Deployed=False Ready=False Reconciling=True Released=False", conditions(hr))
	w.Equal("failed", hr.Status.ReleaseStatus)
	w.True(strings.HasPrefix(w.history("web"), "1:deployed 2:failed"))

	w.edit("web", "values: {replicas: 2}")
	w.ready("web")
}

func TestUpgradeThatNeverGetsReadyIsRolledBack(t *testing.T) {
	w := shared(t)
	w.install("web", "rollback: {enable: true}")
	w.commit(defaults("new"))
	w.edit("web", "timeout: 10, values: {image: missing}")
	hr := w.reports("web", "RolledBack", "not ready after 10s: Deployment "+w.ns+"/web (0 out of 1 expected pods are ready; pod web-",
		"ImagePullBackOff: no such image", "spec.rollback.retry is off")
	w.Equal("ChartFetched=True Deployed=False Ready=False Released=False RolledBack=True Stalled=True", conditions(hr))
	w.EqualValues(1, hr.Status.RollbackCount)
	w.Equal(w.first, hr.Status.Revision)
	w.NotEqual(w.first, hr.Status.LastAttemptedRevision)
	w.Equal("hello", w.greeting("web"))
	w.idlePasses("web")
	w.Equal("1:superseded 2:failed 3:deployed", w.history("web"))
	w.Equal(hr.ResourceVersion, w.helmRelease("web").ResourceVersion)

	w.edit("web", "timeout: null, values: {image: present}")
	hr = w.ready("web")
	w.Equal("ChartFetched=True Deployed=True Ready=True Released=True", conditions(hr))
	w.Zero(hr.Status.RollbackCount)
	w.Equal("new", w.greeting("web"))
}

func TestRollbackRetries(t *testing.T) {
	w := shared(t)
	w.install("web", "maxHistory: 3, rollback: {enable: true, retry: true, maxRetries: 1}")
	w.edit("web", refusedByServer)
	hr := w.reports("web", "RolledBack", "Invalid value: -1", "no retries are left")
	w.EqualValues(2, hr.Status.RollbackCount)
	w.idlePasses("web")
	w.Equal("3:superseded 4:failed 5:deployed", w.history("web"))

	w.request("web")
	w.historyBecomes("web", "7:superseded 8:failed 9:deployed")

	w.edit("web", "rollback: {maxRetries: 0}")
	w.await("web", "rolled back thrice", func(hr *v1.HelmRelease) bool { return hr.Status.RollbackCount >= 3 })
	w.edit("web", "values: {replicas: 2}")
	w.Zero(w.ready("web").Status.RollbackCount)
}

func TestRollbackAimsAtTheLastGoodRevision(t *testing.T) {
	w := shared(t)
	w.install("web", "maxHistory: 1")
	w.edit("web", "values: {greeting: bad, replicas: -1}")
	w.actionsReach("web", "upgrade", 3)
	w.Equal("bad", w.greeting("web"))

	w.edit("web", "rollback: {enable: true}")
	w.reports("web", "RolledBack")
	w.Equal("hello", w.greeting("web"))
	w.Len(w.records("web"), 1)
	w.Contains(w.helm("history", "web"), "Rollback to 1")
}

func TestRollbackOptions(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/hook.yaml": hookPod("pre-rollback", "hookImage")})
	w.install("web", "rollback: {enable: true}, values: {hookImage: failing}")
	w.edit("web", refusedByServer)
	hr := w.reports("web", "RollbackFailed", "Invalid value: -1", "the rollback failed too: hook Pod "+w.ns+"/web-pre-rollback failed")
	w.Contains(conditions(hr), "RolledBack=False")
	w.Equal("1:deployed 2:failed 3:failed", w.history("web"))

	w.create("{apiVersion: v1, kind: Pod, metadata: {name: old, labels: {app: web}}, spec: {containers: [{name: c, image: endless}]}}")
	w.patch("ConfigMap", "web", "{data: {stray: x}}")
	w.edit("web", "rollback: {disableHooks: true, recreate: true, force: true, wait: true}")
	w.reports("web", "RolledBack")
	w.gone("Pod", "old")
	w.Nil(w.field("ConfigMap", "web", "data.stray"))

	w.edit("web", "timeout: 1, rollback: {timeout: 1}, values: {replicas: 1, image: missing}, wait: false")
	w.ready("web")
	w.edit("web", refusedByServer)
	w.reports("web", "RollbackFailed", "the rollback failed too: not ready after 1s")
}

func TestInvalidManifestMakesNoRevision(t *testing.T) {
	w := shared(t)
	w.install("web", "rollback: {enable: true}")
	for manifest, cause := range map[string]string{
		template("ConfigMap", "x", "data: {port: 80}"):          "ConfigMap " + w.ns + "/x is not valid: .data.port: expected string",
		"{apiVersion: apps/v1beta1, kind: Deployment}":          "does not serve apps/v1beta1: use apps/v1",
		"{apiVersion: example.com/v1, kind: Nothing}":           "has no kind Nothing in example.com/v1",
		"metadata: {name: x}":                                   "hello/templates/bad.yaml: an object needs both apiVersion and kind",
		"{{ required \"set a name\" .Values.name }}":            "set a name",
		template("ConfigMap", "x", "data:", "\ttab: forbidden"): "YAML parse error on hello/templates/bad.yaml",
	} {
		commit := w.push(rig.Files{"templates/bad.yaml": manifest})
		w.Equal(commit, w.reports("web", "DeployFailed", cause).Status.LastAttemptedRevision)
		w.Equal("1:deployed", w.history("web"))
	}
	w.neverRan("web", "rollback")
	// Without the check in process, it is the API server that refuses it.
	w.commit(rig.Files{"templates/bad.yaml": template("ConfigMap", "x", "data: {port: 80}")})
	w.edit("web", "disableOpenAPIValidation: true")
	w.reports("web", "RolledBack", "creating ConfigMap "+w.ns+"/x")
}

func TestHistoryLimit(t *testing.T) {
	w := shared(t)
	w.install("web")
	for i := range 15 {
		w.edit("web", "values: {greeting: v%d}", i)
		w.ready("web")
	}
	w.Len(w.records("web"), 10)
	w.edit("web", "maxHistory: 0, values: {greeting: all}")
	w.ready("web")
	w.Len(w.records("web"), 11)
	w.edit("web", "maxHistory: 5")
	w.ready("web")
	w.Equal("13:superseded 14:superseded 15:superseded 16:superseded 17:deployed", w.history("web"))
}

func TestCRDsFolder(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Gadget")
	w.commit(rig.Files{"crds/gadget.yaml": crd})
	w.install("web", "skipCRDs: true")
	w.False(w.exists("CustomResourceDefinition", name))

	w.commit(rig.Files{"templates/gadget.yaml": fmt.Sprintf("{apiVersion: %s.example.com/v1, kind: Gadget, metadata: {name: one}}", w.ns)})
	w.edit("web", "skipCRDs: false")
	w.ready("web")
	w.True(w.exists("Gadget", "one"))
	w.delete("web")
	w.True(w.exists("CustomResourceDefinition", name))
}

func TestForceUpgradeReplaces(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.patch("ConfigMap", "web", "{data: {stray: x}}")
	w.edit("web", "values: {greeting: patched}")
	w.ready("web")
	w.Equal("x", w.field("ConfigMap", "web", "data.stray"))
	w.edit("web", "forceUpgrade: true, values: {greeting: replaced}")
	w.ready("web")
	w.Equal(map[string]any{"greeting": "replaced"}, w.field("ConfigMap", "web", "data"))
}

func TestFailedFirstInstallIsUninstalledAndRetried(t *testing.T) {
	w := shared(t)
	w.create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {count/deployments.apps: 0}}}")
	w.patch("ResourceQuota", "none", "{status: {hard: {count/deployments.apps: 0}, used: {count/deployments.apps: 0}}}", "status")
	w.apply("web")
	w.reports("web", "DeployFailed", "quota", "uninstalled; will retry")
	w.actionsReach("web", "uninstall", 2)

	w.remove("ResourceQuota", "none")
	w.ready("web")
	w.Equal("1:deployed", w.history("web"))
}

func TestPassingTests(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/test.yaml": hookPod("test", "testImage")})
	hr := w.install("web", "test: {enable: true}")
	w.Equal("ChartFetched=True Deployed=True Ready=True Released=True Tested=True", conditions(hr))
	w.gone("Pod", "web-test")
	w.Contains(w.helm("status", "web"), "Phase:          Succeeded")
	w.idlePasses("web")
	w.Equal(1, w.actions("web", "test"))

	w.edit("web", "test: {cleanup: false}, values: {greeting: again}")
	w.ready("web")
	w.True(w.exists("Pod", "web-test"))
	w.Equal(2, w.actions("web", "test"))
}

func TestFailingTests(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/test.yaml": hookPod("test", "testImage")})
	failed := "test Pod " + w.ns + "/web-test failed; the log of pod web-test ends:\nstarting\nlast words of main"

	w.apply("web", "test: {enable: true}, values: {testImage: failing}")
	hr := w.reports("web", "TestFailed", failed, "uninstalled; will retry")
	w.Contains(conditions(hr), "Released=False Tested=False")
	w.edit("web", "values: {testImage: fine}")
	w.ready("web")

	w.edit("web", "values: {testImage: failing, greeting: untested}")
	hr = w.reports("web", "TestFailed", failed, "(will retry)")
	w.Equal("ChartFetched=True Deployed=True Ready=False Reconciling=True Released=False Tested=False", conditions(hr))

	// The revision that failed its tests is no good one to go back to.
	w.edit("web", "rollback: {enable: true}, values: {greeting: rolled-back}")
	hr = w.reports("web", "RolledBack", failed)
	w.Contains(conditions(hr), "Released=False RolledBack=True Stalled=True Tested=False")
	w.Equal("hello", w.greeting("web"))

	w.edit("web", "test: {timeout: 1}, values: {testImage: endless}")
	w.reports("web", "RolledBack", "test Pod "+w.ns+"/web-test did not finish in 1s")
	w.Equal("hello", w.greeting("web"))

	w.edit("web", "test: {ignoreFailures: true, timeout: null}, values: {testImage: failing, greeting: ignored}")
	w.Equal("ChartFetched=True Deployed=True Ready=True Released=True Tested=False", conditions(w.ready("web")))
	w.Equal("ignored", w.greeting("web"))
}

func TestTestsEnabledLaterNeverUndoARelease(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/test.yaml": hookPod("test", "testImage")})
	w.install("web", "values: {testImage: failing}")
	w.edit("web", "values: {greeting: in-service}")
	w.ready("web")
	w.edit("web", "test: {enable: true}, rollback: {enable: true}")
	w.reports("web", "TestFailed")
	w.actionsReach("web", "test", 2)
	w.Equal("1:superseded 2:deployed", w.history("web"))
}

func TestFailedHookNamesItsPodAndLog(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/migrate.yaml": `apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: "hook-succeeded,hook-failed"}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: schema, image: {{ .Values.hookImage }} }]}
`})
	w.install("web", "values: {hookImage: fine}")
	w.False(w.exists("Job", "migrate"))
	w.edit("web", "values: {hookImage: failing, greeting: never}")
	w.reports("web", "DeployFailed", "hook Job "+w.ns+"/migrate failed (BackoffLimitExceeded); the log of pod migrate-", "last words of schema")
	w.Equal("hello", w.greeting("web"))
}

func TestSuspend(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.install("witness")
	w.edit("web", "suspend: true, values: {replicas: 2}")
	w.Contains(conditions(w.reports("web", v1.ReasonSuspended)), "Ready=True")
	commit := w.push(defaults("new"))
	w.released("witness", commit)
	w.Equal("1:deployed", w.history("web"))

	w.edit("web", "suspend: false")
	w.released("web", commit)

	w.edit("web", "suspend: true")
	w.edit("witness", "suspend: true, deletionPolicy: Orphan")
	w.delete("web")
	w.delete("witness")
	w.False(w.exists("Deployment", "web"))
	w.True(w.exists("Deployment", "witness"))
	w.Equal("1:superseded 2:deployed", w.history("witness"))
	w.Empty(w.claims())

	// Anyone may adopt an orphan.
	w.install("heir", "releaseName: witness")
	w.Equal("1:superseded 2:deployed", w.history("witness"))
	w.Equal(w.ns+":helmrelease/heir", w.get("Deployment", "witness").GetAnnotations()[v1.AntecedentAnnotation])
}

func TestCreateNamespace(t *testing.T) {
	w := shared(t)
	target := w.in(uniqueName())
	w.apply("web", "releaseName: null, targetNamespace: "+target.ns)
	w.reports("web", "DeployFailed", "namespace "+target.ns+" does not exist", "spec.createNamespace")
	w.Empty(w.helmRelease("web").Status.ReleaseName)
	w.edit("web", "createNamespace: true")
	release := w.ns + "-" + target.ns + "-web"
	w.Equal(release, w.ready("web").Status.ReleaseName)
	w.Equal("1:deployed", target.history(release))
}

func TestPostRenderers(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.edit("web", `postRenderers: [
		{kustomize: {images: [{name: registry.example.com/hello, newTag: "2"}]}},
		{kustomize: {patches: [
			{patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {greeting: patched}}"},
			{target: {kind: Deployment}, patch: "- {op: replace, path: /spec/replicas, value: 3}"}]}}]`)
	w.ready("web")
	w.Equal("patched", w.greeting("web"))
	w.EqualValues(3, w.field("Deployment", "web", "spec.replicas"))
	w.Contains(w.helm("get", "manifest", "web"), "registry.example.com/hello:2")

	w.edit("web", `postRenderers: [{kustomize: {patches: [{patch: "not a patch"}]}}]`)
	w.reports("web", "DeployFailed", "spec.postRenderers[0]")
	w.Len(w.records("web"), 2)
}

func TestRequestedAtFetchesNow(t *testing.T) {
	w := private(t).start()
	w.install("web")
	commit := w.commit(defaults("requested"))
	w.request("web")
	w.released("web", commit)
}

func TestRenameLeavesTheOldReleaseRunning(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.edit("web", "releaseName: renamed")
	w.Equal("renamed", w.ready("web").Status.ReleaseName)
	w.event("web", "Warning", "ReleaseOrphaned", "release "+w.ns+"/web is left running")
	w.claimsBecome("chart:web release:web")
	w.delete("web")
	w.Equal("1:deployed", w.history("web"))
	w.True(w.exists("Deployment", "web"))
	w.False(w.exists("Deployment", "renamed"))
}

func TestRenameWithUninstallWaitsForTheNewRelease(t *testing.T) {
	w := shared(t)
	w.install("taken")
	// Old and new release cannot both have this.
	w.commitAt("fixed", rig.SampleChart().With(rig.Files{"templates/role.yaml": template("ClusterRole", w.ns)}))
	w.install("web", "deletionPolicy: Uninstall, chart: {path: fixed}")
	target := w.in(uniqueName())
	for _, obstacle := range []struct{ spec, reason string }{
		{"releaseName: taken", v1.ReasonReleaseClaimConflict},
		{"releaseName: renamed, values: {replicas: many}", "DeployFailed"},
		{"targetNamespace: " + target.ns + ", values: null", "DeployFailed"},
	} {
		w.edit("web", "%s", obstacle.spec)
		w.Equal("web", w.reports("web", obstacle.reason).Status.ReleaseName)
		w.Equal("1:deployed", w.history("web"))
	}
	w.edit("web", "createNamespace: true")
	w.Equal(target.ns, w.ready("web").Status.ReleaseNamespace)
	w.Empty(w.history("web"))
	w.False(w.exists("Deployment", "web"))
	w.Equal("1:deployed", target.history("renamed"))
	w.Equal("renamed", w.get("ClusterRole", w.ns).GetAnnotations()["meta.helm.sh/release-name"])
}

func TestSwappedNamesAreStalled(t *testing.T) {
	w := shared(t)
	w.install("a", "deletionPolicy: Uninstall")
	w.install("b", "deletionPolicy: Uninstall")
	w.edit("a", "releaseName: b")
	w.edit("b", "releaseName: a")
	for name, other := range map[string]string{"a": "b", "b": "a"} {
		hr := w.reports(name, v1.ReasonReleaseClaimConflict, "HelmRelease "+w.ns+"/"+other, "third releaseName")
		w.Contains(conditions(hr), "Stalled=True")
		w.Equal("1:deployed", w.history(name))
	}
	w.edit("a", "releaseName: c")
	w.ready("a")
	w.Equal("a", w.ready("b").Status.ReleaseName)
}
