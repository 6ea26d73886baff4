package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/pkg/release"
	"github.com/helmoperator/helm-operator/test/rig"
)

func (w *world) database() string {
	dir := w.t.TempDir()
	w.NoError(rig.Files{"Chart.yaml": "{apiVersion: v2, name: database, version: 1.0.0}", "templates/claim.yaml": dataClaim}.Write(dir))
	return dir
}

func TestReleaseOfAnotherChartWaitsForApproval(t *testing.T) {
	w := shared(t)
	w.helm("install", "web", w.database())
	claim := w.alive("PersistentVolumeClaim", "data")
	w.apply("web", refusedByServer)
	first := w.planned("web")
	w.reports("web", v1.ReasonAwaitingApproval, "replace its chart database with hello")
	w.Equal("1:deployed", w.history("web"))

	// The approval of one change is none of the next, while the release is not ours.
	w.approve("web", first.ID)
	w.reports("web", "DeployFailed")
	w.edit("web", "values: null")
	second := w.planned("web", first.ID)
	w.Equal(claim, w.alive("PersistentVolumeClaim", "data"))
	w.approve("web", second.ID)
	w.ready("web")
	w.Nil(w.alive("PersistentVolumeClaim", "data"))
	w.delete("web")
	w.Empty(w.history("web"))
}

func TestFailedTakeoverIsNeverUninstalled(t *testing.T) {
	for name, test := range map[string]struct {
		spec, reason string
		lostRecords  bool
	}{
		"failed":       {reason: "DeployFailed"},
		"rolled back":  {spec: "maxHistory: 1, rollback: {enable: true}", reason: "RolledBack"},
		"lost records": {reason: "DeployFailed", lostRecords: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			w.helm("install", "web", w.chartDir())
			if test.lostRecords {
				w.remove("Secret", w.records("web")[0].Name)
			}
			data := w.alive("ConfigMap", "web")
			w.apply("web", refusedByServer, test.spec)
			w.reports("web", test.reason)
			w.delete("web")
			w.Equal(data, w.alive("ConfigMap", "web"))
			w.event("web", "Warning", "ReleaseOrphaned", "never succeeded in taking it over")
		})
	}
}

func TestReleaseOfFluxV1IsOursWhateverItsChart(t *testing.T) {
	w := shared(t)
	w.helm("install", "web", w.database())
	w.patch("PersistentVolumeClaim", "data", fmt.Sprintf("{metadata: {annotations: {%s: '%s:helmrelease/web'}}}", v1.AntecedentAnnotation, w.ns))
	w.apply("web", refusedByServer)
	w.reports("web", "DeployFailed")
	w.delete("web")
	w.Empty(w.history("web"))
}

// restoreRecords creates records anew in the world's namespace, as a backup tool does.
func (w *world) restoreRecords(records []corev1.Secret) {
	w.t.Helper()
	for _, record := range records {
		record.ObjectMeta = metav1.ObjectMeta{Name: record.Name, Labels: record.Labels, Annotations: record.Annotations}
		w.NoError(errorOf(w.cluster.Core.CoreV1().Secrets(w.ns).Create(w.ctx, &record, metav1.CreateOptions{})))
	}
}

func TestRestoredRecordGetsItsObjectsBack(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/login.yaml": template("Secret", "login", "stringData: {password: {{ randAlpha 16 }} }")})
	w.install("web")
	backup, password := w.records("web"), w.field("Secret", "login", "data")
	w.delete("web")

	w.restoreRecords(backup)
	w.create(template("ConfigMap", "web", "  annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: "+w.ns+"}"))
	w.apply("web")
	w.reports("web", v1.ReasonResourceConflict, "belongs to release "+w.ns+"/other")
	w.patch("ConfigMap", "web", "{metadata: {annotations: {meta.helm.sh/release-name: web}}}")
	w.ready("web")
	w.Equal(password, w.field("Secret", "login", "data"))
	w.True(w.exists("Deployment", "web"))
	w.Equal("hello", w.greeting("web"))
	w.Equal("1:deployed", w.history("web"))
	w.event("web", "Warning", release.EventObjectsRestored, "Deployment "+w.ns+"/web")

	w.remove("Deployment", "web")
	w.idlePasses("web")
	w.False(w.exists("Deployment", "web"), "it is checked once; the rest is for drift detection")
}

func TestRecordRestoredIntoAnotherNamespace(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/placed.yaml": template("ConfigMap", "placed", "  namespace: {{ .Release.Namespace }}")})
	w.install("web")
	original, clone := w.get("ConfigMap", "placed"), w.in(w.newNamespace())
	clone.restoreRecords(w.records("web"))
	copied := clone.create(template("ConfigMap", "placed", "  annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: "+w.ns+"}"))

	clone.install("web")
	w.True(clone.exists("Deployment", "web"))
	w.EqualValues(copied.GetUID(), clone.alive("ConfigMap", "placed"))
	w.Contains(clone.helm("get", "manifest", "web"), "namespace: "+clone.ns)
	clone.delete("web")
	w.False(clone.exists("ConfigMap", "placed"))
	w.Equal(original, w.get("ConfigMap", "placed"))
}

