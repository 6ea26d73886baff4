package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestApproveWhatThePlanShowed(t *testing.T) {
	w := shared(t)
	w.install("web")
	w.Contains(w.cli(2, "", "approve", "web"), "needs no approval")
	w.edit("web", manual)
	w.Contains(w.cli(2, "", "approve", "web"), "has no plan waiting")
	w.push(defaults("reviewed"))
	reviewed := w.planned("web").ID
	out := w.cli(1, "", "plan", "web")
	w.Contains(out, "+  greeting: reviewed")
	w.Contains(out, "helm-operator approve web "+reviewed+" -n "+w.ns)
	w.Contains(w.cli(0, "", "why", "web"), "approve web "+reviewed)

	w.commit(defaults("slipped-in"))
	w.Contains(w.cli(1, "", "plan", "web"), "This is not the plan that the operator has published")
	w.Contains(w.cli(1, "", "sync", "web", "--wait"), v1.ReasonAwaitingApproval)
	w.Contains(w.cli(2, "", "approve", "web", reviewed), "not "+reviewed)
	w.cli(0, "", "approve", "web", w.planned("web").ID)
	w.greets("web", "slipped-in")
}

func TestSyncSuspendResumeAndWhy(t *testing.T) {
	w := private(t).start()
	w.install("web", "rollback: {enable: true}, timeout: 60")
	commit := w.commit(defaults("synced"))
	w.Contains(w.cli(0, "", "sync", "web", "--wait"), "deployed at revision 2")
	w.Equal("synced", w.greeting("web"))

	w.cli(0, "", "suspend", "--all")
	w.commit(rig.Files{"templates/hook.yaml": hookPod("pre-upgrade", "hook"), "values.yaml": defaults("synced")["values.yaml"] + "hook: failing\n"})
	w.Contains(w.cli(1, "", "sync", "helmrelease/web", "--wait"), v1.ReasonSuspended)
	w.Contains(w.cli(0, "", "why", "web"), "helm-operator resume web")
	w.cli(0, "", "resume", "web")
	w.reports("web", "RolledBack")
	w.Contains(w.cli(1, "", "sync", "web", "--wait"), "hook Pod "+w.ns+"/web-pre-upgrade failed")
	why := w.cli(0, "", "why", "web")
	for _, part := range []string{chartPath + " in " + w.repo.URL, commit[:7] + "; last tried", "last words of main", "failed", "rollback", "has given up"} {
		w.Contains(why, part)
	}
	w.LessOrEqual(strings.Count(why, "\n"), 23)

	w.apply("twin", "releaseName: web")
	w.reports("twin", v1.ReasonReleaseClaimConflict)
	w.Contains(w.cli(0, "", "why", "twin", "-o", "yaml"), "claimed by HelmRelease "+w.ns+"/web")
	w.Contains(w.cli(2, "", "why", "absent"), `there is no HelmRelease "absent"`)
	w.Contains(w.cli(2, "", "sync"), "name a HelmRelease")
}

func TestGetAsAKubectlPlugin(t *testing.T) {
	w := shared(t)
	w.Contains(w.cli(0, "", "get"), "No HelmReleases found")
	w.install("web")
	plugins := t.TempDir()
	w.NoError(errors.Join(os.Symlink(plainBinary, filepath.Join(plugins, "kubectl-helm_operator")), os.Symlink(plainBinary, filepath.Join(plugins, "kubectl_complete-helm_operator"))))
	kubectl := func(args ...string) *exec.Cmd {
		command := w.cluster.Prepare(must(rig.Program("kubectl")), args...)
		command.Env = append(command.Env, "PATH="+plugins)
		return command
	}
	output := func(args ...string) string { return string(must(kubectl(args...).Output())) }
	w.Regexp(`(?m)^`+w.ns+` +web +(flux-v1 +)?True +Succeeded +`+w.first[:7]+` `, output("helm-operator", "get", "-A", "--context=local"))
	w.Contains(output("helm-operator"), "kubectl helm-operator [command]")
	w.Contains(output("helm-operator", "sync", "--help"), "kubectl helm-operator sync web --wait")
	w.Contains(output("__complete", "helm-operator", "why", "-n", w.ns, ""), "web\n")
	w.Contains(w.cli(0, "", "completion", "zsh"), "#compdef")

	var list v1.HelmReleaseList
	w.NoError(json.Unmarshal([]byte(w.cli(0, "", "get", "-o", "json")), &list))
	w.Equal("HelmRelease", list.Items[0].Kind)

	watching := must(rig.StartProcess(kubectl("helm-operator", "get", "-w", "-n", w.ns), filepath.Join(t.TempDir(), "out")))
	t.Cleanup(watching.Kill)
	shows := func(text string) {
		becomes(w, text, true, func() bool { return strings.Contains(watching.Log(), text) })
	}
	shows("revision 1")
	w.push(defaults("watched"))
	shows("revision 2")
	w.delete("web")
	shows("Deleted")
	w.Zero(watching.Terminate())
}
