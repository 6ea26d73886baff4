package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/test/rig"
)

// fluxSummary gives the conditions, the snapshots and the counts of failures.
func fluxSummary(hr *fluxv2.HelmRelease) string {
	var conditions, history []string
	for _, each := range hr.Status.Conditions {
		conditions = append(conditions, fmt.Sprintf("%s=%s/%s", each.Type, each.Status, each.Reason))
	}
	slices.Sort(conditions)
	for _, each := range hr.Status.History {
		history = append(history, fmt.Sprintf("%d:%s", each.Version, each.Status))
	}
	return fmt.Sprintf("%s; %s; %s %d+%d", strings.Join(conditions, " "), strings.Join(history, " "),
		hr.Status.LastAttemptedReleaseAction, hr.Status.InstallFailures, hr.Status.UpgradeFailures)
}

// fluxSettles waits until the present generation is observed, with that summary.
func (w *world) fluxSettles(name, want string) *fluxv2.HelmRelease {
	w.t.Helper()
	return w.fluxUntil(name, func(hr *fluxv2.HelmRelease) error {
		if got := fluxSummary(hr); got != want || hr.Status.ObservedGeneration != hr.Generation {
			return fmt.Errorf("got %s\nwant %s", got, want)
		}
		return nil
	})
}

var fluxTestHook = rig.Files{"templates/test.yaml": `{apiVersion: v1, kind: Pod, spec: {containers: [{name: main, image: {{ .Values.testImage | default "fine" }} }]},
  metadata: {name: "{{ .Release.Name }}-test", annotations: {helm.sh/hook: test}}}`}

func TestFlux2RemediatesAnUpgradeAndItsTests(t *testing.T) {
	w := shared(t)
	w.fluxApply("web", "{test: {enable: true}, upgrade: {remediation: {retries: 1}}}", fluxTestHook)
	hr := w.fluxSettles("web", "Ready=True/TestSucceeded Released=True/InstallSucceeded TestSuccess=True/TestSucceeded; 1:deployed; install 0+0")
	w.True(hr.Status.History[0].HasBeenTested())
	w.Equal([]string{"finalizers.fluxcd.io"}, hr.Finalizers)
	w.Equal(fmt.Sprintf("[{%[1]s_web__ConfigMap v1} {%[1]s_web_apps_Deployment v1}]", w.ns), fmt.Sprint(hr.Status.Inventory.Entries))
	w.event("web", "Normal", "InstallSucceeded", "hello@0.1.0")

	w.fluxEdit("web", "values: {greeting: broken, replicas: -1}")
	const rolledBack = "Ready=False/RollbackSucceeded Released=False/UpgradeFailed Remediated=True/RollbackSucceeded Stalled=True/RetriesExceeded; "
	w.fluxSettles("web", rolledBack+"5:deployed 4:failed 3:superseded; upgrade 0+2")
	w.Equal("hello", w.greeting("web"))
	w.event("web", "Warning", "UpgradeFailed", "Invalid value: -1")
	w.fluxRequest("web")
	w.fluxSettles("web", rolledBack+"5:deployed 4:failed 3:superseded; upgrade 0+2")
	w.fluxRequest("web", "forceAt")
	w.fluxSettles("web", rolledBack+"7:deployed 6:failed 5:superseded; upgrade 0+3")

	w.fluxEdit("web", "{values: {replicas: 1, testImage: failing}, upgrade: {remediation: {retries: 0, remediateLastFailure: true}}}")
	w.fluxSettles("web", "Ready=False/RollbackSucceeded Released=True/UpgradeSucceeded Remediated=True/RollbackSucceeded Stalled=True/RetriesExceeded "+
		"TestSuccess=False/TestFailed; 9:deployed 8:superseded 7:superseded; upgrade 0+1")

	w.fluxEdit("web", "values: null")
	w.Equal(9, w.fluxReady("web").Status.History[0].Version, "what was restored is what is wanted again")
	w.fluxPublish("web", "0.1.0", fluxTestHook, defaults("same version"))
	w.fluxPublish("web", "0.2.0", fluxTestHook, defaults("new version"))
	w.Equal(10, w.fluxReadyAt("web", "0.2.0").Status.History[0].Version)
	w.fluxDelete("web")
	w.Empty(w.history("web"))
	w.False(w.exists("Deployment", "web"))
}

