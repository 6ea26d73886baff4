package e2e

import (
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestAChartThatExceedsALimitFailsAlone(t *testing.T) {
	w := private(t, "--render-memory=128Mi", "--workers=1").raced().start()
	w.commit(rig.Files{"templates/mistakes.yaml": `{{ if .Values.hungry }}{{ repeat 2000000000 "a" }}{{ end }}` +
		`{{ if .Values.endless }}{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}{{ end }}`})

	w.apply("endless", "values: {endless: true}")
	w.apply("hungry", "values: {hungry: true}")
	w.install("web")
	w.reports("hungry", "DeployFailed", "chart hello", "more than 128Mi of memory", "--render-memory")

	// A change is released without waiting for the limit on time.
	w.edit("endless", "values: {endless: false}")
	w.ready("endless")

	w.Contains(w.cli(2, w.manifest("web", "values: {endless: true}"), "plan", "-f", "-", "--render-timeout=200ms"), "within 200ms")
	w.Contains(w.cli(2, w.manifest("web", "values: {hungry: true}"), "plan", "-f", "-", "--render-memory=64Mi"), "more than 64Mi")
}
