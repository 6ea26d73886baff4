package cli

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/test/rig"
)

// These tests run plan --offline on a real git repository. test/e2e has those with a cluster.

const ownURL = "https://git.example.com/platform/fleet"

// pullRequest is a work tree whose branch main has the base, with the sample chart in charts/web.
type pullRequest struct {
	*require.Assertions
	t   *testing.T
	dir string
}

func newPullRequest(t *testing.T, base rig.Files) *pullRequest {
	p := &pullRequest{require.New(t), t, t.TempDir()}
	p.git("init", "--initial-branch=main")
	p.git("remote", "add", "origin", "git@git.example.com:platform/fleet.git")
	p.commit(rig.SampleChart().Under("charts/web").With(base))
	p.git("switch", "--create", "change")
	return p
}

func (p *pullRequest) git(args ...string) {
	out, err := exec.Command("git", append([]string{"-C", p.dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...).CombinedOutput()
	p.NoError(err, "%s", out)
}

func (p *pullRequest) write(files rig.Files) { p.NoError(files.Write(p.dir)) }

func (p *pullRequest) commit(files rig.Files) {
	p.write(files)
	p.git("add", "--all")
	p.git("commit", "--message=a change")
}

// run returns both outputs. An argument that begins with ./ is a path in the work tree.
func (p *pullRequest) run(code int, args ...string) (stdout, stderr string) {
	p.t.Helper()
	var out, errs strings.Builder
	a := &app{rules: &clientcmd.ClientConfigLoadingRules{}, out: &screen{Writer: &out}, err: &screen{Writer: &errs}, clock: clock.RealClock{}}
	root := a.root("")
	for i, arg := range args {
		if strings.HasPrefix(arg, "./") {
			args[i] = filepath.Join(p.dir, arg)
		}
	}
	root.SetArgs(append(args, "-n", "shop"))
	err := root.ExecuteContext(p.t.Context())
	got, isCode := errors.AsType[exitCode](err)
	if err != nil && !isCode {
		got = exitTrouble
		errs.WriteString(err.Error())
	}
	p.Equal(code, int(got), "%s%s", out.String(), errs.String())
	return out.String(), errs.String()
}

func (p *pullRequest) plan(code int, args ...string) string {
	p.t.Helper()
	stdout, stderr := p.run(code, append([]string{"plan", "--offline", "--base=main", "--cache-dir="}, args...)...)
	return stdout + stderr
}

// forecasts has each by the name of its HelmRelease.
func (p *pullRequest) forecasts(code int, args ...string) map[string]chartsync.Forecast {
	p.t.Helper()
	stdout, _ := p.run(code, append([]string{"plan", "--offline", "--base=main", "--cache-dir=", "-o", "json"}, args...)...)
	var list []chartsync.Forecast
	p.NoError(json.Unmarshal([]byte(stdout), &list))
	byName := map[string]chartsync.Forecast{}
	for _, f := range list {
		byName[filepath.Base(f.HelmRelease)] = f
	}
	return byName
}

func fluxV1(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: helm.fluxcd.io/v1, kind: HelmRelease, metadata: {name: %s}, spec: {releaseName: %[1]s, chart: {git: %q, path: charts/web}, %s}}\n", name, ownURL, spec)
}

func fluxV2(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s}, spec: {interval: 5m,\n"+
		"  chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}, %s}}\n", name, spec)
}

func object(kind, name, rest string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata:\n  name: %s\n%s\n", kind, name, rest)
}

func valuesMap(name, values string) string {
	return object("ConfigMap", name, fmt.Sprintf("data: {values.yaml: %q}", values))
}