func TestFlux2RemediatesAnInstall(t *testing.T) {
	w := shared(t)
	w.fluxApply("web", "values: {replicas: -1}")
	const failed = "Ready=False/InstallFailed Released=False/InstallFailed Stalled=True/RetriesExceeded; 1:failed; install "
	w.fluxSettles("web", failed+"1+0")
	w.True(w.exists("ConfigMap", "web"), "by default a failure stays in place")
	w.fluxEdit("web", "upgrade: {remediation: {retries: 1}}")
	w.fluxSettles("web", "Ready=False/UpgradeFailed Released=False/UpgradeFailed Stalled=True/MissingRollbackTarget; 2:failed 1:failed; upgrade 0+1")

	w.fluxApply("retried", "{values: {replicas: -1}, install: {remediation: {retries: 1}}}")
	w.fluxSettles("retried", failed+"2+0")
	w.fluxApply("endless", "{values: {replicas: -1}, install: {strategy: {name: RetryOnFailure, retryInterval: 1s}}, upgrade: {strategy: {name: RetryOnFailure}}}")
	w.fluxSettles("endless", "Ready=False/UpgradeFailed Reconciling=True/ProgressingWithRetry Released=False/UpgradeFailed; 2:failed 1:failed; upgrade 1+1")
	w.fluxEdit("endless", "values: null")
	w.fluxSettles("endless", "Ready=True/UpgradeSucceeded Released=True/UpgradeSucceeded; 3:deployed 2:failed 1:failed; upgrade 0+0")
}

func TestFlux2AnnotationsHoldAChange(t *testing.T) {
	w := shared(t)
	w.fluxApply("web", "")
	w.fluxReady("web")
	w.fluxPatch("web", "{metadata: {annotations: {helm.fluxcd.io/approval: manual}}, spec: {commonMetadata: {labels: {team: shop}}}}")
	w.Contains(w.fluxReason("web", "Stalled", "InvalidSpec").Message, "set it to Manual or Automatic")
	w.fluxPatch("web", "metadata: {annotations: {helm.fluxcd.io/approval: Manual}}")
	plan := strings.Fields(w.fluxReason("web", "Ready", "AwaitingApproval").Message)[1]
	hr := w.fluxGet("web")
	w.Less(hr.Status.ObservedGeneration, hr.Generation, "helm-controller would still see the change")
	w.Equal("1:deployed", w.history("web"))

	w.fluxPatch("web", `metadata: {annotations: {helm.fluxcd.io/approve: "`+plan+`", helm.fluxcd.io/windows: "[{schedule: '0 0 29 2 *', duration: 1m}]"}}`)
	w.fluxReason("web", "Ready", "OutsideWindow")
	w.fluxPatch("web", "metadata: {annotations: {helm.fluxcd.io/windows: null}}")
	w.NotEmpty(w.fluxReady("web").Status.ObservedCommonMetadataDigest)
	w.Equal("shop", w.field("ConfigMap", "web", "metadata.labels.team"))
}

// forgetLabels leaves Helm's records as helm-controller writes them: with none of the operator's labels and annotations.
func (w *world) forgetLabels(release string) {
	for _, record := range w.records(release) {
		for label := range record.Labels {
			if strings.HasPrefix(label, "helm.fluxcd.io/") {
				delete(record.Labels, label)
			}
		}
		record.Annotations = nil
		_, err := w.cluster.Core.CoreV1().Secrets(w.ns).Update(w.ctx, &record, metav1.UpdateOptions{})
		w.NoError(err)
	}
}

