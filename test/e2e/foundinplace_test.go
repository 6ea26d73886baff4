package e2e

import (
	"strings"
	"testing"
	"time"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// dataObjects are in the chart if the value data is set.
var dataObjects = map[string]string{"PersistentVolumeClaim": dataClaim, "ConfigMap": template("ConfigMap", "data")}

// failingWithData is a spec whose attempt writes the dataObjects, and fails.
const failingWithData = "values: {data: true, replicas: -1}"

func (w *world) commitDataObjects() {
	files := rig.Files{"templates/hooks.yaml": "{{ if .Values.preImage }}\n" + hookPod("pre-upgrade", "preImage") + "\n{{ end }}\n---\n" + hookPod("test", "testImage")}
	for kind, text := range dataObjects {
		files["templates/data-"+kind+".yaml"] = "{{ if .Values.data }}\n" + text + "\n{{ end }}"
	}
	w.commit(files)
}

// createMarked makes an object with the marks of the release web, as a restore from a backup does. It returns its UID.
func (w *world) createMarked(kind, text string) string {
	w.t.Helper()
	created := w.create(text)
	w.mark(kind, created.GetName(), w.ns)
	return string(created.GetUID())
}

// mark gives an object the marks of the release web of a namespace.
func (w *world) mark(kind, name, namespace string) {
	w.t.Helper()
	w.patch(kind, name, "metadata: {labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: "+namespace+"}}")
}

// restoreDataObjects creates the dataObjects. It returns a check that they are still there, and that an Event says so.
func (w *world) restoreDataObjects() (wereKept func()) {
	uids := map[string]string{}
	for kind, text := range dataObjects {
		uids[kind] = w.createMarked(kind, text)
	}
	return func() {
		w.t.Helper()
		for kind, uid := range uids {
			w.Equal(uid, w.alive(kind, "data"), kind)
			w.event("web", "Warning", "ObjectKept", kind+" "+w.ns+"/data")
		}
	}
}

func TestMarkedObjectsThatOnlyFailedAttemptsHadStay(t *testing.T) {
	for name, isUpgrade := range map[string]bool{"rolled back": true, "dropped after a failed install": false} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			w.commitDataObjects()
			if isUpgrade {
				w.install("web", "rollback: {enable: true}")
			}
			wereKept := w.restoreDataObjects()
			if isUpgrade {
				w.edit("web", failingWithData)
				w.reports("web", "RolledBack")
			} else {
				w.apply("web", failingWithData)
				w.reports("web", "DeployFailed")
			}
			w.edit("web", "values: null")
			w.ready("web")
			wereKept()
		})
	}
}

func TestRollbackPastAnUntestedRevisionKeepsWhatThatFound(t *testing.T) {
	w := shared(t)
	w.commitDataObjects()
	w.install("web", "wait: false, rollback: {enable: true}, test: {enable: true}")
	wereKept := w.restoreDataObjects()
	w.edit("web", "values: {data: true, testImage: endless}")
	w.historyBecomes("web", "1:superseded 2:deployed")
	w.edit("web", failingWithData)
	w.reports("web", "RolledBack")
	wereKept()
}

func TestRollbackKeepsWhatWasRestoredBetweenFailedAttempts(t *testing.T) {
	for name, values := range map[string]string{"the first made none": "preImage: failing", "the first made its own": "replicas: -1"} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			w.commitDataObjects()
			w.install("web")
			w.edit("web", "values: {data: true, %s}", values)
			w.reports("web", "DeployFailed")
			// The attempt is otherwise repeated, and would create the objects again.
			w.edit("web", "suspend: true")
			w.reports("web", v1.ReasonSuspended)
			for kind := range dataObjects {
				if w.exists(kind, "data") {
					w.patch(kind, "data", "metadata: {finalizers: null}")
					w.remove(kind, "data")
					w.gone(kind, "data")
				}
			}
			wereKept := w.restoreDataObjects()
			w.edit("web", "suspend: null, rollback: {enable: true}, values: {preImage: null, replicas: -2}")
			w.reports("web", "RolledBack")
			wereKept()
		})
	}
}

func TestImmutableObjectThatWasFoundInPlaceIsNotRecreated(t *testing.T) {
	w := shared(t)
	frozen := func(text string) string {
		return template("ConfigMap", "frozen", "immutable: true", "data: {text: "+text+"}")
	}
	w.commit(rig.Files{"templates/frozen.yaml": "{{ if .Values.data }}\n" + frozen("fresh") + "\n{{ end }}"})
	w.install("web", "recreateImmutable: true")
	uid := w.createMarked("ConfigMap", frozen("restored"))
	w.edit("web", "values: {data: true}")
	w.reports("web", "DeployFailed", "this release did not make it")
	w.Equal(uid, w.alive("ConfigMap", "frozen"))
}