func TestOfflinePlanShowsTheWholeChange(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t, rig.Files{
		"charts/web/templates/more.yaml": "{{ if .Values.data }}" + object("PersistentVolumeClaim", "data", "") + object("ConfigMap", "kept", "  annotations: {helm.sh/resource-policy: keep}") + "{{ end }}",
		"apps/users.yaml": fluxV1("old-api", "valuesFrom: [{configMapKeyRef: {name: shared}}]") + fluxV2("new-api", "valuesFrom: [{kind: ConfigMap, name: shared}]") +
			fluxV1("beside", "valuesFrom: [{chartFileRef: {path: ../../live.yaml}}]") + fluxV1("same", "") + fluxV2("needy", "valuesFrom: [{kind: ConfigMap, name: gone}]"),
		"apps/shared.yaml": valuesMap("shared", "image: web:1"), "live.yaml": "greeting: one",
		"apps/gone.yaml":  fluxV2("db", "values: {data: true}") + fluxV1("orphan", "deletionPolicy: Orphan") + fluxV1("old-db", "") + valuesMap("gone", "{}"),
		"apps/moved.yaml": fluxV2("moved", ""),
	})
	p.Contains(p.plan(0, "-f", "./apps"), "9 HelmReleases: 9 unchanged")

	// What others have merged meanwhile is no part of the change.
	p.git("switch", "main")
	p.commit(rig.Files{"apps/theirs.yaml": fluxV1("theirs", "")})
	p.git("switch", "change")
	p.git("rm", "apps/gone.yaml")
	p.write(rig.Files{"apps/shared.yaml": valuesMap("shared", "image: web:2"), "live.yaml": "greeting: two", "apps/moved.yaml": fluxV2("moved", "targetNamespace: live") + fluxV1("new", "")})
	got := p.forecasts(2, "-f", "./apps")
	summaries := map[string]string{}
	for name, f := range got {
		summaries[name] = headline(&f)
	}
	p.Equal(map[string]string{
		"old-api": "upgrade, 1 to change", "new-api": "upgrade, 1 to change", "beside": "upgrade, 1 to change", "same": "no changes", "needy": "cannot be planned",
		"db": "uninstall, 3 to delete", "old-db": "uninstall, 2 to delete", "orphan": "no changes", "moved": "install, 2 to add, 2 to delete", "new": "install, 2 to add",
	}, summaries)
	p.True(got["same"].SameInputs)
	p.Contains(got["needy"].Error, "this change deletes it from main:apps/gone.yaml:")
	p.Contains(got["orphan"].Notes[0], "left running")
	p.Contains(got["db"].Notes[0], "ConfigMap shop/kept is kept")
	p.Equal([]string{"Deployment shop/new-api"}, got["new-api"].Restarts)

	summary, _, _ := strings.Cut(p.plan(2, "-f", "./apps"), "\n\n")
	for _, part := range []string{"Deleted (5)\n  PersistentVolumeClaim shop/data, with its data\n", "Restarts pods (2)", "web:1 -> web:2 in Deployment shop/old-api and 1 more"} {
		p.Contains(summary, part)
	}
	p.Contains(p.plan(1, "-f", "./apps/gone.yaml"), "uninstall, 3 to delete", "a file that only the base has")
}

func TestOfflinePlanOfAChartInTheWorkTree(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t, rig.Files{
		"apps/all.yaml":                      fluxV1("a", "") + fluxV1("b", "") + fluxV2("versioned", "") + strings.Replace(fluxV1("pinned", ""), "path:", "ref: v1.0.0, path:", 1),
		"charts/web/templates/labelled.yaml": object("ConfigMap", "{{ .Release.Name }}-labelled", "  labels: {helm.sh/chart: 'web-{{ .Chart.Version }}'}"),
	})
	p.write(rig.Files{"charts/web/templates/if.yaml": `{{ if and (.Capabilities.APIVersions.Has "example.com/v1") (semverCompare "<1.31" .Capabilities.KubeVersion.Version) }}` +
		object("ConfigMap", "{{ .Release.Name }}-conditional", "") + "{{ end }}"})
	out := p.plan(1, "-f", "./apps")
	p.Contains(out, "shop/a and 1 more: upgrade, with effects that cannot be seen from here")
	p.Contains(out, "the chart's files change and its version does not")
	p.Contains(out, "shop/pinned: no changes")
	p.Contains(p.plan(1, "-f", "./apps", "--api-versions=example.com/v1/Thing", "--kube-version=1.30"), "# add ConfigMap shop/a-conditional")

	p.write(rig.SampleChart().AtVersion("0.2.0").Under("charts/web"))
	out = p.plan(1, "-f", "./apps")
	p.Contains(out, "# change ConfigMap shop/versioned-labelled: only version labels and checksums")
	p.NotContains(out, "web-0.2.0")
	p.Equal(3, strings.Count(p.plan(1, "-f", "./apps", "--no-fold"), "+    helm.sh/chart: web-0.2.0"))

	// The job's token is in .git.
	p.write(rig.Files{"apps/all.yaml": fluxV1("a", "valuesFrom: [{chartFileRef: {path: ../../.git/config}, targetPath: greeting}]")})
	p.NotContains(p.plan(2, "-f", "./apps"), "git.example.com:platform")
}

