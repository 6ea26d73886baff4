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

	w.apply("same-release", exclusive, "releaseName: web")
	w.reports("same-release", v1.ReasonReleaseClaimConflict)
	w.followAdvice("same-release")
	w.ready("same-release")

	w.apply("same-chart", exclusive)
	w.reports("same-chart", v1.ReasonChartClaimConflict)
	w.followAdvice("same-chart")
	w.ready("same-chart")
	w.Equal(deployment, w.uid("Deployment", "web"))
	w.Equal("1:deployed", w.history("web"))
	w.Empty(w.history("same-chart"))

	w.install("other", "dependsOn: [{name: same-chart}]")
	w.Contains(w.cli(0, "", "why", "other", "-o", "json"), "counts as ready before its pods are")
	w.edit("other", "releaseName: web")
	w.reports("other", v1.ReasonReleaseClaimConflict)
	w.NotContains(w.cli(0, "", "why", "other"), "kubectl", "taking the release over would uninstall its own")
}