// failTests has revision 2 take the restored dataObjects over, and fail its tests, with no rollback.
func (w *world) failTests(spec ...string) (wereKept func()) {
	w.t.Helper()
	w.commitDataObjects()
	w.install("web", append(spec, "wait: false, test: {enable: true}")...)
	wereKept = w.restoreDataObjects()
	// Without a list, only their age tells that the objects were there before.
	began := time.Now().Unix()
	becomes(w, "the next record would be younger", true, func() bool { return time.Now().Unix() > began })
	w.edit("web", "values: {data: true, testImage: failing}")
	w.testLabelBecomes("failed")
	return wereKept
}

func (w *world) testLabelBecomes(want string) {
	w.t.Helper()
	becomes(w, "the state of the tests of revision 2", want, func() string {
		for _, record := range w.records("web") {
			if record.Labels["version"] == "2" {
				return record.Labels["helm.fluxcd.io/test"]
			}
		}
		return ""
	})
}

func TestRevisionThatFailsItsTestsAgainIsNoRollbackTarget(t *testing.T) {
	w := shared(t)
	wereKept := w.failTests("maxHistory: 1")
	w.edit("web", "rollback: {enable: true}")
	w.testLabelBecomes("failed-again")
	w.edit("web", failingWithData)
	w.reports("web", "RolledBack")
	w.Contains(w.helm("history", "web"), "Rollback to 1")
	wereKept()
}

func TestRollbackPastARevisionThatStayedInServiceKeepsItsClaim(t *testing.T) {
	w := shared(t)
	w.commitDataObjects()
	w.install("web", "wait: false, test: {enable: true}")
	w.edit("web", "values: {data: true, testImage: failing}")
	w.testLabelBecomes("failed")
	claim := w.uid("PersistentVolumeClaim", "data")
	w.edit("web", "rollback: {enable: true}")
	w.testLabelBecomes("failed-again")
	w.edit("web", failingWithData)
	w.reports("web", "RolledBack")
	w.Equal(claim, w.alive("PersistentVolumeClaim", "data"))
	w.event("web", "Warning", "ObjectKept", "stayed in service")
	w.False(w.exists("ConfigMap", "data"), "it holds no data")
}

func TestRecordThatHasLostItsListStillSparesWhatItsUntestedRevisionFound(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/old.yaml": "{{ if not .Values.dropsOld }}\n" + template("ConfigMap", "old") + "\n{{ end }}"})
	wereKept := w.failTests()
	w.edit("web", "suspend: true")
	w.reports("web", v1.ReasonSuspended)
	_, err := w.cluster.Helm("--namespace="+w.ns, "test", "web")
	w.Error(err)
	w.NotContains(w.get("Secret", "sh.helm.release.v1.web.v2").GetAnnotations(), "helm.fluxcd.io/new-objects")

	w.edit("web", "suspend: null, values: {data: null, testImage: null, dropsOld: true}")
	w.ready("web")
	wereKept()
	w.False(w.exists("ConfigMap", "old"), "the good revision has had it")
}

func TestReleaseThatIgnoresItsFailedTestsPrunesARecreatedObject(t *testing.T) {
	w := shared(t)
	w.commitDataObjects()
	w.install("web", "wait: false, test: {enable: true, ignoreFailures: true}, values: {data: true, testImage: failing}")
	w.remove("ConfigMap", "data")
	w.createMarked("ConfigMap", dataObjects["ConfigMap"])
	w.edit("web", "values: {data: null}")
	w.ready("web")
	w.False(w.exists("ConfigMap", "data"))
}

func TestObjectThatIsRestoredAfterAWebhookFailedItsCreateStays(t *testing.T) {
	w := shared(t)
	w.commitDataObjects()
	w.install("web")
	w.create(strings.Replace(w.ownWebhook("", "persistentvolumeclaims"), `{{ .Values.policy | default "Fail" }}`, "Fail", 1))
	becomes(w, "the webhook is in effect", true, func() bool { return w.tryCreate(dataClaim, "--dry-run=server") != "" })
	w.edit("web", "values: {data: true}")
	w.reports("web", "DeployFailed", "failed calling webhook")
	w.edit("web", "suspend: true")
	w.reports("web", v1.ReasonSuspended)
	w.remove("MutatingWebhookConfiguration", w.ns)
	becomes(w, "the claim can be restored", "", func() string { return w.tryCreate(dataClaim) })
	w.mark("PersistentVolumeClaim", "data", w.ns)
	restored := w.alive("PersistentVolumeClaim", "data")

	w.edit("web", "suspend: null, rollback: {enable: true}, "+failingWithData)
	w.reports("web", "RolledBack")
	w.Equal(restored, w.alive("PersistentVolumeClaim", "data"))
}

