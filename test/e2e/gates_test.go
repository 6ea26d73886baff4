package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

const manual = "approval: Manual"

// planned waits until a plan other than the given ones is published.
func (w *world) planned(name string, not ...string) v1.Plan {
	w.t.Helper()
	return *w.await(name, "waiting with a new plan", func(hr *v1.HelmRelease) bool {
		return hr.Status.Plan != nil && !slices.Contains(not, hr.Status.Plan.ID)
	}).Status.Plan
}

func (w *world) approve(name, id string) {
	w.t.Helper()
	w.patch("HelmRelease", name, fmt.Sprintf("{metadata: {annotations: {%s: %q}}}", v1.ApproveAnnotation, id))
}

// closedWindow opens in half a day.
func closedWindow() (spec, opens string) {
	at := time.Now().Add(12 * time.Hour).UTC()
	return fmt.Sprintf("windows: [{schedule: '%d %d * * *', duration: 1h}]", at.Minute(), at.Hour()), at.Format("2006-01-02 at 15:04 UTC")
}

const openWindow = "windows: [{schedule: '* * * * *', duration: 5m, timeZone: Europe/Oslo}]"

func TestOnlyTheApprovedPlanIsReleased(t *testing.T) {
	w := private(t).start()
	w.commit(rig.Files{"templates/random.yaml": template("Secret", "random", "stringData: {token: {{ randAlpha 20 }} }")})
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: first-secret"})
	w.apply("web", manual, "valuesFrom: [{secretKeyRef: {name: values}}]")
	first := w.planned("web")
	w.Equal("3 to add", first.Summary)
	w.reports("web", v1.ReasonAwaitingApproval, first.ID)
	w.event("web", "Normal", v1.ReasonAwaitingApproval, "3 to add")

	// None of this is another change.
	w.operator.Kill()
	w.patch("HelmRelease", "web", "{status: {plan: null}}", "status")
	w.patch("Secret", "values", "{metadata: {labels: {touched: 'yes'}}}")
	w.edit("web", "timeout: 200")
	w.start().idlePasses("web")
	w.Equal(first, w.planned("web"))
	w.Empty(w.history("web"))

	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: second-secret"})
	second := w.planned("web", first.ID)
	w.approve("web", first.ID)
	w.idlePasses("web")
	w.Empty(w.history("web"))
	w.approve("web", second.ID)
	w.Nil(w.ready("web").Status.Plan)
	w.Equal("second-secret", w.greeting("web"))

	// The same values from another Secret: whoever guesses them cannot check the guess.
	commit := w.push(rig.Files{"templates/more.yaml": template("ConfigMap", "more")})
	third := w.planned("web")
	w.Equal("1 to change, 1 to add", third.Summary, "the random Secret, and the new ConfigMap")
	w.remove("Secret", "values")
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: second-secret"})
	w.approve("web", w.planned("web", third.ID).ID)
	w.released("web", commit)
	w.Equal("1:superseded 2:deployed", w.history("web"))
	w.NotContains(w.operator.AllLogs()+w.kubectl("get", "events"), second.ID)
}

func TestApprovalHoldsARenameBeforeTheOldReleaseGoes(t *testing.T) {
	w := shared(t)
	w.install("web", "deletionPolicy: Uninstall")
	w.edit("web", manual+", releaseName: shop")
	plan := w.planned("web")
	w.Equal("2 to add, 2 to delete", plan.Summary)
	w.Equal("1:deployed", w.history("web"))
	w.approve("web", plan.ID)
	w.ready("web")
	w.Empty(w.history("web"))
}

func TestWindowsHoldChangesAndSayUntilWhen(t *testing.T) {
	w := shared(t)
	w.install("web", openWindow)
	closed, opens := closedWindow()
	w.edit("web", "%s, values: {greeting: later}", closed)
	w.Equal("1 to change", w.reports("web", v1.ReasonOutsideWindow, opens).Status.Plan.Summary)
	w.Equal("hello", w.greeting("web"))
	w.edit("web", "values: null")
	w.Nil(w.ready("web").Status.Plan, "nothing is held while nothing is due")

	w.edit("web", "windows: [{schedule: '0 2 * * *', duration: 2h, timeZone: Oslo}]")
	w.reports("web", v1.ReasonInvalidSpec, "spec.windows[0].timeZone")

	// The shared operator has no ticker, so only its own timer can wake it.
	at := time.Now().Add(5 * time.Second).Truncate(time.Minute).Add(time.Minute).UTC()
	w.edit("web", "windows: [{schedule: '%d %d * * *', duration: 1h}], values: {greeting: now}", at.Minute(), at.Hour())
	w.ready("web")
	w.False(time.Now().Before(at))
	w.Equal("now", w.greeting("web"))
}