func TestOfflinePlanSaysWhatItCannotKnow(t *testing.T) {
	t.Parallel()
	encrypted := func(text string) string {
		return object("Secret", "sealed", "stringData: {values.yaml: 'ENC[AES256_GCM,data:"+text+"]'}\nsops: {version: 3.9.0}")
	}
	releases := func(greeting string) string {
		return fluxV2("sealed", "valuesFrom: [{kind: Secret, name: sealed}]") + fluxV1("plain", "valuesFrom: [{secretKeyRef: {name: plain}}]") +
			fluxV1("random", "values: {random: true, greeting: "+greeting+"}") +
			fluxV1("strict", "values: {strict: true, greeting: "+greeting+"}, valuesFrom: [{secretKeyRef: {name: elsewhere}}]")
	}
	p := newPullRequest(t, rig.Files{
		"charts/web/templates/odd.yaml": `{{ if .Values.strict }}{{ required "a password" .Values.password }}{{ end }}{{ if .Values.random }}` +
			object("Secret", "login", `stringData: {password: {{ randAlphaNum 16 | quote }}, old: {{ lookup "v1" "Secret" "shop" "login" | len | quote }} }`) +
			object("ConfigMap", "job-{{ randAlphaNum 8 | lower }}", `data: {a: "--token={{ randAlphaNum 9 }} --say={{ .Values.greeting }}", at: {{ now | quote }} }`) + "{{ end }}",
		"apps/all.yaml": releases("one"), "apps/secrets.yaml": encrypted("first") + object("Secret", "plain", "stringData: {values.yaml: 'greeting: first-secret'}"),
	})
	p.NotContains(p.plan(0, "-f", "./apps"), "strict: no changes")
	p.write(rig.Files{"apps/all.yaml": releases("two"), "apps/secrets.yaml": encrypted("second") + object("Secret", "plain", "stringData: {values.yaml: 'greeting: second-secret'}")})

	got := p.forecasts(1, "-f", "./apps")
	p.True(got["sealed"].MayChange)
	p.Contains(got["sealed"].Unknown, "Secret shop/sealed is encrypted in the files, so it is left out")
	p.Contains(got["plain"].Objects[0].Diff, "+  greeting: '*** (after)'")
	p.Contains(fmt.Sprint(got["strict"].Unknown), "does not render without the values that are left out")
	p.Equal("2 to change", new(got["random"]).Summary())
	p.Contains(got["random"].Objects[1].Diff, " data:\n-  a: --token=(any) --say=one\n+  a: --token=(any) --say=two\n   at: ")
	p.Contains(fmt.Sprint(got["random"].Unknown), "lookup would find, which here is nothing: Secret shop/login")
	for _, format := range []string{"", "json", "markdown"} {
		out := p.plan(1, "-f", "./apps", "-o", format)
		for _, absent := range []string{"no changes", "first-secret", "second-secret", "ENC["} {
			p.NotContains(out, absent, format)
		}
	}
}

func TestPlanOfAFileThatCannotBeRead(t *testing.T) {
	t.Parallel()
	const broken = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shared}\ndata:\n\ta: b\n"
	p := newPullRequest(t, rig.Files{"apps/web.yaml": fluxV1("web", "valuesFrom: [{configMapKeyRef: {name: shared}}]"), "apps/shared.yaml": valuesMap("shared", "{}")})
	p.write(rig.Files{"apps/shared.yaml": broken})
	for _, flag := range []string{"-f", "-k"} {
		markdown, stderr := p.run(2, "plan", "--offline", "--base=main", flag, "./apps", "-o", "markdown")
		p.Contains(stderr, "apps/shared.yaml:5: error: ", flag)
		p.Regexp(`^## There is no plan\n\n`+"```"+`text\n.*apps/shared.yaml:5: error: `, markdown, flag)
	}
	p.run(0, "lint", "-f", "./apps")

	// The change that mends it can be planned.
	p.commit(nil)
	p.write(rig.Files{"apps/shared.yaml": valuesMap("shared", "greeting: mended")})
	p.Regexp(`(?s)\+  greeting: mended.*the base has a mistake.*HEAD:apps/shared.yaml:5`, p.plan(1, "-f", "./apps", "--base=HEAD"))

	p.write(rig.Files{"apps/twice.yaml": valuesMap("shared", "greeting: other")})
	p.Contains(p.plan(2, "-f", "./apps"), "it is defined twice")
	p.Contains(p.plan(2, "-f", "./absent"), "does not exist, here or in the base")
	p.Contains(p.plan(2, "-f", "./apps", "--base=mian"), "neither a folder nor a commit")
}

