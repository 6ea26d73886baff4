package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// tamper rewrites the JSON in a release's latest record, and its status label.
func (w *world) tamper(release, status string, change func(string) string) {
	w.t.Helper()
	records := w.records(release)
	record := records[len(records)-1]
	plain := must(io.ReadAll(must(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record.Data["release"]))))))
	// Helm reads a record that is not compressed, too.
	record.Data["release"] = base64.StdEncoding.AppendEncode(nil, []byte(change(string(plain))))
	record.Labels["status"] = status
	must(w.cluster.Core.CoreV1().Secrets(w.ns).Update(w.ctx, &record, metav1.UpdateOptions{}))
}

func TestNoStateOfTheRecordIsADeadEnd(t *testing.T) {
	for _, status := range []string{"pending-install", "pending-upgrade", "pending-rollback", "uninstalling", "unknown", "failed", "superseded"} {
		t.Run(status, func(t *testing.T) {
			w := shared(t)
			w.helm("install", "web", w.chartDir())
			deployment := w.uid("Deployment", "web")
			w.tamper("web", status, func(record string) string {
				return strings.Replace(record, `"status":"deployed"`, `"status":"`+status+`"`, 1)
			})
			w.apply("web")
			if status != "failed" && status != "superseded" {
				hr := w.reports("web", v1.ReasonReleaseBusy, "is "+status)
				w.Contains(conditions(hr), "Ready=Unknown Reconciling=True")
				w.Equal("1:"+status, w.history("web"), "someone else gets their time")
				w.edit("web", "timeout: 2")
			}
			w.ready("web")
			w.Contains(w.history("web"), "2:deployed")
			w.Equal(deployment, w.uid("Deployment", "web"))
		})
	}
}

func TestCorruptRecordIsUpgradedPast(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.tamper("web", "deployed", func(string) string { return "garbage" })
	w.edit("web", "values: {greeting: recovered}")
	w.ready("web")
	w.Equal("1:superseded 2:deployed", w.history("web"))
	w.Equal("recovered", w.greeting("web"))
}

func TestKilledOperatorResumes(t *testing.T) {
	w := private(t)
	w.commit(rig.Files{"templates/test.yaml": hookPod("test", "testImage")})
	w.start().apply("web", "wait: true, values: {image: missing}")
	becomes(w, "the Deployment exists", true, func() bool { return w.exists("Deployment", "web") })
	deployment := w.uid("Deployment", "web")
	w.operator.Kill()
	w.Equal("1:pending-install", w.history("web"))

	// An interrupted install may hold data, so even its failure is no uninstall.
	w.edit("web", "timeout: 1")
	w.start().reports("web", "DeployFailed", "not ready after 1s")
	w.Equal(deployment, w.uid("Deployment", "web"))

	w.edit("web", "timeout: null, test: {enable: true}, values: {image: present, testImage: endless}")
	w.reports("web", "Testing")
	becomes(w, "the test runs", true, func() bool { return w.exists("Pod", "web-test") })
	first, revisions := w.uid("Pod", "web-test"), w.history("web")
	w.operator.Kill()
	w.start()
	becomes(w, "the test runs again", true, func() bool {
		pod := w.get("Pod", "web-test")
		return pod != nil && string(pod.GetUID()) != first && pod.Object["status"].(map[string]any)["phase"] == "Running"
	})
	w.patch("Pod", "web-test", "{status: {phase: Succeeded}}", "status")
	w.Contains(conditions(w.ready("web")), "Tested=True")
	w.Equal(revisions, w.history("web"))
}

func TestRetriesAreBoundedAndSurviveARestart(t *testing.T) {
	w := private(t, "--retry-backoff=1us").start()
	w.install("web", "maxHistory: 2")
	w.edit("web", refusedByServer)
	hr := w.reports("web", "DeployFailed", "Invalid value: -1", "no retries are left")
	w.Contains(conditions(hr), "Stalled=True")
	w.Equal("1:deployed 12:failed", w.history("web"))

	w.operator.Kill()
	w.start().idlePasses("web")
	w.Equal("1:deployed 12:failed", w.history("web"))
	w.Equal(hr.ResourceVersion, w.helmRelease("web").ResourceVersion)
}

