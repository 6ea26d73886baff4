package e2e

import (
	"testing"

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
	w.patch(kind, created.GetName(), "metadata: {labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: "+w.ns+"}}")
	return string(created.GetUID())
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