func TestWhatAFailedManualRollbackFoundStays(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/after.yaml": hookPod("post-rollback", "hookImage")})
	w.commitDataObjects()
	w.install("web", "wait: false, maxHistory: 10, values: {data: true, hookImage: failing}")
	w.edit("web", "values: {data: null, hookImage: null}")
	w.ready("web")
	w.patch("PersistentVolumeClaim", "data", "metadata: {finalizers: null}")
	w.gone("PersistentVolumeClaim", "data")
	wereKept := w.restoreDataObjects()
	w.edit("web", "rollbackTo: 1")
	w.reports("web", "RollbackFailed", "post-rollback")
	w.edit("web", "rollbackTo: 2")
	wereKept()
}

func TestWhatAFailedAttemptFoundStaysInACopyOfTheNamespace(t *testing.T) {
	original := shared(t)
	original.commitDataObjects()
	original.install("web")
	original.restoreDataObjects()
	original.edit("web", failingWithData)
	original.reports("web", "DeployFailed")
	original.edit("web", "suspend: true")
	original.reports("web", v1.ReasonSuspended)

	w := original.in(original.newNamespace())
	copied := w.create(dataObjects["ConfigMap"]).GetUID()
	w.mark("ConfigMap", "data", original.ns)
	w.restoreRecords(original.records("web"))
	w.install("web")
	w.EqualValues(copied, w.alive("ConfigMap", "data"))
	w.event("web", "Warning", "ObjectKept", "ConfigMap "+w.ns+"/data")
}

func TestRemediationByUninstallKeepsACRDThatWasFoundInPlace(t *testing.T) {
	w := shared(t)
	found, foundText := w.crd("Database")
	made, madeText := w.crd("Cache")
	w.fluxApply("web", "{chart: {spec: {version: 0.1.0}}, upgrade: {remediation: {strategy: uninstall, remediateLastFailure: true}}}")
	w.fluxReady("web")
	uid := w.createMarked("CustomResourceDefinition", foundText)
	w.fluxPublish("web", "0.2.0", rig.Files{"templates/found.yaml": foundText, "templates/made.yaml": madeText})
	w.fluxEdit("web", "{chart: {spec: {version: 0.2.0}}, values: {replicas: -1}}")
	w.event("web", "Warning", "ObjectKept", found)
	w.Equal(uid, w.alive("CustomResourceDefinition", found))
	w.gone("CustomResourceDefinition", made)
}

func TestRemediationByUninstallKeepsTheCRDAndNamespaceOfWhatItSpares(t *testing.T) {
	w := shared(t)
	crd, crdText := w.crd("Database")
	namespace := w.ns + "-data"
	files := rig.Files{"templates/crd.yaml": crdText, "templates/namespace.yaml": template("Namespace", namespace)}
	w.fluxPublish("web", "0.2.0", files)
	w.fluxApply("web", "{chart: {spec: {version: 0.2.0}}, upgrade: {remediation: {strategy: uninstall, remediateLastFailure: true}}}")
	w.fluxReady("web")

	_, group, _ := strings.Cut(crd, ".")
	files["templates/database.yaml"] = "{apiVersion: " + group + "/v1, kind: Database, metadata: {name: prod}}"
	files["templates/settings.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: " + namespace + "}}"
	database := w.createMarked("Database", files["templates/database.yaml"])
	w.in(namespace).create(files["templates/settings.yaml"])
	w.fluxPublish("web", "0.3.0", files)
	w.fluxEdit("web", "{chart: {spec: {version: 0.3.0}}, values: {replicas: -1}}")
	w.event("web", "Warning", "ObjectKept", crd+", because Database "+w.ns+"/prod")
	w.event("web", "Warning", "ObjectKept", "Namespace "+namespace+", because ConfigMap "+namespace+"/settings")
	w.Equal(database, w.alive("Database", "prod"))
	w.NotNil(w.alive("Namespace", namespace))
}
