package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/test/rig"
)

// folder writes files into a new folder.
func (w *world) folder(files rig.Files) string {
	dir := w.t.TempDir()
	w.NoError(files.Write(dir))
	return dir
}

// forecasts runs plan, and returns each forecast by the name of its HelmRelease.
func (w *world) forecasts(code int, args ...string) map[string]*chartsync.Forecast {
	w.t.Helper()
	result := must(w.cluster.Command(plainBinary, "", append([]string{"plan", "-n", w.ns, "-o", "json", "--cache-dir="}, args...)...))
	w.Equal(code, result.Code, "%v:\n%s%s", args, result.Stdout, result.Stderr)
	var list []*chartsync.Forecast
	w.NoError(json.Unmarshal([]byte(result.Stdout), &list))
	byName := map[string]*chartsync.Forecast{}
	for _, f := range list {
		byName[filepath.Base(f.HelmRelease)] = f
	}
	return byName
}

func TestPlanOfObjectsBesideTheHelmReleases(t *testing.T) {
	w := shared(t)
	w.put("ConfigMap", "shared", rig.Files{"values.yaml": "greeting: one"})
	w.put("Secret", "sealed", rig.Files{"values.yaml": "image: from-the-cluster"})
	w.install("old", "valuesFrom: [{configMapKeyRef: {name: shared}}, {secretKeyRef: {name: sealed}}]")
	w.install("other")
	w.fluxApply("new", "valuesFrom: [{kind: ConfigMap, name: shared}]")
	w.fluxReady("new")

	sealed := func(text string) string {
		return template("Secret", "sealed", "stringData: {values.yaml: 'ENC[AES256_GCM,data:"+text+"]'}\nsops: {version: 3.9.0}")
	}
	got := w.forecasts(1, "-f", w.folder(rig.Files{"a.yaml": template("ConfigMap", "shared", "data: {values.yaml: 'greeting: two'}"), "b.yaml": sealed("a")}))
	w.Len(got, 2)
	for _, name := range []string{"old", "new"} {
		w.Equal("1 to change", got[name].Summary(), name)
		w.Contains(got[name].Objects[0].Diff, "+  greeting: two", name)
	}
	w.Equal([]string{"Secret " + w.ns + "/sealed is encrypted in the files, so the cluster's is used"}, got["old"].Unknown)
	w.True(w.forecasts(1, "-f", w.folder(rig.Files{"b.yaml": sealed("b")}), "--base", w.folder(rig.Files{"b.yaml": sealed("a")}))["old"].MayChange)

	// A source that the files leave as it is gives its artifact. One that they change has none yet.
	source := func(url string) string {
		return w.folder(rig.Files{"a.yaml": "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: new}, spec: {interval: 5m, url: '" + url + "'}}"})
	}
	w.Empty(w.forecasts(0, "-f", source(w.field("HelmRepository", "new", "spec.url").(string)))["new"].Action)
	elsewhere := w.chartRepo()
	elsewhere.publish(sample("2.0.0").With(rig.Files{"templates/more.yaml": template("ConfigMap", "more")}))
	moved := w.forecasts(1, "-f", source(elsewhere.URL))["new"]
	w.Equal([]string{"2.0.0", "0.1.0", "1 to add"}, []string{moved.Revision, moved.PreviousRevision, moved.Summary()})
}