func TestWaitingReleasesHoldUpNoOther(t *testing.T) {
	w := private(t, "--workers=2").raced().start()
	w.commit(rig.Files{"values.yaml": "{greeting: hello, replicas: 1, image: missing}"})
	for i := range 30 {
		w.apply(fmt.Sprint("r", i), "wait: true, timeout: 3600")
	}
	for i := range 30 {
		becomes(w, "the Deployment exists", true, func() bool { return w.exists("Deployment", fmt.Sprint("r", i)) })
	}
	w.install("new", "wait: true, values: {image: present}")

	w.idlePasses("new")
	w.Equal("1:pending-install", w.history("r0"), "a commit elsewhere ends no wait")
	w.delete("r0")
	w.False(w.exists("Deployment", "r0"))
	w.edit("r1", "values: {image: present}")
	w.ready("r1")
	fix := w.push(rig.Files{"values.yaml": "{greeting: hello, replicas: 1, image: present}"})
	for i := 2; i < 30; i++ {
		w.released(fmt.Sprint("r", i), fix)
	}
}

func TestOrphanIsTheWayOutOfAFailingUninstall(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/hook.yaml": hookPod("pre-delete", "hookImage")})
	for name, image := range map[string]string{"fails": rig.ImageFailing, "hangs": rig.ImageEndless} {
		w.install(name, "timeout: 3600, values: {hookImage: "+image+"}")
		w.remove("HelmRelease", name)
	}
	w.reports("fails", v1.ReasonUninstallFailed, "fails-pre-delete failed", "deletionPolicy: Orphan")
	becomes(w, "the hook runs", true, func() bool { return w.exists("Pod", "hangs-pre-delete") })
	for _, name := range []string{"fails", "hangs"} {
		w.edit(name, "deletionPolicy: Orphan")
		w.gone("HelmRelease", name)
		w.True(w.exists("Deployment", name))
	}
}

func TestDeletionNeedsNoRelease(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.edit("web", "suspend: true")
	w.reports("web", v1.ReasonSuspended)
	w.helm("uninstall", "web")
	w.delete("web")
	w.Empty(w.claims())
}

func TestStoredManifestWithARemovedAPI(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/policy.yaml": template("ServiceAccount", "policy")})
	w.install("web")
	deployment := w.uid("Deployment", "web")
	w.tamper("web", "deployed", strings.NewReplacer(
		"apiVersion: apps/v1", "apiVersion: apps/v1beta2",
		`apiVersion: v1\nkind: ServiceAccount`, `apiVersion: policy/v1beta1\nkind: PodSecurityPolicy`).Replace)
	w.Contains(w.helm("get", "manifest", "web"), "PodSecurityPolicy")

	w.edit("web", "rollback: {enable: true}, "+refusedByServer)
	w.reports("web", "RollbackFailed", "Invalid value: -1", "revision 1 cannot be restored")
	w.edit("web", "values: {replicas: 2}")
	w.ready("web")
	w.Equal(deployment, w.uid("Deployment", "web"))
	w.EqualValues(2, w.field("Deployment", "web", "spec.replicas"))
}

func TestOversizedRecordNamesItsLargestFiles(t *testing.T) {
	w := shared(t)
	w.install("web")
	noise := make([]byte, 900<<10)
	_, _ = rand.Read(noise)
	w.push(rig.Files{"docs/video.bin": string(noise)})
	w.reports("web", "DeployFailed", "a Secret holds 1024 KiB", "largest parts are docs/video.bin (900 KiB)")
	w.Equal("1:deployed", w.history("web"))
	w.released("web", w.push(rig.Files{".helmignore": "docs/\n"}))
}

func TestBranchAndTagOfOneName(t *testing.T) {
	w := shared(t)
	w.runGit("tag", "stable")
	branch := w.commit(defaults("branch"))
	w.runGit("branch", "stable")
	w.apply("web", "chart: {ref: stable}")
	w.reports("web", "ChartFetchFailed", "both a branch and a tag", "refs/heads/stable or refs/tags/stable")
	w.edit("web", "chart: {ref: refs/tags/stable}")
	w.released("web", w.first)
	w.edit("web", "chart: {ref: refs/heads/stable}")
	w.released("web", branch)
}

