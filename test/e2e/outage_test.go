package e2e

import (
	"net/http"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestValuesAreReleasedWhileGitIsDown(t *testing.T) {
	w := private(t).start()
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: first-secret"})
	w.install("web", "valuesFrom: [{secretKeyRef: {name: values}}]")
	w.install("after", "dependsOn: [{name: web}]")
	w.git.Intercept(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { rw.WriteHeader(http.StatusBadGateway) })
	const readyInOutage = "ChartFetched=False Deployed=True Ready=True Released=True"
	inOutage := func() {
		w.t.Helper()
		w.await("web", "ready in an outage", func(hr *v1.HelmRelease) bool { return conditions(hr) == readyInOutage })
	}

	w.edit("web", "values: {replicas: 2}")
	inOutage()
	w.EqualValues(2, w.field("Deployment", "web", "spec.replicas"))
	w.event("web", "Warning", "SourceUnavailable", "502")
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: rotated-secret"})
	w.greets("web", "rotated-secret")
	w.edit("after", "values: {greeting: too}")
	w.greets("after", "too")
	w.ready("web")

	// A restart loses the chart. The release is what was asked for until its values change.
	w.Zero(w.operator.Terminate())
	w.start()
	w.actionsReach("web", "sync", 1)
	w.Equal(readyInOutage, conditions(w.helmRelease("web")))
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: third-secret"})
	w.reports("web", "ChartFetchFailed", "502")

	w.git.Intercept(nil)
	w.greets("web", "third-secret")
	w.Equal("ChartFetched=True Deployed=True Ready=True Released=True", conditions(w.ready("web")))
}

func TestEmptyValuesFileIsAWarning(t *testing.T) {
	w := shared(t)
	w.put("Secret", "values", rig.Files{"values.yaml": ""})
	w.install("web", "valuesFrom: [{secretKeyRef: {name: values}}]")
	w.event("web", "Warning", "ValuesWarning", "Secret "+w.ns+"/values")
}