func TestPlanOfAPullRequestIsWhatMergingItDoes(t *testing.T) {
	w := shared(t)
	w.commitAt("charts/db", rig.SampleChart().With(rig.Files{
		"templates/claim.yaml": dataClaim, "templates/hook.yaml": hookMap("farewell", "pre-delete", ""),
		"templates/kept.yaml": template("ConfigMap", "kept", "  annotations: {helm.sh/resource-policy: keep}"),
	}))
	w.commitAt("charts/other", rig.SampleChart())
	specs := map[string]string{"web": "wait: false", "db": "wait: false, chart: {path: charts/db}", "same": "chart: {path: charts/other}"}
	for name, spec := range specs {
		w.commitAt("apps", rig.Files{name + ".yaml": "---\n" + w.manifest(name, spec)})
		w.install(name, spec)
	}
	clone := t.TempDir()
	w.NoError(exec.Command("git", "clone", w.repo.URL, clone).Run())
	w.NoError(os.Remove(filepath.Join(clone, "apps/db.yaml")))
	w.NoError(defaults("unpushed").Under(chartPath).Write(clone))

	got := w.forecasts(1, "-f", filepath.Join(clone, "apps"), "--base=HEAD")
	w.True(got["same"].SameInputs)
	w.Contains(got["web"].Objects[0].Diff, "+  greeting: unpushed")
	w.Equal([]any{"uninstall", "3 to delete", []string{"ConfigMap farewell"}}, []any{string(got["db"].Action), got["db"].Summary(), got["db"].Hooks})
	w.True(w.exists("Deployment", "db"))
	w.delete("db")
	for _, change := range got["db"].Objects {
		w.Nil(w.alive(change.Kind, change.Name), change.String())
	}
	w.True(w.exists("ConfigMap", "kept"))

	local := w.folder(rig.SampleChart().With(defaults("first")).Under(chartPath).With(rig.SampleChart().With(defaults("second")).Under("charts/other")))
	out := w.cli(1, "", "plan", "--all", "--chart-dir", filepath.Join(local, chartPath), "--chart-dir", filepath.Join(local, "charts/other"))
	w.Regexp(`(?s)\+  greeting: second.*\+  greeting: first`, out)
	w.Contains(w.cli(2, "", "plan", "--all", "--chart-dir", filepath.Join(local, chartPath), "--chart-dir", local), "no HelmRelease has a chart that is named like")
}

func TestPlanGivesTheServersVerdicts(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Widget")
	withFields := func(fields ...string) rig.Files {
		schema := "properties: {spec: {type: object, properties: {" + strings.Join(fields, ": {type: string}, ") + ": {type: string}}}}"
		return rig.Files{
			"crds/widget.yaml":      strings.Replace(crd, "x-kubernetes-preserve-unknown-fields: true", schema, 1),
			"templates/widget.yaml": fmt.Sprintf("{apiVersion: %s.example.com/v1, kind: Widget, metadata: {name: w}, spec: {%s: x}}", w.ns, strings.Join(fields, ": x, ")),
		}
	}
	w.commit(withFields("size"))
	w.install("web", "crds: CreateReplace")
	plan := func(code int, files rig.Files) *chartsync.Forecast {
		w.t.Helper()
		return w.forecasts(code, "web", "--chart-dir", w.folder(rig.SampleChart().With(withFields("size")).With(files)))["web"]
	}
	got := plan(1, withFields("size", "colour"))
	w.Equal("2 to change", got.Summary())
	w.Contains(got.Objects[1].Diff, "+  colour: x")
	w.Empty(got.Notes)
	w.Equal([]string{"the API server cannot judge Widget " + w.ns + "/w: the same change writes its CRD"}, got.Unknown)

	// No controller runs here that would fill in the quota's status.
	w.create(template("ResourceQuota", "none", "spec: {hard: {services: '0'}}"))
	w.patch("ResourceQuota", "none", "status: {hard: {services: '0'}, used: {services: '0'}}", "status")
	w.patch("Namespace", w.ns, "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}")
	refused := rig.Files{
		"templates/service.yaml": template("Service", "more", "spec: {ports: [{port: 80}]}"), "templates/hook.yaml": hookPod("pre-upgrade", "hook"),
		"values.yaml": "{greeting: hello, replicas: 1, image: another}",
	}
	w.until(func() error {
		refusals := strings.Join(plan(2, refused).Refusals, "\n")
		for _, part := range []string{"Service " + w.ns + "/more: .*exceeded quota", "Deployment " + w.ns + "/web: .*PodSecurity", "Pod " + w.ns + "/web-pre-upgrade: .*PodSecurity"} {
			if !regexp.MustCompile(part).MatchString(refusals) {
				return fmt.Errorf("no %s in %s", part, refusals)
			}
		}
		return nil
	})

	later := uniqueName()
	files := rig.Files{"a.yaml": "---\n" + w.manifest("later", "targetNamespace: "+later+", crds: Skip"), "b.yaml": template("Namespace", later)}
	w.Contains(w.forecasts(1, "-f", w.folder(files))["later"].Unknown[0], "namespace "+later+" does not exist yet")
}
