package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/test/rig"
)

// fluxOrphaned waits for the warning that a HelmRelease of Flux 2 has left its release in place.
func (w *world) fluxOrphaned(name, why string) {
	w.t.Helper()
	becomes(w, "a warning with "+why, true, func() bool {
		list, err := w.cluster.Core.CoreV1().Events(w.ns).List(w.ctx, metav1.ListOptions{
			FieldSelector: "type=Warning,reason=" + model.EventOrphaned + ",involvedObject.name=" + name,
		})
		w.NoError(err)
		return slices.ContainsFunc(list.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, why) })
	})
}

func TestClaimsHoldAcrossAPIs(t *testing.T) {
	w := shared(t)
	records := w.in(w.newNamespace())
	w.install("web")
	w.fluxApply("web", "values: {greeting: flux}")
	conflict := w.fluxReason("web", "Ready", model.ReasonReleaseClaimConflict)
	w.Contains(conflict.Message, w.ns+"/web of helm.fluxcd.io")
	w.Contains(conflict.Message, "set spec.deletionPolicy: Orphan there")

	// With records of its own it would still take the other's objects for its own.
	w.fluxEdit("web", "storageNamespace: "+records.ns)
	w.fluxReason("web", "Ready", model.ReasonReleaseClaimConflict)
	w.Equal("hello", w.greeting("web"))

	w.delete("web")
	w.fluxReady("web")
	w.Equal([]string{"flux", "", "1:deployed"}, []string{w.greeting("web"), w.history("web"), records.history("web")})
	w.apply("web")
	w.reports("web", model.ReasonReleaseClaimConflict, w.ns+"/web of helm.toolkit.fluxcd.io", "set spec.suspend: true there")
	w.delete("web")
	w.Equal("flux", w.greeting("web"))

	// Gates are annotations here, and their edits make no generation.
	w.fluxPatch("web", "metadata: {annotations: {helm.fluxcd.io/approval: Manuel}}")
	w.fluxReason("web", "Stalled", model.ReasonInvalidSpec)
	w.Equal("chart:web release:web release:web", w.claims())
	w.fluxPatch("web", "metadata: {annotations: {helm.fluxcd.io/approval: null}}")
	w.fluxReady("web")

	w.fluxEdit("web", "serviceAccountName: gone")
	w.fluxDelete("web")
	w.fluxOrphaned("web", "ServiceAccount "+w.ns+"/gone")
	w.Equal("flux", w.greeting("web"))
	w.claimsBecome("")
}

func TestReadyExprDecidesAndWakesItsDependant(t *testing.T) {
	w := shared(t)
	w.fluxCreate("db", "chartRef: {kind: OCIRepository, name: missing}")
	w.fluxApply("web", `dependsOn: [{name: db, readyExpr: "dep.metadata.labels.stage =="}]`)
	w.Contains(w.fluxReason("web", "Stalled", model.ReasonInvalidCELExpression).Message, "spec.dependsOn[0].readyExpr")

	w.fluxEdit("web", `{values: {stage: two}, dependsOn: [{name: db, readyExpr: "dep.metadata.labels.stage == self.spec.values.stage"}]}`)
	w.Contains(w.fluxReason("web", "Ready", model.ReasonDependencyNotReady).Message, "no such key: labels")
	w.fluxPatch("db", "metadata: {labels: {stage: one}}")
	becomes(w, "the message", "waiting for HelmRelease "+w.ns+"/db, which does not meet its readyExpr", func() string {
		return w.fluxReason("web", "Ready", model.ReasonDependencyNotReady).Message
	})
	w.Empty(w.history("web"))
	// The dependency never becomes Ready.
	w.fluxPatch("db", "metadata: {labels: {stage: two}}")
	w.fluxReady("web")
}

func TestAFluxReleaseMovesByUninstallingFirst(t *testing.T) {
	w := shared(t)
	other := w.in(w.newNamespace())
	w.fluxApply("web", "releaseName: web")
	w.fluxReady("web")

	w.fluxEdit("web", "targetNamespace: "+other.ns)
	w.fluxReady("web")
	w.Equal([]string{"", "hello", "1:deployed"}, []string{w.greeting("web"), other.greeting("web"), w.history("web")})

	w.fluxEdit("web", "{releaseName: site, storageNamespace: "+other.ns+"}")
	w.fluxReady("web")
	w.Equal([]string{"", "", "1:deployed"}, []string{other.greeting("web"), w.history("web"), other.history("site")})
	w.claimsBecome("chart:web release:web")

	before := other.uid("ConfigMap", "site")
	renamed := rig.Files{"Chart.yaml": "apiVersion: v2\nname: renamed\nversion: 0.2.0\n"}
	w.fluxPublishAs("OCIRepository", "renamed", "0.2.0", renamed, rig.Files{"templates/broken.yaml": `{{ fail "not yet" }}`})
	w.fluxEdit("web", "{chart: null, chartRef: {kind: OCIRepository, name: renamed}}")
	becomes(w, "the render's failure in the status", true, func() bool {
		return slices.ContainsFunc(w.fluxGet("web").Status.Conditions, func(c metav1.Condition) bool { return strings.Contains(c.Message, "not yet") })
	})
	w.Equal(before, other.uid("ConfigMap", "site"))

	// The new Deployment has the name of the old one, and is judged all the same.
	w.fluxPublishAs("OCIRepository", "renamed", "0.2.0", renamed, rig.Files{"values.yaml": strings.Replace(rig.SampleChart()["values.yaml"], "replicas: 1", "replicas: -1", 1)})
	w.fluxSays("web", "Ready", "keeps running", "Invalid value: -1")
	w.Equal(before, other.uid("ConfigMap", "site"))

	w.fluxPublishAs("OCIRepository", "renamed", "0.2.0", renamed)
	history := w.fluxReady("web").Status.History
	w.Len(history, 1)
	w.Equal([]string{"renamed", "1:deployed"}, []string{history[0].ChartName, other.history("site")})
	w.NotEqual(before, other.uid("ConfigMap", "site"))
}
