package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestNamespaceThatHoldsAnotherReleaseIsKept(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/spaces.yaml": "{{ range .Values.spaces }}\n---\n" + template("Namespace", "{{ . }}") + "{{ end }}",
		"templates/abroad.yaml": "{{ with .Values.abroad }}" + template("ConfigMap", "{{ $.Release.Name }}", "  namespace: {{ . }}") + "{{ end }}"})
	records, objects, own, empty, last := uniqueName(), uniqueName(), uniqueName(), uniqueName(), uniqueName()
	w.install("host", fmt.Sprintf("values: {abroad: %s, spaces: [%s, %s, %[1]s, %[4]s, %[5]s]}", own, records, objects, empty, last))
	hooks := uniqueName()
	w.edit("host", "values: {spaces: [%s]}", strings.Join([]string{records, objects, own, empty, last, hooks}, ", "))
	w.ready("host")
	w.in(hooks).create(template("ConfigMap", "hook", "  annotations: {helm.fluxcd.io/hook-owner: "+w.ns+"/visitor}"))
	w.in(records).helm("install", "guest", w.chartDir())
	w.install("visitor", "values: {abroad: "+objects+"}")
	w.install("lodger", "targetNamespace: "+last)

	w.edit("host", "values: {spaces: [%s]}", last)
	w.ready("host")
	w.event("host", "Warning", release.EventObjectKept, "kept Namespace "+records+", because it holds release "+records+"/guest")
	w.event("host", "Warning", release.EventObjectKept, "ConfigMap "+objects+"/visitor of release "+w.ns+"/visitor would go with it")
	w.delete("host")
	w.event("host", "Warning", release.EventObjectKept, "kept Namespace "+last)
	for _, name := range []string{records, objects, own, last, hooks} {
		w.NotNil(w.alive("Namespace", name))
	}
	w.Nil(w.alive("Namespace", empty))
}

func TestCRDWithAnotherReleasesResourcesIsKept(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Gizmo")
	w.commit(rig.Files{"templates/gizmo.yaml": "{{ if .Values.defines }}" + crd + "{{ else }}{apiVersion: " + w.ns + ".example.com/v1, kind: Gizmo, metadata: {name: one}}{{ end }}"})
	w.install("definer", "values: {defines: true}")
	w.install("user")
	w.delete("definer")
	w.NotNil(w.alive("CustomResourceDefinition", name))
	w.event("definer", "Warning", release.EventObjectKept, "Gizmo "+w.ns+"/one of release "+w.ns+"/user")
}

func TestObjectThatIsBeingDeletedIsWaitedForAndMadeAnew(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/claim.yaml": dataClaim})
	w.install("web")
	w.delete("web")
	w.apply("web")
	w.reports("web", "Installing", "waiting for the deletion of PersistentVolumeClaim "+w.ns+"/data")
	w.True(w.exists("Deployment", "web"), "it holds up no other object")
	w.patch("PersistentVolumeClaim", "data", "{metadata: {finalizers: null}}")
	w.ready("web")
	w.NotNil(w.alive("PersistentVolumeClaim", "data"))
}

var protectedChart = rig.Files{
	"templates/claims.yaml": "{{ range .Values.claims }}\n---\n" + strings.Replace(dataClaim, "name: data", "name: {{ . }} ", 1) + "\n{{ end }}",
	"templates/set.yaml": `{{ with .Values.set }}{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: {{ . }} }, spec: {selector: {matchLabels: {a: b}},
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: db}]}}}}{{ end }}`,
	"templates/space.yaml": "{{ with .Values.space }}" + template("Namespace", "{{ . }}") + "{{ end }}",
	"templates/hook.yaml":  "{{ with .Values.hook }}" + strings.Replace(dataClaim, "name: data", "name: {{ . }}, annotations: {helm.sh/hook: pre-upgrade}", 1) + "{{ end }}",
}

