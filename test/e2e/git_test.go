package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestGitChartIsInstalledAndHelmReadsIt(t *testing.T) {
	w := shared(t)
	_, err := w.cluster.Kubectl(w.manifest("web", "releaseName: null, values: {greeting: hi}"), "apply", "-n", w.ns, "-f", "-")
	w.NoError(err)
	w.kubectl("wait", "--for=condition=Ready", "--timeout=2m", "helmreleases.helm.fluxcd.io/web")

	release, hr := w.ns+"-web", w.helmRelease("web")
	w.Equal("ChartFetched=True Deployed=True Ready=True Released=True", conditions(hr))
	hr.Status.Conditions = nil
	w.Equal(v1.HelmReleaseStatus{
		ObservedGeneration: 1, Phase: v1.PhaseSucceeded, ReleaseName: release, ReleaseNamespace: w.ns,
		ReleaseStatus: "deployed", Revision: w.first, LastAttemptedRevision: w.first,
	}, hr.Status)
	w.Equal("hi", w.greeting(release))
	w.event("web", "Normal", "ReleaseSynced", "is deployed at revision 1")
	w.Regexp(`NAME +RELEASE +PHASE +RELEASESTATUS +MESSAGE +AGE +READY\n.* True\b`, w.kubectl("get", "hrs"))

	w.Regexp(release+`\s+`+w.ns+`\s+1\s.*deployed\s+hello-0.1.0`, w.helm("list"))
	w.Contains(w.helm("history", release), "Install complete")
	w.Equal("greeting: hi\n", w.helm("get", "values", release, "-o", "yaml"))
	manifest := w.helm("get", "manifest", release)
	w.Equal(strings.TrimSpace(w.helm("template", release, w.chartDir(), "--set", "greeting=hi")), strings.TrimSpace(manifest))
	w.NotContains(manifest, v1.AntecedentAnnotation)
	w.Equal(w.ns+":helmrelease/web", w.get("Deployment", release).GetAnnotations()[v1.AntecedentAnnotation])
}

func TestCommitToATemplateOrValuesUpgrades(t *testing.T) {
	w := shared(t)
	w.install("web")
	for i, change := range []rig.Files{defaults("changed"), {"templates/extra.yaml": template("ConfigMap", "extra")}} {
		commit := w.push(change)
		w.Equal(commit, w.released("web", commit).Status.LastAttemptedRevision)
		w.Len(w.records("web"), i+2)
	}
	w.Equal("changed", w.greeting("web"))
	w.True(w.exists("ConfigMap", "extra"))

	w.runGit("rm", chartPath+"/templates/extra.yaml")
	w.released("web", w.push(nil))
	w.False(w.exists("ConfigMap", "extra"))
}

func TestPollFindsACommit(t *testing.T) {
	w := private(t, "--git-poll-interval=200ms").raced().start()
	w.install("web")
	w.released("web", w.commit(defaults("polled")))
	w.Equal("polled", w.greeting("web"))
}

func TestNothingNewMeansNoWrite(t *testing.T) {
	w := private(t, "--charts-sync-interval=100ms")
	proxy := w.throughProxy()
	w.commit(rig.Files{"templates/random.yaml": template("Secret", "random", "stringData: {key: {{ randAlpha 12 }} }")})
	w.start()
	hr := w.install("web")
	w.event("web", "Normal", "ReleaseSynced", "")
	ticks := func() {
		target := w.actions("web", "sync") + 10
		w.actionsReach("web", "sync", target)
	}
	ticks()

	var reads, writes atomic.Int64
	proxy.Judge(func(r *http.Request) rig.Fate {
		if r.Method != http.MethodGet {
			writes.Add(1)
		} else if r.URL.Query().Get("watch") == "" {
			reads.Add(1)
		}
		return rig.Forward
	})
	packs := w.git.Packs.Load()
	w.idlePasses("web")
	becomes(w, "the commits elsewhere were fetched", true, func() bool { return w.git.Packs.Load() > packs })
	ticks()
	w.Zero(reads.Load(), "an idle pass makes no request")

	w.operator.Kill()
	w.start()
	ticks()
	w.Zero(writes.Load())
	w.Equal(hr.ResourceVersion, w.helmRelease("web").ResourceVersion)
	w.Equal("1:deployed", w.history("web"))
}