func TestMoveWaitsUntilTheServerAcceptsTheNewRelease(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/claim.yaml": dataClaim, "templates/hook.yaml": hookPod("post-install", "unset")})
	w.install("web", "deletionPolicy: Uninstall")
	claim, target := w.alive("PersistentVolumeClaim", "data"), w.in(uniqueName())
	w.create(template("Namespace", target.ns, "  labels: {pod-security.kubernetes.io/enforce: restricted}"))
	w.edit("web", "targetNamespace: %s", target.ns)
	w.reports("web", "DeployFailed", "keeps running", "Deployment "+target.ns+"/web: ", "Pod "+target.ns+"/web-post-install: ", "violates PodSecurity", "To undo the move")

	// A namespace that is yet to be made hides no refusal.
	w.edit("web", "targetNamespace: %s, createNamespace: true, "+refusedByServer, uniqueName())
	w.reports("web", "DeployFailed", "keeps running", "spec.replicas")
	w.Equal(claim, w.alive("PersistentVolumeClaim", "data"))
	w.Equal("1:deployed", w.history("web"))
}

func TestMoveIsNotRefusedForWhatTheOldReleaseGivesBack(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/service.yaml": template("Service", "{{ .Release.Name }}", "spec: {type: NodePort, ports: [{port: 80, nodePort: 30011}]}")})
	w.install("web", "deletionPolicy: Uninstall")
	w.edit("web", "releaseName: shop")
	w.ready("web")
	w.True(w.exists("Service", "shop"))
}

func TestMoveThatWouldBeStuckKeepsTheOldReleaseManaged(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/role.yaml": template("ClusterRole", w.ns)})
	w.install("web")
	w.edit("web", "targetNamespace: %s", w.newNamespace())
	hr := w.reports("web", v1.ReasonResourceConflict, "To undo the move", "deletionPolicy: Uninstall, which first deletes the old release with its data")
	w.Equal(w.ns, hr.Status.ReleaseNamespace)
	w.edit("web", "targetNamespace: null")
	w.ready("web")
	w.Equal("1:deployed", w.history("web"))
}

func TestTypoInTheSourceKeepsTheClaimOnTheRunningChart(t *testing.T) {
	w := shared(t)
	w.commitAt("exclusive", rig.SampleChart())
	w.install("holder", "chart: {path: exclusive}")
	w.apply("rival", "chart: {path: exclusive}")
	w.reports("rival", v1.ReasonChartClaimConflict)
	w.edit("holder", "chart: {path: typo}")
	w.reports("holder", "ChartFetchFailed")
	w.edit("rival", "timeout: 200")
	w.reports("rival", v1.ReasonChartClaimConflict)

	w.edit("holder", "chart: {path: %s}", chartPath)
	w.ready("holder")
	w.ready("rival")
}

func TestClaimIsConfirmedAfterSlowValues(t *testing.T) {
	w := shared(t)
	w.commitAt("exclusive", rig.SampleChart())
	asked, answer := make(chan struct{}, 1), make(chan struct{})
	values := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case asked <- struct{}{}:
		default:
		}
		select {
		case <-answer:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(values.Close)
	w.apply("slow", fmt.Sprintf("chart: {path: exclusive}, valuesFrom: [{externalSourceRef: {url: %q}}]", values.URL))
	<-asked
	for _, lease := range w.leases() {
		w.in(lease.Namespace).remove("Lease", lease.Name)
	}
	w.install("quick", "chart: {path: exclusive}")
	close(answer)
	w.reports("slow", v1.ReasonChartClaimConflict, w.ns+"/quick")
	w.Empty(w.history("slow"))
}

func TestMoveDeletesNoNamespaceThatItNeeds(t *testing.T) {
	w := shared(t)
	space := uniqueName()
	w.commit(rig.Files{"templates/space.yaml": template("Namespace", space)})
	w.install("web", "deletionPolicy: Uninstall")
	w.edit("web", "targetNamespace: %s", space)
	w.reports("web", v1.ReasonResourceConflict, "keeps running", "Namespace "+space)
	w.NotNil(w.alive("Namespace", space))
	w.Equal("1:deployed", w.history("web"))
}

func TestMoveCanBeUndoneDuringItsPreDeleteHook(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/hook.yaml": hookPod("pre-delete", "hookImage")})
	w.install("web", "deletionPolicy: Uninstall, values: {hookImage: endless}")
	data := w.alive("ConfigMap", "web")
	w.edit("web", "releaseName: shop")
	becomes(w, "the hook runs", true, func() bool { return w.exists("Pod", "web-pre-delete") })
	w.edit("web", "releaseName: web")
	w.ready("web")
	w.Equal(data, w.alive("ConfigMap", "web"))
}
