package e2e

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

const dataClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"

// alive is the UID of an object, or nil if it is gone or going.
func (w *world) alive(kind, name string) any {
	w.t.Helper()
	if object := w.get(kind, name); object != nil && object.GetDeletionTimestamp() == nil {
		return string(object.GetUID())
	}
	return nil
}

func hookMap(name, events, more string) string {
	return template("ConfigMap", name, fmt.Sprintf("  annotations: {helm.sh/hook: %q, %s}", events, more))
}

func TestHookWithHelmsMarksIsNeverTakenForTheManifest(t *testing.T) {
	w := shared(t)
	const everyEvent = "pre-install,post-install,pre-upgrade,post-upgrade,pre-rollback,post-rollback,pre-delete,post-delete,test"
	marked := hookMap("marked", everyEvent, "meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: "+w.ns)
	w.commit(rig.Files{"templates/claim.yaml": dataClaim, "templates/hook.yaml": marked + "  labels: {app.kubernetes.io/managed-by: Helm}"})
	w.install("web", "wait: false, rollback: {enable: true}, test: {enable: true}")
	claim, deployment := w.alive("PersistentVolumeClaim", "data"), w.alive("Deployment", "web")
	w.NotNil(claim)

	w.edit("web", "values: {greeting: upgraded}")
	w.ready("web")
	w.edit("web", refusedByServer)
	w.reports("web", "RolledBack")
	w.Equal(claim, w.alive("PersistentVolumeClaim", "data"))
	w.Equal(deployment, w.alive("Deployment", "web"))
	w.delete("web")
	w.Nil(w.alive("Deployment", "web"))
}

func TestHookDeletesNoObjectThatTheReleaseDidNotMake(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/hook.yaml": hookMap("{{ .Release.Name }}-seed", "{{ .Values.event }}", "helm.sh/hook-delete-policy: {{ .Values.policy }}")})
	for name, hook := range map[string]string{
		"before": "event: pre-install, policy: before-hook-creation", "after": "event: post-install, policy: hook-succeeded",
		"failed": "event: pre-install, policy: hook-failed", "test": "event: test, policy: before-hook-creation",
	} {
		theirs := w.create(template("ConfigMap", name+"-seed"))
		w.apply(name, "test: {enable: true}, values: {"+hook+"}")
		w.await(name, "refusing the name", func(hr *v1.HelmRelease) bool {
			return strings.Contains(condition(hr, v1.ConditionReady).Message, name+"-seed has the name of a hook")
		})
		w.actionsReach(name, "install", 2)
		w.delete(name)
		w.EqualValues(theirs.GetUID(), w.alive("ConfigMap", name+"-seed"))
	}
}

func TestHooksThatHelmMadeAreReplacedUnlessAnotherReleaseHasThem(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/hook.yaml": hookMap("shared", "pre-install,pre-upgrade", "")})
	w.helm("install", "theirs", w.chartDir())
	first := w.alive("ConfigMap", "shared")
	w.apply("web")
	w.reports("web", v1.ReasonResourceConflict, "belongs to release "+w.ns+"/theirs")
	w.Equal(first, w.alive("ConfigMap", "shared"))
	w.delete("web")

	w.install("theirs", "values: {greeting: taken-over}")
	w.NotEqual(first, w.alive("ConfigMap", "shared"))
	w.delete("theirs")

	w.helm("install", "gone", w.chartDir())
	w.helm("uninstall", "gone")
	w.install("web")
}

func TestObjectBecomesAHookAndBack(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/settings.yaml": template("ConfigMap", "settings",
		"{{ with .Values.event }}  annotations: {helm.sh/hook: {{ . }} }\ndata: {onlyAsHook: x}{{ end }}")})
	w.helm("install", "web", w.chartDir(), "--set", "event=pre-install")
	for _, madeBy := range []string{"Helm", "the operator"} {
		asHook := w.alive("ConfigMap", "settings")
		if madeBy == "Helm" {
			w.apply("web")
		} else {
			w.edit("web", "values: null")
		}
		w.ready("web")
		w.Equal(asHook, w.alive("ConfigMap", "settings"), madeBy)
		w.Nil(w.field("ConfigMap", "settings", "data"), madeBy)
		w.NotContains(fmt.Sprint(w.get("ConfigMap", "settings").GetAnnotations()), "hook", madeBy)

		w.edit("web", "values: {event: pre-upgrade}")
		w.ready("web")
		w.NotNil(w.alive("ConfigMap", "settings"), "the hook is not pruned as the object that it was")
	}
}

