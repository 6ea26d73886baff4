package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/test/rig"
)

func (w *world) revisions(name string) (revisions []view.RevisionDetails) {
	w.t.Helper()
	w.NoError(json.Unmarshal([]byte(w.cli(0, "", "history", name, "-o", "json")), &revisions))
	return revisions
}

// causes reads like "1:install 2:values".
func (w *world) causes(name string) string {
	w.t.Helper()
	var causes []string
	for _, each := range w.revisions(name) {
		causes = append(causes, fmt.Sprint(each.Revision, ":", each.Cause))
	}
	return strings.Join(causes, " ")
}

func TestHistoryTellsWhyEachRevisionWasMade(t *testing.T) {
	underBothAPIs(t, func(w *eitherAPI) {
		const oldSecret, newSecret = "old-horse-battery", "new-horse-battery"
		valuesFrom := "valuesFrom: [{secretKeyRef: {name: values}}]"
		if w.isFluxV2 {
			valuesFrom = "valuesFrom: [{kind: Secret, name: values}]"
		}
		proxy := w.throughProxy()
		w.put("Secret", "values", rig.Files{"values.yaml": "greeting: " + oldSecret})
		w.start()
		w.deploy("web", "maxHistory: 10", valuesFrom)
		second := w.publish(rig.Files{"templates/more.yaml": template("ConfigMap", "more")})
		w.historyBecomes("web", "1:superseded 2:deployed")

		// The attempt after a crash has the cause of the one that was cut short.
		w.killAt(proxy, requestFor(http.MethodPatch, "/configmaps/web"), func() {
			w.put("Secret", "values", rig.Files{"values.yaml": "greeting: " + newSecret})
			w.cli(0, "", "sync", "web")
		})
		w.start().historyBecomes("web", "1:superseded 2:superseded 3:failed 4:deployed")
		w.change("web", manual, "values: {replicas: 3, password: pin}")
		plan := w.stands("web", model.ReasonAwaitingApproval).Reported.Plan.ID
		w.cli(0, "", "approve", "web", plan)
		w.stands("web", model.ReasonSucceeded)
		// The approver's name is an annotation, which the Helm CLI drops from the record that it supersedes.
		w.Equal(strings.TrimSpace(w.kubectl("auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")), w.revisions("web")[4].ApprovedBy)
		w.helm("rollback", "web", "1")
		w.stands("web", model.ReasonAwaitingApproval)

		w.Equal("1:install 2:chart 3:values 4:values 5:values 6:by-hand", w.causes("web"))
		revisions := w.revisions("web")
		w.Contains([]string{revisions[1].Commit, revisions[1].ChartVersion}, second)
		w.Contains(revisions[2].Failure, "cut short")
		w.Equal(plan, revisions[4].ApprovedPlan)
		w.Equal(view.RevisionDetails{Revision: 6, Time: revisions[5].Time, Status: "deployed", Chart: "hello", ChartVersion: "0.1.0", AppVersion: revisions[0].AppVersion,
			Cause: view.CauseByHand, Restored: 1}, revisions[5], "the Helm CLI has copied the labels of another revision")
		w.Regexp(`(?m)^6 +\S+ +deployed +hello-0.1.0 +- +by hand, rollback to 1 +-$`, w.cli(0, "", "history", "web"))

		changes := w.cli(0, "", "history", "web", "--diff", "1", "5")
		w.True(hasAll(changes, []string{"# values", "+replicas: 3", "+  replicas: 3", "ConfigMap " + w.ns + "/more", redact.Mask}), changes)
		everything := changes + w.cli(0, "", "history", "web", "--diff") + w.cli(0, "", "history", "web", "--diff", "6", "4", "-o", "json")
		for _, secret := range []string{oldSecret, newSecret, ": pin"} {
			w.NotContains(everything, secret)
		}
		w.Contains(w.cli(2, "", "history", "web", "--diff", "1", "40"), "no record of revision 40")
		w.Contains(w.cli(2, "", "history", "web", "--diff", "first"), `"first" is not the number of a revision`)
	})
}

func TestHistoryOfRecordsThatTheHelmCLIMade(t *testing.T) {
	w := shared(t)
	w.helm("install", "web", w.chartDir())
	w.helm("upgrade", "web", w.chartDir(), "--set=replicas=2")
	w.commit(rig.Files{"templates/more.yaml": template("ConfigMap", "more")})
	w.helm("upgrade", "web", w.chartDir(), "--set=replicas=2")
	w.install("web", "values: {replicas: 2}")
	w.Equal("1:install 2:values 3:chart", w.causes("web"))

	w.cli(0, "", "rollback", "web", "1", "--wait")
	w.False(w.exists("ConfigMap", "more"))
	w.cli(0, "", "rollback", "web", "--clear", "--wait")
	w.Equal("1:install 2:values 3:chart 4:manual-rollback 5:chart-and-values", w.causes("web"))
}

func TestRollbackRefusesIfTheReleaseChangesWhileItAsks(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.released("web", w.push(defaults("second")))
	keyboard, terminal, err := pty.Open()
	w.NoError(err)
	defer keyboard.Close()
	defer terminal.Close()
	command := w.cluster.Prepare(plainBinary, "rollback", "web", "-n", w.ns)
	command.Stdin = terminal
	asking := must(rig.StartProcess(command, filepath.Join(t.TempDir(), "output")))
	defer asking.Kill()
	becomes(w, "it asks", true, func() bool { return strings.Contains(asking.Log(), "[y/N]") })

	w.released("web", w.push(rig.Files{"templates/more.yaml": template("ConfigMap", "more")}))
	must(keyboard.WriteString("y\n"))
	becomes(w, "it has ended", true, asking.Ended)
	w.Contains(asking.Log(), "nothing was rolled back, since revision 3")
	w.Zero(w.helmRelease("web").Spec.RollbackTo)
}
