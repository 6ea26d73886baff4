package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

// subchart renders one ConfigMap that tells its version and its setting.
func subchart(name, version string) rig.Files {
	return rig.Files{
		"Chart.yaml":  fmt.Sprintf("{apiVersion: v2, name: %s, version: %s}", name, version),
		"values.yaml": "{setting: default, exports: {shared: {imported: from-" + name + "}}}",
		"templates/config.yaml": template("ConfigMap", "{{ .Release.Name }}-{{ .Chart.Name }}",
			"data: {version: {{ .Chart.Version | quote }}, setting: {{ .Values.setting | quote }}, global: {{ (.Values.global).name | quote }} }"),
	}
}

func dependsOn(dependencies ...string) rig.Files {
	return rig.Files{"Chart.yaml": "{apiVersion: v2, name: hello, version: 0.1.0, dependencies: [" + strings.Join(dependencies, ", ") + "]}"}
}

// helmAtHome runs the CLI with a list of repositories that no other test shares.
func (w *world) helmAtHome(home string, args ...string) {
	w.t.Helper()
	w.helm(append(args, "--repository-config="+filepath.Join(home, "repositories.yaml"), "--repository-cache="+filepath.Join(home, "cache"))...)
}

// rendersAsHelm compares the release with what `helm dependency build` and
// `helm template` make of a copy of the work tree.
func (w *world) rendersAsHelm(home string, values ...string) {
	w.t.Helper()
	tree := w.t.TempDir()
	w.NoError(os.CopyFS(tree, os.DirFS(w.repo.Dir)))
	chart := filepath.Join(tree, chartPath)
	w.helmAtHome(home, "dependency", "build", chart, "--plain-http")
	w.Equal(strings.TrimSpace(w.helm(append([]string{"template", "web", chart}, values...)...)), strings.TrimSpace(w.helm("get", "manifest", "web")))
}

func TestDependenciesRenderAsWithHelm(t *testing.T) {
	w := shared(t)
	home, repo, registry := t.TempDir(), w.chartRepo(), w.newRegistry("", "")
	registry.Start()
	repo.publish(subchart("db", "1.0.0"), subchart("db", "1.2.0"), subchart("db", "2.0.0"), subchart("tagged", "1.0.0"))
	w.helm("push", registry.pack(subchart("queue", "3.1.0")), registry.oci(), "--plain-http")
	w.helmAtHome(home, "repo", "add", "own", repo.URL)

	w.commitAt("charts/local", subchart("local", "0.5.0"))
	w.commitAt("libraries/common", rig.Files{
		"Chart.yaml": "{apiVersion: v2, name: common, version: 1.0.0, type: library}", "templates/_name.tpl": `{{ define "common.name" }}from-library{{ end }}`,
	})
	stale := must(os.ReadFile(repo.pack(subchart("stale", "0.0.1"))))
	w.commit(dependsOn(
		fmt.Sprintf("{name: db, version: ^1, repository: %q, import-values: [shared]}", repo.URL),
		fmt.Sprintf("{name: db, alias: newer, version: 2.0.0, repository: %q}", repo.URL),
		fmt.Sprintf("{name: db, alias: optional, version: 2.0.0, repository: %q, condition: optional.enabled}", repo.URL),
		fmt.Sprintf("{name: tagged, version: 1.0.0, repository: %q, tags: [extras]}", repo.URL),
		fmt.Sprintf("{name: queue, version: 3.x, repository: %q}", registry.oci()),
		"{name: local, version: 0.x, repository: 'file://../local'}",
		"{name: common, version: 1.0.0, repository: 'file://../../libraries/common'}",
		"{name: vendored, version: 1.0.0}",
	).With(subchart("vendored", "1.0.0").Under("charts/vendored")).With(rig.Files{
		"charts/stale-0.0.1.tgz": string(stale),
		"templates/own.yaml":     template("ConfigMap", `{{ include "common.name" . }}`, "data: {imported: {{ .Values.imported }} }"),
	}))

	w.install("web", "values: {global: {name: all}, newer: {setting: set}, optional: {enabled: false}, tags: {extras: false}}")
	w.rendersAsHelm(home, "--set=global.name=all,newer.setting=set,optional.enabled=false,tags.extras=false")
	w.Equal("1.2.0", w.field("ConfigMap", "web-db", "data.version"))
	w.False(w.exists("ConfigMap", "web-optional"))
	w.edit("web", "values: null")
	w.ready("web")
	w.rendersAsHelm(home)

	w.commitAt("charts/local", rig.Files{"values.yaml": "setting: changed"})
	w.released("web", w.push(nil))
	w.Equal("changed", w.field("ConfigMap", "web-local", "data.setting"))
	w.idlePasses("web")
	w.Len(w.records("web"), 3)
}