func TestPlanFollowsKustomizeAndFlux(t *testing.T) {
	t.Parallel()
	patch := func(replicas string) string {
		return "apiVersion: helm.fluxcd.io/v1\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  values: {replicas: " + replicas + "}\n"
	}
	p := newPullRequest(t, rig.Files{
		"clusters/live/apps.yaml": `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system}, spec: {
			path: ./apps/live, targetNamespace: live, sourceRef: {kind: GitRepository, name: flux-system},
			postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: absent}]}}}`,
		"clusters/live/settings.yaml":  object("ConfigMap", "settings", "  namespace: flux-system\ndata: {region: north}"),
		"apps/base/kustomization.yaml": "resources: [web.yaml]",
		"apps/base/web.yaml":           fluxV1("web", `valuesFrom: [{configMapKeyRef: {name: values}}], values: {image: "${registry}/web"}`),
		"apps/live/kustomization.yaml": "resources: [../base]\npatches: [{path: ../patch.yaml}]\n" +
			"configMapGenerator: [{name: values, files: [values.yaml], options: {disableNameSuffixHash: true}}]",
		"apps/patch.yaml": patch("2"), "apps/live/values.yaml": "greeting: hello ${region}",
	})
	_, stderr := p.run(0, "lint", "-f", "./apps")
	p.Contains(stderr, "1 HelmRelease read, 0 errors")
	p.plan(0, "-k", "./clusters/live")

	p.write(rig.Files{"apps/patch.yaml": patch("3"), "apps/live/values.yaml": "greeting: bye ${region}"})
	out := p.plan(1, "-k", "./clusters/live")
	for _, part := range []string{"live/web: upgrade, 2 to change", "+  greeting: bye north", "+  replicas: 3", "the value of ${registry}"} {
		p.Contains(out, part)
	}
	out = p.plan(1, "-k", "./apps/live", "--substitute=region=south", "--substitute=registry=r")
	p.Contains(out, "+  greeting: bye south")
	p.NotContains(out, "${")
	p.Regexp(`(?s)touches apps/patch.yaml, where this HelmRelease is a kustomize patch.*use -k in place of -f`, p.plan(2, "-f", "./apps"))

	p.write(rig.Files{"apps/base/web.yaml": "apiVersion: helm.fluxcd.io/v1\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  chart: {git: 'https://a.example.com/b'}\n  wiat: true\n"})
	findings, _ := p.run(1, "lint", "-k", "./apps/live")
	p.Contains(findings, "apps/base/web.yaml:6: error: unknown field spec.wiat")

	outside := filepath.Join(t.TempDir(), "token")
	p.NoError(errors.Join(os.WriteFile(outside, []byte("greeting: stolen"), 0o600), os.Symlink(outside, filepath.Join(p.dir, "apps/live/link"))))
	for _, file := range []string{"link", "../../.git/config"} {
		p.write(rig.Files{"apps/live/kustomization.yaml": "configMapGenerator: [{name: values, files: [values.yaml=" + file + "]}]"})
		p.Regexp(`apps/live/kustomization.yaml:1: error: .*is not a file of the work tree`, p.plan(2, "-k", "./apps/live"))
	}
}

func TestPlanOfAChangedSourceKeepsItsCharts(t *testing.T) {
	t.Parallel()
	var downloads atomic.Int32
	archives, index := map[string][]byte{}, "apiVersion: v1\nentries:\n  hello:\n"
	for name, greeting := range map[string]string{"stable": "hello", "next": "ahoy"} {
		archive, err := rig.SampleChart().AtVersion("1.0.0-" + name).With(rig.Files{"values.yaml": "{image: web, replicas: 1, greeting: " + greeting + "}"}).Archive()
		require.NoError(t, err)
		archives[name] = archive
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, file := filepath.Split(r.URL.Path)
		name = strings.Trim(name, "/")
		if file == "index.yaml" {
			fmt.Fprintf(w, "%s  - {name: hello, version: 1.0.0-%s, urls: [hello.tgz], digest: %x}\n", index, name, sha256.Sum256(archives[name]))
			return
		}
		downloads.Add(1)
		_, _ = w.Write(archives[name])
	}))
	defer server.Close()
	repository := func(name string) string {
		return fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {url: '%s/%s'}}", server.URL, name)
	}
	release := strings.Replace(fluxV2("web", ""), "./charts/web, sourceRef: {kind: GitRepository, name: flux-system}", "hello, version: '>0.0.0-0', sourceRef: {kind: HelmRepository, name: charts}", 1)
	p := newPullRequest(t, rig.Files{
		"old/web.yaml": release, "old/source.yaml": repository("stable"),
		"new/web.yaml": release, "new/source.yaml": repository("next"), "cache/theirs.tgz": "",
	})
	p.plan(0, "-f", "./new")
	p.Zero(downloads.Load(), "equal inputs are not fetched")
	for range 2 {
		out := p.plan(1, "-f", "./new", "--base", "./old", "--cache-dir", "./cache")
		p.Contains(out, "at 1.0.0-next, from 1.0.0-stable")
		p.Contains(out, "+  greeting: ahoy")
		p.EqualValues(2, downloads.Load())
	}
	kept, err := filepath.Glob(filepath.Join(p.dir, "cache", "chart-*"))
	p.NoError(errors.Join(err, os.Rename(kept[0], kept[1])))
	p.Contains(p.plan(1, "-f", "./new", "--base", "./old", "--cache-dir", "./cache"), "+  greeting: ahoy")
	p.EqualValues(4, downloads.Load(), "a file with another content is not used")
	p.FileExists(filepath.Join(p.dir, "cache", "theirs.tgz"))
}
