package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// followAdvice pastes the commands of `why` into a shell.
func (w *world) followAdvice(name string) {
	w.t.Helper()
	var why struct {
		Next struct {
			Text     string
			Commands []string
		}
	}
	w.NoError(json.Unmarshal([]byte(w.cli(0, "", "why", name, "-o", "json")), &why))
	w.Contains(why.Next.Text, "without Orphan uninstalls")
	w.Len(why.Next.Commands, 1)
	shell := w.cluster.Prepare("/bin/sh", "-c", why.Next.Commands[0])
	shell.Env = append(shell.Env, "PATH="+filepath.Dir(must(rig.Program("kubectl"))))
	out, err := shell.CombinedOutput()
	w.NoError(err, "%s", out)
}

func TestAdviceAfterARenameHandsTheReleaseOver(t *testing.T) {
	w := shared(t)
	w.commitAt("exclusive", rig.SampleChart())
	const exclusive = "chart: {path: exclusive}"
	w.install("web", exclusive)
	deployment := w.uid("Deployment", "web")

	w.apply("same-chart", exclusive)
	w.reports("same-chart", v1.ReasonChartClaimConflict)
	w.followAdvice("same-chart")
	w.ready("same-chart")
	w.Equal(deployment, w.uid("Deployment", "web"))
	w.Equal("1:deployed", w.history("web"))
	w.Empty(w.history("same-chart"))

	w.install("old")
	w.apply("same-release", "releaseName: old")
	w.reports("same-release", v1.ReasonReleaseClaimConflict)
	w.followAdvice("same-release")
	w.ready("same-release")
	w.Equal("1:deployed", w.history("old"))

	w.install("other", "dependsOn: [{name: same-chart}]")
	w.Contains(w.cli(0, "", "why", "other", "-o", "json"), "counts as ready before its pods are")
	w.edit("other", "releaseName: old")
	w.reports("other", v1.ReasonReleaseClaimConflict)
	w.NotContains(w.cli(0, "", "why", "other"), "kubectl", "taking the release over would uninstall its own")
}

func TestCommandsServeAHoldThatTheSpecDidNotAskFor(t *testing.T) {
	w := private(t, "--protect-data").start()
	w.commitAt("empty", rig.Files{"Chart.yaml": "{apiVersion: v2, name: hello, version: 1.0.0}"})
	w.install("web")
	w.edit("web", "chart: {path: empty}")
	id := w.planned("web").ID
	w.Contains(w.cli(1, "", "plan", "web", "--protect-data"), "it renders nothing")
	w.Contains(w.cli(1, "", "plan", "web"), "approve web "+id)
	w.Contains(w.cli(0, "", "why", "web"), "approve web "+id)
	w.cli(0, "", "approve", "web", id)
	w.historyBecomes("web", "1:superseded 2:deployed")
}
