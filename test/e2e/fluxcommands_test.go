package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/test/rig"
)

// failingUpgradeHook fails every upgrade while the value "hook" is "failing".
var failingUpgradeHook = rig.Files{"templates/hook.yaml": hookPod("pre-upgrade", "hook")}

// stallUpgrade leaves a release that has failingUpgradeHook with a failed revision and no retries.
func (w *world) stallUpgrade(name string) {
	w.t.Helper()
	w.fluxEdit(name, "values: {hook: failing}")
	w.fluxReason(name, "Stalled", "RetriesExceeded")
}

// fluxReconcileStalled runs `flux reconcile` until the operator has handled the request. On a
// stalled HelmRelease the command itself waits out its timeout, under helm-controller too.
func (w *world) fluxReconcileStalled(name string, flags ...string) {
	w.t.Helper()
	before := w.fluxGet(name).Status.LastHandledReconcileAt
	command := w.cluster.Prepare(must(rig.Program("flux")), append([]string{"--namespace=" + w.ns, "reconcile", "helmrelease", name}, flags...)...)
	defer must(rig.StartProcess(command, filepath.Join(w.t.TempDir(), "out"))).Kill()
	becomes(w, "the request is handled", true, func() bool { return w.fluxGet(name).Status.LastHandledReconcileAt != before })
}

func TestTheFluxCLIWorksWithTheOperator(t *testing.T) {
	w := shared(t)
	w.fluxApply("web", "", failingUpgradeHook)
	w.fluxReady("web")
	w.Regexp(`web\s+0\.1\.0\s+False\s+True\s`, w.flux("get", "helmreleases"))
	// The tree of a HelmRelease is part of its Kustomization's.
	w.create(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
		spec: {interval: 1h, prune: false, sourceRef: {kind: GitRepository, name: apps}}}`)
	w.kubectl("patch", "kustomization", "apps", "--subresource=status", "--type=merge",
		`--patch={"status": {"inventory": {"entries": [{"id": "`+w.ns+`_web_helm.toolkit.fluxcd.io_HelmRelease", "v": "v2"}]}}}`)
	w.Contains(w.flux("tree", "kustomization", "apps"), "Deployment/"+w.ns+"/web")
	w.Regexp(`(?s)HelmRelease:\s+web.*Revision:\s+0\.1\.0.*HelmRepository:\s+web`, w.flux("trace", "configmap", "web"))
	becomes(w, "the Event", true, func() bool {
		out, _ := w.cluster.Flux("--namespace="+w.ns, "events", "--for=HelmRelease/web") // It fails while there is none.
		return strings.Contains(out, "InstallSucceeded")
	})

	reconcile := []string{"reconcile", "helmrelease", "web", "--timeout=1m"}
	w.Contains(w.flux(reconcile...), "applied revision 0.1.0")
	w.Len(w.records("web"), 1)
	w.flux(append(reconcile, "--force")...)
	w.flux(reconcile...)
	w.Len(w.records("web"), 2, "a force makes exactly one revision")

	w.flux("suspend", "helmrelease", "web")
	w.fluxEdit("web", "values: {greeting: resumed}")
	w.fluxRequest("web")
	w.Regexp(`web\s+0\.1\.0\s+True\s`, w.flux("get", "helmreleases"))
	w.Equal("hello", w.greeting("web"))
	w.Contains(w.flux("resume", "helmrelease", "web", "--timeout=1m"), "applied revision 0.1.0")
	w.Equal("resumed", w.greeting("web"))

	w.stallUpgrade("web")
	w.fluxReconcileStalled("web")
	w.Contains(w.flux("get", "helmreleases"), "web-pre-upgrade")
	w.Len(w.records("web"), 4, "a request alone is no retry")
	w.fluxReconcileStalled("web", "--reset")
	w.fluxReason("web", "Stalled", "RetriesExceeded")
	w.Len(w.records("web"), 5)
}

func TestCommandsOnAFluxV2HelmRelease(t *testing.T) {
	w := shared(t)
	file := func(annotations, values string) string {
		return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, annotations: {%s}},
spec: {interval: 1h, chart: {spec: {chart: hello, sourceRef: {kind: HelmRepository, name: web}}}, values: {%s}}}`, annotations, values)
	}
	w.fluxApply("web", "", failingUpgradeHook)
	w.fluxReady("web")
	w.Regexp(`^NAME +READY +STATUS +REVISION .*\nweb +True +Succeeded +0\.1\.0 `, w.cli(0, "", "get"))
	w.Empty(w.forecast(0, file("", "")).Action)
	forecast := w.forecast(1, file("helm.fluxcd.io/approval: Manual", "greeting: reviewed"))
	w.Equal([]string{"waits for approval"}, forecast.Waits)
	w.Contains(forecast.Objects[0].Diff, "+  greeting: reviewed")

	w.fluxPatch("web", "{metadata: {annotations: {helm.fluxcd.io/approval: Manual}}, spec: {values: {greeting: reviewed}}}")
	w.fluxReason("web", "Ready", "AwaitingApproval")
	w.Contains(w.cli(0, "", "why", "web"), "approve web "+forecast.ID)
	w.cli(0, "", "approve", "web", forecast.ID)
	w.greets("web", "reviewed")
	w.fluxPatch("web", "{metadata: {annotations: {helm.fluxcd.io/approval: null}}}")

	w.cli(0, "", "suspend", "web")
	w.Contains(w.cli(1, "", "sync", "web", "--wait"), "Suspended")
	w.cli(0, "", "resume", "web")
	w.Contains(w.cli(0, "", "sync", "web", "--wait"), "Succeeded")
	w.stallUpgrade("web")
	w.Contains(w.cli(0, "", "why", "web"), "The retries are used up")
	w.Contains(w.cli(1, "", "sync", "web", "--wait"), "web-pre-upgrade")
	w.Len(w.records("web"), 4, "sync starts the retries over")

	w.install("web", "releaseName: other")
	w.Regexp(`(?m)^web +flux-v1 +True .*\nweb +flux-v2 +False `, w.cli(0, "", "get"))
	w.Contains(w.cli(2, "", "suspend", "web"), "choose one with --api")
	w.Contains(w.cli(0, "", "why", "web", "--api=flux-v2"), "sync web --wait -n "+w.ns+" --api flux-v2")
	w.Equal("helmrelease.helm.toolkit.fluxcd.io/web\n", w.cli(0, "", "get", "-o", "name", "helmrelease.helm.toolkit.fluxcd.io/web"))
}