func TestProtectData(t *testing.T) {
	w := private(t, "--protect-data").start()
	space := uniqueName()
	w.commit(protectedChart)
	values := fmt.Sprintf("values: {claims: [data, spare], set: db, space: %s, hook: null, replicas: 1}", space)
	w.install("web", values)
	claim := w.alive("PersistentVolumeClaim", "data")
	held := func(change, why string) {
		w.t.Helper()
		w.edit("web", "%s", change)
		w.reports("web", v1.ReasonAwaitingApproval, why)
		w.edit("web", "releaseName: web, %s", values)
		w.ready("web")
		w.Equal("1:deployed", w.history("web"))
	}
	held("values: {claims: [spare]}", "it would delete PersistentVolumeClaim "+w.ns+"/data:")
	held("values: {set: renamed}", "it would delete StatefulSet "+w.ns+"/db:")
	held("values: {space: null}", "it would delete Namespace "+space+":")
	held("values: {claims: [spare], hook: data}", "recreate PersistentVolumeClaim "+w.ns+"/data for a hook")
	held("releaseName: shop, deletionPolicy: Uninstall", "PersistentVolumeClaim "+w.ns+"/data")

	w.commitAt("empty", rig.Files{"Chart.yaml": "{apiVersion: v2, name: hello, version: 1.0.0}"})
	w.install("plain")
	w.edit("plain", "chart: {path: empty}")
	w.reports("plain", v1.ReasonAwaitingApproval, "it renders nothing", "Deployment "+w.ns+"/plain")

	w.commitAt("hooked", rig.SampleChart().With(rig.Files{"templates/hook.yaml": strings.Replace(dataClaim, "name: data", "name: hooked, annotations: {helm.sh/hook: 'pre-install,post-delete'}", 1)}))
	w.install("hooked", "deletionPolicy: Uninstall, chart: {path: hooked}")
	w.edit("hooked", "targetNamespace: %s", w.newNamespace())
	w.reports("hooked", v1.ReasonAwaitingApproval, "it would delete PersistentVolumeClaim "+w.ns+"/hooked")

	// A change that destroys nothing is not held, and an approved one is made.
	w.edit("web", "values: {greeting: harmless}")
	w.ready("web")
	w.edit("web", "values: {claims: [data]}")
	spent := w.planned("web").ID
	w.approve("web", spent)
	w.ready("web")
	w.Nil(w.alive("PersistentVolumeClaim", "spare"))

	// The same change, made again, would delete another claim of that name.
	w.patch("PersistentVolumeClaim", "spare", "{metadata: {finalizers: null}}")
	w.edit("web", "values: {claims: [data, spare]}")
	w.ready("web")
	w.edit("web", "values: {claims: [data]}")
	w.approve("web", w.planned("web", spent).ID)
	w.ready("web")

	w.edit("web", "wait: false, rollback: {enable: true}, values: {claims: [data, added], replicas: -1}")
	w.reports("web", "RolledBack")
	w.NotNil(w.alive("PersistentVolumeClaim", "added"))

	// No controller runs here, so the test makes the StatefulSet's claim.
	w.create(strings.Replace(dataClaim, "name: data", fmt.Sprintf("name: db-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: %s}]", w.uid("StatefulSet", "db")), 1))
	w.delete("web")
	w.False(w.exists("StatefulSet", "db") || w.exists("Deployment", "web"))
	w.Equal(claim, w.alive("PersistentVolumeClaim", "data"))
	w.NotNil(w.alive("Namespace", space))
	w.Empty(w.get("PersistentVolumeClaim", "db-0").GetOwnerReferences())
	w.event("web", "Warning", release.EventObjectKept, fmt.Sprintf("kept Namespace %s, PersistentVolumeClaim %s/data, PersistentVolumeClaim %[2]s/db-0,", space, w.ns))

	w.install("web", "values: {claims: [data]}")
	w.Equal(claim, w.alive("PersistentVolumeClaim", "data"), "the release finds its data again")
}

func TestObjectThatSomeoneElseMadeAnewIsNotDeleted(t *testing.T) {
	w := shared(t)
	w.commit(listed)
	w.install("web", "values: {objects: [pruned, uninstalled, unmarked]}")
	w.remove("ConfigMap", "pruned")
	w.kubectl("create", "configmap", "pruned", "--from-literal=theirs=yes")
	w.edit("web", "values: {objects: [uninstalled, unmarked]}")
	w.ready("web")
	w.True(w.exists("ConfigMap", "pruned"))

	w.remove("ConfigMap", "uninstalled")
	w.kubectl("create", "configmap", "uninstalled", "--from-literal=theirs=yes")
	w.patch("ConfigMap", "unmarked", "{metadata: {annotations: null, labels: null}}")
	w.delete("web")
	w.True(w.exists("ConfigMap", "uninstalled"))
	w.False(w.exists("ConfigMap", "unmarked"))
}

func TestDataThatHelmWouldLeaveIsNotCleanedUp(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Ledger")
	w.commit(protectedChart.With(rig.Files{"templates/crd.yaml": "{{ if .Values.crd }}" + crd + "{{ end }}"}))
	w.install("web", "values: {claims: [first], crd: true}")
	w.edit("web", "values: {claims: [first, second], replicas: -1}")
	w.reports("web", "DeployFailed")
	w.edit("web", "values: {claims: [first], replicas: 2}")
	w.ready("web")
	w.event("web", "Warning", release.EventObjectKept, "PersistentVolumeClaim "+w.ns+"/second")

	w.edit("web", "values: {claims: [], crd: false, replicas: -1}")
	w.reports("web", "DeployFailed")
	w.delete("web")
	w.NotNil(w.alive("PersistentVolumeClaim", "first"))
	w.NotNil(w.alive("PersistentVolumeClaim", "second"))
	w.NotNil(w.alive("CustomResourceDefinition", name))
}

func TestCleanUpOfAFailedInstallLeavesOlderClaims(t *testing.T) {
	w := shared(t)
	w.commit(protectedChart.With(rig.Files{"templates/pod.yaml": hookPod("post-install", "hookImage")}))
	w.create(dataClaim)
	w.apply("web", "values: {set: db, hookImage: endless}")
	w.reports("web", "Installing", "waiting for hook")
	// The StatefulSet's controller would take the claim up again.
	w.patch("PersistentVolumeClaim", "data", fmt.Sprintf("{metadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: %s}]}}", w.uid("StatefulSet", "db")))
	w.patch("Pod", "web-post-install", "{status: {phase: Failed}}", "status")
	w.event("web", "Warning", release.EventObjectKept, "PersistentVolumeClaim "+w.ns+"/data")
	w.Empty(w.get("PersistentVolumeClaim", "data").GetOwnerReferences())
}

func TestRollbackIsNotDoneWhileARestoredClaimIsBeingDeleted(t *testing.T) {
	w := shared(t)
	w.commit(protectedChart.With(rig.Files{"templates/pod.yaml": hookPod("post-upgrade", "hookImage")}))
	w.install("web", "wait: false, rollback: {enable: true}, values: {claims: [data]}")
	w.edit("web", "values: {claims: [], hookImage: failing}")
	w.reports("web", "RollingBack", "waiting for the deletion of PersistentVolumeClaim")
	w.patch("PersistentVolumeClaim", "data", "{metadata: {finalizers: null}}")
	w.reports("web", "RolledBack")
	w.NotNil(w.alive("PersistentVolumeClaim", "data"))
}