func TestLockFiles(t *testing.T) {
	for name, declare := range map[string]func(dependency string) rig.Files{
		"Chart.lock": func(dependency string) rig.Files { return dependsOn(dependency) },
		"requirements.lock": func(dependency string) rig.Files {
			return rig.Files{"Chart.yaml": "{apiVersion: v1, name: hello, version: 0.1.0}", "requirements.yaml": "dependencies: [" + dependency + "]"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := shared(t)
			home, repo := t.TempDir(), w.chartRepo()
			repo.publish(subchart("db", "1.0.0"))
			w.helmAtHome(home, "repo", "add", "own", repo.URL)
			needs := func(versions string) rig.Files {
				return declare(fmt.Sprintf("{name: db, version: %q, repository: %q}", versions, repo.URL))
			}
			w.commit(needs("1.x"))
			w.helmAtHome(home, "dependency", "update", w.chartDir())
			w.NoError(os.RemoveAll(filepath.Join(w.chartDir(), "charts")))
			w.commit(nil)
			repo.publish(subchart("db", "1.1.0"), subchart("db", "2.0.0"))

			w.install("web")
			w.Equal("1.0.0", w.field("ConfigMap", "web-db", "data.version"))
			w.rendersAsHelm(home)

			w.released("web", w.push(needs("2.x")))
			w.Equal("2.0.0", w.field("ConfigMap", "web-db", "data.version"), "a lock that does not fit is resolved afresh")
			repo.publish(subchart("db", "2.1.0"))
			w.request("web")
			becomes(w, "the dependency's version", any("2.1.0"), func() any { return w.field("ConfigMap", "web-db", "data.version") })
		})
	}
}

func TestDependencyThatCannotBeHadStopsThePass(t *testing.T) {
	w := shared(t)
	repo := w.chartRepo()
	repo.publish(subchart("db", "1.0.0"), subchart("db", "2.0.0"))
	needs := func(version string) rig.Files {
		return dependsOn(fmt.Sprintf("{name: db, version: %s, repository: %q}", version, repo.URL))
	}
	w.commit(needs("1.0.0"))
	w.install("web")
	repo.status.Store(http.StatusServiceUnavailable)
	w.released("web", w.push(defaults("from-the-cache")))

	w.push(needs("2.0.0"))
	w.reports("web", "ChartFetchFailed", "dependency db: downloading it: the server answered 503")
	w.True(w.exists("ConfigMap", "web-db"))
	w.Len(w.records("web"), 2)
}

func TestDependencyUpdatesCanBeTurnedOff(t *testing.T) {
	check := func(w *world, spec string) {
		repo := w.chartRepo()
		w.commit(dependsOn(fmt.Sprintf("{name: db, version: 1.0.0, repository: %q}", repo.URL)))
		w.apply("web", spec)
		w.reports("web", "ChartFetchFailed", "depends on db 1.0.0, which is not in its charts/ folder")
		w.released("web", w.push(rig.Files{"charts/db-1.0.0.tgz": string(must(os.ReadFile(repo.pack(subchart("db", "1.0.0")))))}))
		w.True(w.exists("ConfigMap", "web-db"))
	}
	t.Parallel()
	t.Run("skipDepUpdate", func(t *testing.T) { check(shared(t), "chart: {skipDepUpdate: true}") })
	t.Run("flag", func(t *testing.T) { check(private(t, "--update-chart-deps=false").start(), "") })
}
