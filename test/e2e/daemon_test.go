package e2e

import (
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/test/rig"
)

func TestStartupErrorsAreOneLine(t *testing.T) {
	w := isolated(t)
	failsWith := func(code int, advice string, args ...string) {
		t.Helper()
		command := exec.Command(plainBinary, append([]string{"--listen=127.0.0.1:0", "--cache-dir=" + t.TempDir()}, args...)...)
		command.Env = []string{"HOME=" + t.TempDir()}
		out, err := command.CombinedOutput()
		exit, ok := errors.AsType[*exec.ExitError](err)
		w.True(ok, "%v: %s", args, out)
		w.Equal(code, exit.ExitCode(), "%s", out)
		w.Contains(string(out), advice)
		w.Equal(1, strings.Count(string(out), "\n"), "%s", out)
	}
	kubeconfig := "--kubeconfig=" + w.cluster.Kubeconfig
	failsWith(2, "unknown flag: --wrokers (see --help)", "--wrokers=2")
	failsWith(1, "no cluster is configured: pass --kubeconfig")
	failsWith(1, "check --kubeconfig", "--kubeconfig=/no/such/file")

	closed, err := rig.FreeAddress()
	w.NoError(err)
	failsWith(1, "cannot reach the cluster at https://"+closed+": check --kubeconfig and --master", kubeconfig, "--master=https://"+closed)

	stranger := rest.CopyConfig(w.cluster.Config)
	stranger.BearerToken = "wrong"
	file := t.TempDir() + "/kubeconfig"
	w.NoError(rig.WriteKubeconfig(file, stranger))
	failsWith(1, "refuses the operator's credentials", "--kubeconfig="+file)

	failsWith(1, "no HelmRelease CRD: run kubectl apply -f deploy/crds.yaml", kubeconfig)
	w.NoError(w.cluster.InstallCRD(w.ctx))
	failsWith(1, "create it or set --claim-namespace", kubeconfig, "--claim-namespace=absent")
	w.start()
	failsWith(1, "give this one its own --cache-dir", kubeconfig, "--cache-dir="+w.operator.Dir+"/cache")
	failsWith(1, "set --listen to a free address", kubeconfig, "--listen="+strings.TrimPrefix(w.operator.URL, "http://"))
}

func TestRoutesLogsAndMetrics(t *testing.T) {
	w := private(t, "--log-format=json", "--tiller-namespace=kube-system", "--enabled-helm-versions=v2,v3").start()
	for _, route := range []struct{ method, path string }{
		{http.MethodGet, "/healthz"}, {http.MethodGet, "/readyz"}, {http.MethodPost, "/api/v1/sync-git"},
	} {
		body, err := w.operator.Request(route.method, route.path)
		w.NoError(err)
		w.Equal("OK", body)
	}
	_, err := w.operator.Request(http.MethodGet, "/debug/pprof/")
	w.ErrorContains(err, "404")

	w.install("web")
	w.metricBecomes(1, "release_condition_info", `condition="Released"`, `release_name="web"`)
	w.Equal(1, w.metric("release_count"))
	w.Equal(1, w.actions("web", "install"))
	w.edit("web", "chart: {ref: nowhere}")
	w.metricBecomes(-1, "release_condition_info", `condition="Released"`)

	w.delete("web")
	becomes(w, "series of the deleted release", false, func() bool {
		text, err := w.operator.Request(http.MethodGet, "/metrics")
		w.NoError(err)
		return strings.Contains(text, `release_name="web"`)
	})
	for line := range strings.Lines(w.operator.Log()) {
		w.True(json.Valid([]byte(line)), line)
	}
}

func TestSIGTERMEndsAWaitAndTheNextStartCarriesOn(t *testing.T) {
	w := private(t).raced().start()
	w.apply("web", "wait: true, values: {image: missing}")
	becomes(w, "the Deployment exists", true, func() bool { return w.exists("Deployment", "web") })
	deployment := w.uid("Deployment", "web")

	w.Zero(w.operator.Terminate())
	w.Equal("1:failed", w.history("web"), "nothing stays pending")
	w.Zero(w.mirrorFolders())

	w.edit("web", "values: {image: present}")
	w.start().ready("web")
	w.Equal(deployment, w.uid("Deployment", "web"))
}