// A status that the operator wrote before it stopped stands in for helm-controller's.
func TestPreflightOnlyReads(t *testing.T) {
	const password = "correct-horse-battery"
	w := private(t, "--apis=flux-v2").start()
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: " + password})
	w.fluxApply("same", "valuesFrom: [{kind: Secret, name: values}]")
	for _, name := range []string{"edited", "failed", "paused", "unread", "wrong"} {
		w.fluxApply(name, "", failingUpgradeHook)
	}
	for _, name := range []string{"same", "edited", "failed", "paused", "unread", "wrong"} {
		w.fluxReady(name)
	}
	w.stallUpgrade("failed")
	w.NoError(stopCleanly(w.operator))

	proxy, err := w.cluster.StartProxy(t.TempDir())
	w.NoError(err)
	t.Cleanup(proxy.Stop)
	var methods sync.Map
	proxy.Judge(func(r *http.Request) rig.Fate {
		methods.Store(r.Method, r.URL.Path)
		return rig.Forward
	})
	preflight := func(code int, args ...string) string {
		return w.cli(code, "", append([]string{"preflight", "--kubeconfig=" + proxy.Kubeconfig, "--flux-namespace=" + w.ns}, args...)...)
	}
	w.Contains(preflight(0), "6 untouched, 0 changed")

	w.create(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller}, spec: {replicas: 0, selector: {matchLabels: {app: hc}},
template: {metadata: {labels: {app: hc}}, spec: {containers: [{name: manager, image: registry.example.com/fluxcd/helm-controller,
args: [--no-cross-namespace-refs, --default-service-account=deployer, --snapshot-digest-algo=sha512, --enable-leader-election]}]}}}}`)
	w.create(fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: helm-controller-leader-election},
spec: {holderIdentity: pod, leaseDurationSeconds: 600, renewTime: %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro)))
	w.fluxEdit("edited", "values: {greeting: edited}")
	w.fluxEdit("paused", "{suspend: true, values: {greeting: edited}}")
	w.fluxEdit("same", "dependsOn: [{name: paused}]")
	w.fluxEdit("unread", "valuesFrom: [{kind: Secret, name: absent}]")
	w.fluxPatch("wrong", "{metadata: {annotations: {helm.fluxcd.io/approval: manual}}}")
	w.fluxCreate("twin", "{releaseName: same, chartRef: {kind: OCIRepository, name: any}}")
	w.fluxCreate("foreign", "chartRef: {kind: OCIRepository, name: any, namespace: default}")

	out := preflight(2, "-o", "json")
	w.NotContains(out, password)
	var report view.PreflightReport
	w.NoError(json.Unmarshal([]byte(out), &report))
	rows := map[string]string{}
	for _, row := range report.HelmReleases {
		rows[strings.TrimPrefix(row.HelmRelease, w.ns+"/")] = fmt.Sprintf("%s %s: %s", row.Verdict, row.Action, row.Why)
	}
	for name, want := range map[string]string{
		"same": "^untouched : $", "edited": "^changed upgrade: the values", "failed": "^untouched : it stays stalled", "paused": "^untouched : it is suspended",
		"unread": "^unknown .*absent", "wrong": "^refused .*helm.fluxcd.io/approval", "twin": "^refused .*is claimed by", "foreign": "^refused .*cross-namespace",
	} {
		w.Regexp(want, rows[name], "%s in %s", name, out)
	}
	w.Equal([]string{"--no-cross-namespace-refs", "--default-service-account=deployer"}, report.Controllers[0].CarryOver)
	w.Equal("--snapshot-digest-algo", report.Controllers[0].Refused[0].Flag)
	w.Equal([]string{w.ns + "/helm-controller-leader-election"}, report.LiveLeases)
	w.Empty(report.Unchecked)
	w.Contains(w.cli(0, "", "why", "edited"), "Wait for helm-controller")
	for method, path := range methods.Range {
		w.Equal(http.MethodGet, method, path)
	}
}