func TestOnlyANewDigestEndsARunningHook(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/upgrade.yaml": hookPod("pre-upgrade", "hookImage"), "templates/delete.yaml": hookPod("pre-delete", "lastImage")})
	w.runGit("branch", "same")
	w.install("web")
	// join makes requests that change no digest, and then lets the hook finish.
	join := func(pod, reason string) {
		w.until(func() error {
			if ready := condition(w.helmRelease("web"), v1.ConditionReady); ready.Status != metav1.ConditionUnknown || ready.Reason != reason ||
				!strings.HasSuffix(ready.Message, "waiting for hook Pod "+w.ns+"/"+pod+" to finish") {
				return fmt.Errorf("Ready is %v", ready)
			}
			return nil
		})
		running, listings := w.alive("Pod", pod), w.git.Listings.Load()
		w.request("web")
		w.edit("web", "maxHistory: %d, chart: {ref: same}", len(pod))
		if reason != v1.ReasonUninstalling {
			becomes(w, "the edit is looked at", true, func() bool { return w.git.Listings.Load() > listings })
		}
		w.install("witness-" + pod)
		w.Equal(running, w.alive("Pod", pod))
		w.patch("Pod", pod, "{status: {phase: Succeeded}}", "status")
	}

	w.edit("web", "values: {hookImage: endless, lastImage: endless}")
	join("web-pre-upgrade", "Upgrading")
	hr := w.ready("web")
	w.Equal(hr.Annotations[v1.RequestedAtAnnotation], hr.Status.LastHandledReconcileAt)
	w.Equal("1:superseded 2:deployed", w.history("web"))

	w.remove("HelmRelease", "web")
	join("web-pre-delete", v1.ReasonUninstalling)
	w.gone("HelmRelease", "web")
}

func TestRestartLetsARunningHookFinish(t *testing.T) {
	w := private(t).start()
	w.commit(rig.Files{"templates/hook.yaml": strings.Replace(hookPod("pre-upgrade", "hookImage"), "pre-upgrade}", "pre-upgrade, helm.sh/hook-delete-policy: hook-failed}", 1)})
	w.install("web")
	w.edit("web", "values: {hookImage: endless}")
	becomes(w, "the hook runs", true, func() bool { return w.exists("Pod", "web-pre-upgrade") })
	first := w.alive("Pod", "web-pre-upgrade")
	w.Zero(w.operator.Terminate())
	w.patch("HelmRelease", "web", "{status: {conditions: [{type: Ready, status: Unknown, reason: Upgrading}]}}", "status")
	w.start().reports("web", "Upgrading", "waiting for hook Pod")
	w.Equal(first, w.alive("Pod", "web-pre-upgrade"))

	w.patch("Pod", "web-pre-upgrade", "{status: {phase: Succeeded}}", "status")
	becomes(w, "the hook runs again", true, func() bool {
		pod := w.get("Pod", "web-pre-upgrade")
		return pod != nil && string(pod.GetUID()) != first && pod.Object["status"].(map[string]any)["phase"] == "Running"
	})
	w.patch("Pod", "web-pre-upgrade", "{status: {phase: Succeeded}}", "status")
	w.ready("web")
}

func TestClaimThatIsAnInstallHookOutlivesEveryMove(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/claim.yaml": strings.Replace(dataClaim, "name: data", "name: data {{ if not .Values.ordinary }}, annotations: {helm.sh/hook: pre-install} {{ end }}", 1)})
	w.install("web", "wait: false, rollback: {enable: true}")
	claim := w.alive("PersistentVolumeClaim", "data")
	w.edit("web", "values: {ordinary: true, replicas: -1}")
	w.reports("web", "RolledBack")
	for _, values := range []string{"values: {replicas: 1}", "values: {ordinary: false}"} {
		w.edit("web", "%s", values)
		w.ready("web")
	}
	w.Equal(claim, w.alive("PersistentVolumeClaim", "data"))
}

// An unmarked hook's object may be another release's, so the other records are read. Those
// releases have passes of their own, which may rewrite or delete a record at that moment.
func TestHookIsNotFailedByAReleaseThatChangesBesideIt(t *testing.T) {
	w := private(t, "--retry-backoff=1h")
	proxy := w.throughProxy()
	w.helm("install", "rewritten", w.chartDir())
	w.helm("install", "removed", w.chartDir())
	left := w.create(hookMap("seed", "pre-install", ""))
	w.commit(rig.Files{"templates/hook.yaml": hookMap("seed", "pre-install", "")})
	var reads atomic.Int32
	proxy.Judge(func(r *http.Request) rig.Fate {
		secrets := w.cluster.Core.CoreV1().Secrets(w.ns)
		var err error
		switch name := path.Base(r.URL.Path); name {
		case "sh.helm.release.v1.rewritten.v1":
			_, err = secrets.Patch(w.ctx, name, types.MergePatchType, []byte(`{"metadata": {"labels": {"changed": "yes"}}}`), metav1.PatchOptions{})
		case "sh.helm.release.v1.removed.v1":
			err = secrets.Delete(w.ctx, name, metav1.DeleteOptions{})
		default:
			return rig.Forward
		}
		if err == nil {
			reads.Add(1)
		}
		return rig.Forward
	})
	w.start().install("web")
	w.Equal("1:deployed", w.history("web"))
	w.NotEqual(left.GetUID(), w.get("ConfigMap", "seed").GetUID())
	w.EqualValues(2, reads.Load())
}
