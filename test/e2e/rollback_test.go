package e2e

import (
	"net/http"
	"testing"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// breakSource keeps the operator from getting the chart, until the function that it returns is called.
func (w *eitherAPI) breakSource(name string) (mend func()) {
	if w.isFluxV2 {
		w.fluxEdit(name, "chart: {spec: {sourceRef: {name: absent}}}")
		return func() { w.fluxEdit(name, "chart: {spec: {sourceRef: {name: charts}}}") }
	}
	w.git.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		rw.WriteHeader(http.StatusServiceUnavailable)
	})
	return func() { w.git.Intercept(nil) }
}

func TestRollbackSticksUntilItIsCleared(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		proxy := w.throughProxy()
		w.start()
		w.deploy("web")
		first := w.seen("web").Reported.Revision
		w.Contains(w.cli(2, "", "rollback", "web"), "no earlier revision")
		w.change("web", manual)
		w.publish(defaults("second").With(rig.Files{"templates/more.yaml": template("ConfigMap", "more")}))
		w.cli(0, "", "approve", "web", w.stands("web", model.ReasonAwaitingApproval).Reported.Plan.ID)
		w.stands("web", model.ReasonSucceeded)
		w.Contains(w.cli(2, "", "rollback", "web", "7"), "no record of revision 7 (deployed revisions: 1, 2)")

		closed, _ := closedWindow()
		w.change("web", closed)
		mend := w.breakSource("web")
		w.killAt(proxy, requestFor(http.MethodDelete, "/configmaps/more"), func() {
			shown := w.cli(0, "", "rollback", "web")
			w.True(hasAll(shown, []string{"From revision 2 to 1: 1 to change, 1 to delete", "+  greeting: hello", "rollback web --clear"}), shown)
		})
		w.operator.Dir = w.t.TempDir() // The clone is gone too, as it is in a new pod.
		w.start()
		w.Equal(first, w.stands("web", model.ReasonManualRollback, "revision 1").Reported.Revision)
		w.Equal("1:superseded 2:superseded 3:failed 4:deployed", w.history("web"))
		w.Equal("hello", w.greeting("web"))
		w.False(w.exists("ConfigMap", "more"))
		w.metricBecomes(1, "release_held_info", `reason="ManualRollback"`)

		// Neither git, an open gate, a forced sync nor a restart undoes it.
		mend()
		w.change("web", "approval: null, windows: null, values: {replicas: 2}")
		w.Contains(w.cli(0, "", "sync", "web", "--force"), "stays at revision 1")
		w.operator.Kill()
		w.start()
		w.anotherPass("web")
		w.Equal("1:superseded 2:superseded 3:failed 4:deployed", w.history("web"))
		w.Contains(w.cli(0, "", "why", "web"), "rollback web --clear")
		w.Contains(w.cli(0, "", "get", "--waiting"), model.ReasonManualRollback)

		// The change that was undone does not come back under the approval that it had.
		w.change("web", manual, "values: null")
		w.Contains(w.cli(1, "", "rollback", "web", "--clear", "--wait"), model.ReasonAwaitingApproval)
		w.cli(0, "", "approve", "web")
		w.greets("web", "second")
		w.stands("web", model.ReasonSucceeded)
		w.Equal("1:install 2:chart 3:manual-rollback 4:manual-rollback 5:chart", w.causes("web"))
		w.Contains(w.cli(0, "", "rollback", "web", "--clear"), "is not rolled back")
	})
}

func TestRollbackThatCannotBeMadeLeavesTheReleaseAlone(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		w.start()
		w.publish(rig.Files{"templates/hook.yaml": hookPod("pre-rollback", "hook")})
		w.deploy("web", "maxHistory: 10, values: {hook: failing}")
		w.change("web", "values: {hook: fine, greeting: second}")
		w.greets("web", "second")
		w.stands("web", model.ReasonSucceeded)

		w.change("web", "rollbackTo: 9, values: {greeting: third}")
		w.stands("web", "RollbackFailed", "no record of revision 9", "choose another revision")
		w.Equal("1:superseded 2:deployed", w.history("web"))
		w.change("web", "rollbackTo: 1")
		w.stands("web", "RollbackFailed", "web-pre-rollback", "no retries are left")
		w.Equal("1:superseded 2:deployed 3:failed 4:failed 5:failed 6:failed", w.history("web"))
		w.Equal("second", w.greeting("web"))

		// Another HelmRelease cannot roll back what it has no claim on.
		w.declare("thief", "releaseName: web, rollbackTo: 2")
		w.stands("thief", model.ReasonReleaseClaimConflict)
		w.Len(w.records("web"), 6)
		if w.isFluxV2 {
			w.change("web", "rollbackTo: latest")
			w.stands("web", model.ReasonInvalidSpec, fluxv2.RollbackToAnnotation, `"latest`)
		}
		w.cli(0, "", "rollback", "web", "--clear", "--wait")
		w.Equal("third", w.greeting("web"))
	})
}

func TestRollbackEndsTheWaitOfAnUpgrade(t *testing.T) {
	w := shared(t)
	w.install("web", "wait: true, maxHistory: 2")
	w.edit("web", "values: {image: missing}")
	w.historyBecomes("web", "1:deployed 2:pending-upgrade")
	w.cli(0, "", "rollback", "web", "--wait")
	w.Contains(w.kubectl("get", "deployment/web", "-o", "jsonpath={..image}"), "hello:1")
	// The record that it names outlasts maxHistory.
	w.historyBecomes("web", "1:superseded 3:deployed")
	w.delete("web")
	w.False(w.exists("Deployment", "web"))
}