// The status that the operator leaves stands in for helm-controller's. The golden values
// in internal/helm/storage tie its digests to the real ones.
func TestFlux2IsTakenOverAsItIsOnceHelmControllerHasStopped(t *testing.T) {
	w := private(t, "--apis=flux-v2")
	w.operator.Args = append(w.operator.Args, "--flux-namespace="+w.ns)
	w.start()
	random := rig.Files{"templates/random.yaml": template("ConfigMap", "{{ .Release.Name }}-random", `data: {password: "{{ randAlphaNum 20 }}"}`)}
	specs := map[string]string{
		"random":      "{test: {enable: true}, install: {serverSideApply: false}, postRenderers: [{kustomize: {images: [{name: x, newTag: z}]}}]}",
		"stalled":     "values: {replicas: -1}",
		"uninstalled": "{values: {replicas: -1}, install: {remediation: {remediateLastFailure: true}}}",
		"rolled-back": "upgrade: {remediation: {remediateLastFailure: true}}",
		"test-failed": "{test: {enable: true}, upgrade: {remediation: {remediateLastFailure: true}}}",
		"by-hand":     "",
		"deleted":     "",
		"half-gone":   "",
	}
	for name, spec := range specs {
		w.fluxApply(name, spec, random, fluxTestHook)
	}
	w.fluxReady("rolled-back")
	w.fluxEdit("rolled-back", "values: {replicas: -1}")
	w.fluxReady("test-failed")
	w.fluxEdit("test-failed", "values: {testImage: failing}")
	for _, name := range []string{"stalled", "uninstalled", "rolled-back", "test-failed"} {
		w.fluxReason(name, "Stalled", "RetriesExceeded")
	}
	for _, name := range []string{"random", "by-hand", "deleted", "half-gone"} {
		w.fluxReady(name)
	}
	w.Zero(w.operator.Terminate())
	histories, statuses := map[string]string{}, map[string]*fluxv2.HelmRelease{}
	for name := range specs {
		w.forgetLabels(name)
		histories[name], statuses[name] = w.history(name), w.fluxGet(name)
	}
	w.helm4("upgrade", "by-hand", w.chartDir(), "--set=greeting=by hand", "--force-conflicts")
	w.NoError(w.cluster.FluxReleases(w.ns).Delete(w.ctx, "deleted", metav1.DeleteOptions{}))
	w.NoError(w.cluster.FluxReleases(w.ns).Delete(w.ctx, "half-gone", metav1.DeleteOptions{}))
	w.kubectl("delete", "configmaps,deployments", "--selector=helm.toolkit.fluxcd.io/name=half-gone")
	w.tamper("half-gone", "uninstalling", func(record string) string {
		return strings.Replace(record, `"status":"deployed"`, `"status":"uninstalling"`, 1)
	})
	password := w.get("ConfigMap", "random-random").GetResourceVersion()

	w.create(fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: helm-controller-leader-election},
		spec: {holderIdentity: pod, leaseDurationSeconds: 3600, renewTime: %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro)))
	w.start()
	for _, name := range []string{"by-hand", "deleted"} {
		w.event(name, "Normal", "HelmControllerLeads", "helm-controller-leader-election")
	}
	w.Equal("by hand", w.greeting("by-hand"))
	w.Equal("1:deployed", w.history("deleted"))

	w.patch("Lease", "helm-controller-leader-election", "spec: {holderIdentity: null}")
	w.greets("by-hand", "hello")
	w.historyBecomes("deleted", "")
	w.historyBecomes("half-gone", "")
	for _, name := range []string{"random", "stalled", "uninstalled", "rolled-back", "test-failed"} {
		want := statuses[name].Status
		want.LastHandledReconcileAt = w.fluxRequest(name)
		w.Equal(want, w.fluxGet(name).Status, name)
		w.Equal(histories[name], w.history(name), name)
	}
	w.Equal(password, w.get("ConfigMap", "random-random").GetResourceVersion())

	w.fluxEdit("rolled-back", "values: null")
	w.fluxReady("rolled-back")
	w.Equal(histories["rolled-back"], w.history("rolled-back"), "what helm-controller restored is wanted again")
	w.fluxEdit("test-failed", "{values: null, commonMetadata: {labels: {team: shop}}}")
	w.fluxReady("test-failed")
	w.Equal("shop", w.field("ConfigMap", "test-failed", "metadata.labels.team"))
}