func TestGatesDelayNoRollbackAndNoRecovery(t *testing.T) {
	w := private(t).start()
	closed, _ := closedWindow()
	w.install("web", "rollback: {enable: true}, timeout: 4")

	// The next change neither cuts the approved one short nor stands in for its rollback.
	w.edit("web", manual+", values: {image: missing}")
	w.approve("web", w.planned("web").ID)
	w.historyBecomes("web", "1:deployed 2:pending-upgrade")
	w.edit("web", "%s, values: {image: fixed}", closed)
	w.reports("web", v1.ReasonAwaitingApproval)
	w.Equal("1:superseded 2:failed 3:deployed", w.history("web"))
	w.Contains(w.records("web")[1].Annotations["helm.fluxcd.io/cause"], "not ready after 4s")

	// An attempt that a crash cut short is finished, with both gates shut.
	w.edit("web", "approval: null, windows: null, timeout: 300, values: {image: missing}")
	w.historyBecomes("web", "1:superseded 2:failed 3:deployed 4:pending-upgrade")
	w.operator.Kill()
	w.edit("web", "%s, %s", manual, closed)
	w.start().historyBecomes("web", "1:superseded 2:failed 3:deployed 4:failed 5:pending-upgrade")

	// If its inputs are gone by then, it is rolled back.
	w.operator.Kill()
	w.edit("web", "values: {image: fixed}")
	w.start().reports("web", v1.ReasonAwaitingApproval)
	w.Equal("1:superseded 2:failed 3:superseded 4:failed 5:failed 6:deployed", w.history("web"))
}

func TestOneApprovalIsNoKeyForLater(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.edit("web", manual)
	w.ready("web")
	var approved []string
	for _, hotfix := range []string{"first", "second"} {
		w.helm("upgrade", "web", w.chartDir(), "--set=greeting="+hotfix)
		approved = append(approved, w.planned("web", approved...).ID)
		w.Equal(hotfix, w.greeting("web"))
		w.approve("web", approved[len(approved)-1])
		w.ready("web")
	}

	// An attempt that was called off is not one that crashed.
	w.edit("web", "approval: null, wait: true, values: {image: missing}")
	becomes(w, "the upgrade waits", true, func() bool { return strings.HasSuffix(w.history("web"), "6:pending-upgrade") })
	w.edit("web", "suspend: true, "+manual)
	w.reports("web", v1.ReasonSuspended)
	w.edit("web", "suspend: null")
	w.planned("web")
	w.True(strings.HasSuffix(w.history("web"), "6:failed"))
}

func TestRenameIsPlannedAndCheckedAsAWhole(t *testing.T) {
	w := shared(t)
	w.install("web", repairing)
	w.edit("web", "releaseName: shop")
	w.ready("web")
	back := w.forecast(1, w.manifest("web", "deletionPolicy: Uninstall"))
	w.Equal("2 to delete", back.Summary(), "the release of that name is there, and up to date")

	w.released("web", w.push(rig.Files{"templates/data.yaml": template("ConfigMap", "data", "  annotations: {helm.sh/resource-policy: keep}")}))
	w.Contains(w.forecast(1, w.manifest("web", "deletionPolicy: Uninstall, releaseName: next")).Conflicts[0], "ConfigMap "+w.ns+"/data")
	w.edit("web", "deletionPolicy: Uninstall, releaseName: next")
	w.reports("web", v1.ReasonResourceConflict)
	w.remove("ConfigMap", "shop")
	w.greets("shop", "hello")
}

func TestRenameThatACrashCutShortIsFinishedWithTheGatesShut(t *testing.T) {
	w := private(t)
	proxy := w.throughProxy()
	closed, _ := closedWindow()
	w.start().install("web", "deletionPolicy: Uninstall")
	old := "web"
	for name, crash := range map[string]struct{ method, path string }{
		"half-gone":   {http.MethodDelete, "/deployments/"},
		"not-yet-new": {http.MethodPost, "/secrets"},
	} {
		var reached atomic.Bool
		proxy.Judge(func(r *http.Request) rig.Fate {
			if reached.Load() || (r.Method == crash.method && strings.Contains(r.URL.Path, crash.path) && !r.URL.Query().Has("dryRun")) {
				reached.Store(true)
				return rig.Refuse
			}
			return rig.Forward
		})
		w.edit("web", "windows: null, dependsOn: null, releaseName: %s", name)
		becomes(w, "the rename has begun", true, reached.Load)
		w.operator.Kill()
		proxy.Judge(nil)
		w.edit("web", "%s, dependsOn: [{name: absent}]", closed)

		w.Empty(w.start().ready("web").Status.Renaming)
		w.Equal("1:deployed", w.history(name))
		w.Empty(w.history(old))
		old = name
	}
}

func TestRenameThatFailedPassesTheGatesAgain(t *testing.T) {
	w := shared(t)
	closed, opens := closedWindow()
	w.commit(rig.Files{"templates/hook.yaml": hookPod("pre-delete", "hookImage")})
	w.install("web", "deletionPolicy: Uninstall", "values: {hookImage: failing}")
	w.edit("web", "releaseName: shop")
	w.reports("web", v1.ReasonUninstallFailed)
	w.edit("web", "%s", closed)
	w.Empty(w.reports("web", v1.ReasonOutsideWindow, opens).Status.Renaming)
	w.Equal("hello", w.greeting("web"))
}