func TestChangedSourceIsReleasedAtOnce(t *testing.T) {
	w := private(t).start()
	w.install("web")
	// One new revision per change shows that none was made from the old clone.
	revisions := 1
	expect := func(commit, greeting string) {
		t.Helper()
		w.released("web", commit)
		revisions++
		w.Equal(greeting, w.greeting("web"))
		w.Len(w.records("web"), revisions)
		w.Equal(1, w.metric("git_clones"))
		becomes(w, "mirrors on disk", 1, w.mirrorFolders)
	}

	var commit string
	w.repo, commit = w.newRepo("fork", defaults("url"))
	w.edit("web", "chart: {git: %q}, values: {replicas: 2}", w.repo.URL)
	expect(commit, "url")

	commit = w.commitAt("other", rig.SampleChart().With(defaults("path")))
	w.edit("web", "chart: {path: other}, values: {replicas: 3}")
	expect(commit, "path")

	w.runGit("switch", "--create", "next")
	commit = w.commitAt("other", defaults("branch"))
	w.edit("web", "chart: {ref: next}, values: {replicas: 4}")
	expect(commit, "branch")

	w.runGit("switch", "--orphan", "unrelated")
	commit = w.commitAt("other", rig.SampleChart().With(defaults("unrelated")))
	w.edit("web", "chart: {ref: unrelated}")
	expect(commit, "unrelated")

	commit = w.commitAt("other", defaults("forced"), "--amend")
	w.NoError(w.operator.SyncGit())
	expect(commit, "forced")

	tagged := w.commitAt("other", defaults("tag"))
	w.runGit("tag", "--annotate", "--message=one", "v1")
	pinned := w.commitAt("other", defaults("commit"))
	w.commitAt("other", defaults("later"))
	w.edit("web", "chart: {ref: v1}")
	expect(tagged, "tag")
	w.edit("web", "chart: {ref: %q}", pinned)
	expect(pinned, "commit")
}

func TestBrokenSourceLeavesTheReleaseAlone(t *testing.T) {
	w := private(t, "--git-timeout=3s").start()
	w.install("web")
	closed, err := rig.FreeAddress()
	w.NoError(err)
	w.git.Intercept(func(rw http.ResponseWriter, r *http.Request, git http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/silent/") {
			rig.Stall(rw, r, git)
		} else {
			git.ServeHTTP(rw, r)
		}
	})
	w.commitAt("broken", rig.Files{"Chart.yaml": "name: [unclosed"})
	w.commitAt("needy", rig.Files{"Chart.yaml": "{apiVersion: v2, name: needy, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}"})

	for _, broken := range []struct{ url, ref, path, cause string }{
		{"http://user:hunter2-secret@" + closed + "/charts", "master", chartPath, "connection refused"},
		{w.git.URL + "/silent", "master", chartPath, "the server sent nothing for 3s"},
		{w.git.URL + "/absent", "master", chartPath, "repository not found"},
		{w.repo.URL, "mian", chartPath, `ref "mian" not found in ` + w.repo.URL + " (branches: master)"},
		{w.repo.URL, "master", "charts/helo", "there is no folder charts/helo (folders: charts/hello)"},
		{w.repo.URL, "master", "broken", "Chart.yaml: at or after line 1"},
		{w.repo.URL, "master", "needy", "depends on db 1.0.0"},
	} {
		w.edit("web", "chart: {git: %q, ref: %s, path: %s}, values: {greeting: changed}", broken.url, broken.ref, broken.path)
		hr := w.reports("web", "ChartFetchFailed", broken.cause)
		w.Equal("ChartFetched=False Deployed=True Ready=False Reconciling=True Released=False", conditions(hr))
		w.Equal(w.first, hr.Status.Revision)
		w.Equal("1:deployed", w.history("web"))
		w.Equal("hello", w.greeting("web"))
		w.NotContains(fmt.Sprint(hr.Status), "hunter2")
	}
	w.event("web", "Warning", "FailedReleaseSync", "connection refused")
	w.NotContains(w.operator.Log(), "hunter2")

	w.edit("web", "chart: {path: %s}", chartPath)
	w.ready("web")
	w.Equal("changed", w.greeting("web"))
}

func TestDeletionLeavesNothing(t *testing.T) {
	w := private(t).start()
	nothingOf := func(release string) {
		t.Helper()
		w.gone("HelmRelease", release)
		w.False(w.exists("Deployment", release))
		w.False(w.exists("ConfigMap", release))
		w.Empty(w.history(release))
	}
	noClones := func() {
		t.Helper()
		w.Empty(w.claims())
		w.Zero(w.metric("git_clones"))
		w.Zero(w.metric("git_mirrors"))
		becomes(w, "mirrors on disk", 0, w.mirrorFolders)
	}
	w.install("a")
	w.install("b")
	w.released("a", w.push(defaults("again")))
	w.Equal([]int{2, 1, 1}, []int{w.metric("git_clones"), w.metric("git_mirrors"), w.mirrorFolders()})

	w.remove("HelmRelease", "a")
	nothingOf("a")
	w.Equal([]int{1, 1, 1}, []int{w.metric("git_clones"), w.metric("git_mirrors"), w.mirrorFolders()})
	w.Equal("chart:b release:b", w.claims())
	w.remove("HelmRelease", "b")
	nothingOf("b")
	noClones()

	// Deletion needs no chart, so git may be down too.
	w.install("c")
	w.operator.Kill()
	w.git.Intercept(rig.Stall)
	w.remove("HelmRelease", "c")
	w.Equal(1, w.mirrorFolders())
	w.start()
	nothingOf("c")
	noClones()
}

func TestInvalidSpecIsStalled(t *testing.T) {
	w := shared(t)
	w.apply("web", "releaseName: Not_A_Name")
	hr := w.reports("web", v1.ReasonInvalidSpec, "cannot name a Helm release")
	w.Equal("Ready=False Released=False Stalled=True", conditions(hr))
	w.Empty(hr.Finalizers)
	w.Empty(w.claims())
}
