package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestForcedSyncMakesOneRevision(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		proxy := w.throughProxy()
		w.start()
		w.deploy("web", "maxHistory: 10")
		w.cli(0, "", "sync", "web", "--force", "--wait")
		w.anotherPass("web")
		w.Equal("1:install 2:force", w.causes("web"))

		// The revision is made, and the status does not say so yet.
		w.killAt(proxy, requestFor(http.MethodPut, ".web.v2"), func() { w.cli(0, "", "sync", "web", "--force") })
		w.start()
		w.stands("web", model.ReasonSucceeded)
		w.anotherPass("web")
		w.Equal(1, strings.Count(w.history("web"), "deployed"))
		w.Equal(2, strings.Count(w.history("web"), "superseded"), w.history("web"))

		// Each forced upgrade needs an approval of its own.
		w.change("web", manual)
		var approved []string
		for range 2 {
			before := len(w.records("web"))
			w.cli(1, "", "sync", "web", "--force", "--wait")
			plan := w.stands("web", model.ReasonAwaitingApproval).Reported.Plan.ID
			w.NotContains(approved, plan)
			approved = append(approved, plan)
			w.cli(0, "", "approve", "web", plan)
			w.stands("web", model.ReasonSucceeded)
			w.Len(w.records("web"), before+1)
		}
	})
}

func TestIgnoreWindowsPassesOneChange(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		closed, _ := closedWindow()
		w.start()
		w.deploy("web")
		// With nothing due, the request is used up all the same.
		w.change("web", closed)
		w.cli(0, "", "sync", "web", "--ignore-windows", "--wait")
		w.change("web", "values: {greeting: urgent}")
		w.stands("web", model.ReasonOutsideWindow)

		w.operator.Kill()
		w.cli(0, "", "sync", "web", "--ignore-windows")
		w.start().greets("web", "urgent")
		w.event("web", "Warning", model.EventWindowIgnored, "outside its windows")
		w.stands("web", model.ReasonSucceeded)

		w.change("web", "values: {greeting: later}")
		w.stands("web", model.ReasonOutsideWindow)
		w.operator.Kill()
		w.start()
		w.anotherPass("web")
		w.Equal("urgent", w.greeting("web"))

		// It is no approval.
		w.change("web", manual)
		w.Contains(w.cli(1, "", "sync", "web", "--ignore-windows", "--wait"), model.ReasonAwaitingApproval)
		w.cli(0, "", "approve", "web")
		w.greets("web", "later")
	})
}

func TestDisableHooksAndTakeOwnership(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/install.yaml": hookPod("pre-install", "hook"), "templates/delete.yaml": hookPod("pre-delete", "hook")})
	byHand := w.create(template("ConfigMap", "web", "data: {greeting: by-hand}")).GetUID()
	w.apply("web", "disableHooks: true, values: {hook: failing}")
	w.reports("web", v1.ReasonResourceConflict)
	w.edit("web", "takeOwnership: true")
	w.ready("web")
	w.Equal("hello", w.greeting("web"))
	w.EqualValues(byHand, w.uid("ConfigMap", "web"))
	w.False(w.exists("Pod", "web-pre-install"))

	w.commitAt("other", rig.SampleChart().With(rig.Files{"templates/theirs.yaml": template("ConfigMap", "web", "data: {greeting: taken}")}))
	w.apply("other", "chart: {path: other}, takeOwnership: true")
	w.reports("other", v1.ReasonResourceConflict, w.ns+"/web")
	w.Equal("hello", w.greeting("web"))
	w.delete("web")
	w.False(w.exists("Pod", "web-pre-delete"))
}

func TestRecreateImmutableSparesWhatHoldsData(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		proxy := w.throughProxy()
		w.start()
		w.publish(rig.Files{
			"templates/frozen.yaml": template("ConfigMap", "frozen", "immutable: true", `data: {text: {{ .Values.text | default "first" }} }`),
			"templates/secret.yaml": template("Secret", "frozen", "immutable: true", `stringData: {text: {{ .Values.secret | default "first" }} }`),
			"templates/claim.yaml": template("PersistentVolumeClaim", "data",
				`spec: {accessModes: [ReadWriteOnce], storageClassName: {{ .Values.class | default "slow" }}, resources: {requests: {storage: 1Gi}}}`),
		})
		w.deploy("web")
		frozen, secret, claim := w.uid("ConfigMap", "frozen"), w.uid("Secret", "frozen"), w.uid("PersistentVolumeClaim", "data")
		failed := "DeployFailed"
		if w.isFluxV2 {
			failed = "UpgradeFailed"
		}
		w.change("web", "values: {text: second}")
		w.stands("web", failed, "immutable")
		w.Equal(frozen, w.uid("ConfigMap", "frozen"))

		w.change("web", manual, "recreateImmutable: true")
		w.Equal("1 to recreate", w.stands("web", model.ReasonAwaitingApproval).Reported.Plan.Summary)
		w.Contains(w.cli(1, "", "plan", "web"), "recreate")
		w.Equal(frozen, w.uid("ConfigMap", "frozen"))
		var deleted atomic.Bool
		afterDeletion := func(r *http.Request) bool {
			return deleted.Swap(requestFor(http.MethodDelete, "/configmaps/frozen")(r))
		}
		w.killAt(proxy, afterDeletion, func() { w.change("web", "approval: null") })
		w.start()
		w.stands("web", model.ReasonSucceeded)
		w.Equal("second", w.field("ConfigMap", "frozen", "data.text"))

		w.change("web", "values: {text: third, secret: another, class: fast}")
		w.stands("web", failed, "may hold data")
		w.event("web", "Warning", release.EventObjectRecreated, "ConfigMap "+w.ns+"/frozen")
		w.Equal([]any{secret, claim}, []any{w.uid("Secret", "frozen"), w.uid("PersistentVolumeClaim", "data")})
		w.Nil(w.field("PersistentVolumeClaim", "data", "metadata.deletionTimestamp"))
	})
}