// fluxOrphan deletes a HelmRelease and leaves its release.
func (w *world) fluxOrphan(name string) {
	w.t.Helper()
	w.fluxEdit(name, "suspend: true")
	w.fluxDelete(name)
}

func TestFlux2MadeAnewUninstallsNothing(t *testing.T) {
	w := shared(t)
	w.fluxApply("web", "")
	w.fluxReady("web")
	running := w.alive("ConfigMap", "web")
	w.fluxOrphan("web")

	w.fluxCreate("web", "chartRef: {kind: OCIRepository, name: typo}")
	w.fluxReason("web", "Ready", "ArtifactFailed")
	w.fluxDelete("web")
	w.Equal("1:deployed", w.history("web"))

	w.fluxPublishAs("OCIRepository", "renamed", "0.2.0", rig.Files{"Chart.yaml": "apiVersion: v2\nname: renamed\nversion: 0.2.0\n"})
	w.fluxCreate("web", "{chartRef: {kind: OCIRepository, name: renamed}, dependsOn: [{name: absent}]}")
	w.fluxReason("web", "Ready", "DependencyNotReady")
	w.Empty(w.fluxGet("web").Status.History, "a snapshot of the old chart would call for a reinstall")
	w.fluxEdit("web", "{dependsOn: null, values: {replicas: -1}, upgrade: {remediation: {remediateLastFailure: true}}}")
	w.fluxSettles("web", "Ready=False/RollbackSucceeded Released=False/UpgradeFailed Remediated=True/RollbackSucceeded Stalled=True/RetriesExceeded; ; upgrade 0+1")
	w.fluxEdit("web", "values: null")
	w.fluxSettles("web", "Ready=True/UpgradeSucceeded Released=True/UpgradeSucceeded; 4:deployed; upgrade 0+0")

	// The CRD lets this duration through, and it cannot be read.
	w.fluxEdit("web", "interval: 9999999999h")
	w.NoError(w.cluster.FluxReleases(w.ns).Delete(w.ctx, "web", metav1.DeleteOptions{}))
	w.Contains(w.fluxReason("web", "Ready", "UninstallFailed").Message, "a field cannot be read")
	w.fluxEdit("web", "suspend: true")
	becomes(w, "the HelmRelease is gone", true, func() bool {
		return apierrors.IsNotFound(errorOf(w.cluster.FluxReleases(w.ns).Get(w.ctx, "web", metav1.GetOptions{})))
	})
	w.Equal(running, w.alive("ConfigMap", "web"))
}

func TestFlux2DeletesNoDataUnaskedUnderProtectData(t *testing.T) {
	w := private(t, "--apis=flux-v2", "--protect-data")
	w.operator.Args = append(w.operator.Args, "--flux-namespace="+w.ns)
	w.start()
	name, crd := w.crd("Database")
	w.fluxApply("web", "{install: {disableWait: true}, upgrade: {disableWait: true}}", rig.Files{"templates/claim.yaml": dataClaim, "templates/crd.yaml": crd})
	w.fluxReady("web")
	data := func() []any {
		return []any{w.alive("PersistentVolumeClaim", "data"), w.alive("CustomResourceDefinition", name)}
	}
	before := data()

	w.fluxEdit("web", "releaseName: other")
	held := w.fluxReason("web", "Ready", "AwaitingApproval").Message
	w.Contains(held, "PersistentVolumeClaim "+w.ns+"/data")
	w.Contains(held, "CustomResourceDefinition "+name)

	w.fluxEdit("web", "{releaseName: null, values: {replicas: -1}, upgrade: {remediation: {strategy: uninstall, remediateLastFailure: true}}}")
	w.event("web", "Normal", "UninstallSucceeded", "")
	w.fluxEdit("web", "values: null")
	w.fluxReady("web")
	w.Equal(before, data())
}