func TestInterruptedInstallStillRunsItsHooks(t *testing.T) {
	w := shared(t)
	// Without before-hook-creation, Helm would trip over the pod that was left.
	w.commit(rig.Files{
		"templates/before.yaml": strings.Replace(hookPod("pre-install", "hookImage"), "pre-install}", "pre-install, helm.sh/hook-delete-policy: hook-succeeded}", 1),
		"templates/after.yaml":  hookPod("post-install", "unset"),
	})
	w.apply("web", "wait: true, values: {hookImage: endless, image: missing}")
	becomes(w, "the hook runs", true, func() bool { return w.exists("Pod", "web-pre-install") })
	w.edit("web", "values: {hookImage: fine}")
	becomes(w, "the Deployment exists", true, func() bool { return w.exists("Deployment", "web") })
	deployment := w.uid("Deployment", "web")
	w.edit("web", "values: {image: present}")
	w.ready("web")
	w.True(w.exists("Pod", "web-post-install"))
	w.Equal(deployment, w.uid("Deployment", "web"))
}

func TestResumedUninstallSkipsTheHooksThatPassed(t *testing.T) {
	w := private(t).start()
	w.commit(rig.Files{"templates/before.yaml": hookPod("pre-delete", "unset"), "templates/after.yaml": hookPod("post-delete", "hookImage")})
	w.install("web", "values: {hookImage: endless}")
	w.remove("HelmRelease", "web")
	becomes(w, "the last hook runs", true, func() bool { return w.exists("Pod", "web-post-delete") })
	passed := w.uid("Pod", "web-pre-delete")
	w.operator.Kill()
	w.edit("web", "timeout: 3")
	w.start().gone("HelmRelease", "web")
	w.Equal(passed, w.uid("Pod", "web-pre-delete"))
	w.Empty(w.history("web"))
}

func TestLastingOutageKeepsToTheHistoryLimit(t *testing.T) {
	w := private(t)
	proxy := w.throughProxy()
	w.start().install("web", "maxHistory: 2")
	proxy.Judge(func(r *http.Request) rig.Fate {
		if strings.Contains(r.URL.Path, "/deployments") {
			return rig.Refuse
		}
		return rig.Forward
	})
	w.edit("web", "values: {greeting: changed}")
	w.actionsReach("web", "upgrade", 4)
	w.LessOrEqual(len(w.records("web")), 3, "the limit, and the attempt under way")
	proxy.Judge(nil)
	w.request("web")
	w.ready("web")
}

func TestOldCRDsFolderDoesNotBlockAnUpgrade(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Antique")
	w.commit(rig.Files{"crds/antique.yaml": strings.Replace(crd, "k8s.io/v1", "k8s.io/v1beta1", 1)})
	w.apply("web")
	w.reports("web", "DeployFailed", "in crds/: the cluster does not serve apiextensions.k8s.io/v1beta1")
	w.create(crd)
	w.edit("web", "values: {greeting: one}")
	w.ready("web")
	w.edit("web", "values: {greeting: two}")
	w.ready("web")
}

func TestOddManifestsThatHelmAccepts(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{
		"templates/typed.yaml": "{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: one}}]}",
		"templates/list.yaml":  "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: two, labels: null}}]}",
		"templates/empty.yaml": "# nothing\n---\n\n---\n",
		"templates/odd.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: odd}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {imagePullSecrets: [null], containers: [{name: c, image: {{ .Values.greeting }},
  env: [{name: A, value: a}, {name: A, value: b}], resources: {limits: {cpu: 0.5}}, ports: [{containerPort: 80}]}]}}}}`,
	})
	w.install("web")
	w.edit("web", "values: {greeting: again}")
	w.ready("web")
	w.True(w.exists("ConfigMap", "one") && w.exists("ConfigMap", "two"))
	w.Contains(fmt.Sprint(w.field("Deployment", "odd", "spec.template.spec.containers")), "image:again")
}
