package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/russross/blackfriday/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
	"github.com/helmoperator/helm-operator/test/rig"
)

// cli runs a command in the world's namespace, and checks its exit code.
func (w *world) cli(code int, stdin string, args ...string) string {
	w.t.Helper()
	result := must(w.cluster.Command(plainBinary, stdin, append([]string{"-n", w.ns}, args...)...))
	w.Equal(code, result.Code, "%v:\n%s%s", args, result.Stdout, result.Stderr)
	return result.Stdout + result.Stderr
}

func (w *world) forecast(code int, manifest string, args ...string) chartsync.Forecast {
	w.t.Helper()
	var forecasts []chartsync.Forecast
	w.NoError(json.Unmarshal([]byte(w.cli(code, "---\n"+manifest, append([]string{"plan", "-f", "-", "-o", "json"}, args...)...)), &forecasts))
	return forecasts[len(forecasts)-1]
}

// snapshot is the YAML of the release's objects, without what the server keeps for itself.
func (w *world) snapshot() map[string][]string {
	objects := map[string][]string{}
	for _, kind := range []string{"ConfigMap", "Deployment", "LimitRange", "Service"} {
		for _, object := range must(w.api(kind).List(w.ctx, metav1.ListOptions{})).Items {
			object.SetUID("")
			objects[kind+" "+w.ns+"/"+object.GetName()] = slices.Collect(strings.Lines(string(must(yaml.Marshal(objectcache.Essence(&object))))))
		}
	}
	return objects
}

func TestThePlanIsWhatThenHappens(t *testing.T) {
	w := shared(t)
	limits := func(cpu string) string {
		return template("LimitRange", "web", "spec: {limits: [{type: Container, max: {cpu: "+cpu+", memory: 1024Mi}}]}")
	}
	w.commit(rig.Files{
		"templates/old.yaml": template("ConfigMap", "old"), "templates/limits.yaml": limits("1000m"),
		"templates/kept.yaml": template("ConfigMap", "kept", "  annotations: {helm.sh/resource-policy: keep}"),
		"templates/same.yaml": template("Service", "web", "spec: {ports: [{port: 80}]}"), "templates/hook.yaml": hookPod("pre-upgrade", "hook"),
	})
	w.Contains(w.cli(1, w.manifest("web"), "plan", "-f", "-"), "install, 6 to add")
	w.Empty(w.snapshot())
	w.install("web")
	w.Contains(w.cli(0, w.manifest("web"), "plan", "-f", "-"), "no changes")
	becomes(w, "the workload is at rest", 1, func() any { return w.field("Deployment", "web", "status.readyReplicas") })

	w.editAs("someone", "configmap/web", "{data: {greeting: by-hand, extra: stays}}")
	// The change is made on a branch. On the followed one, the operator's next poll would release it too soon.
	w.runGit("switch", "--create", "next")
	const edit = "values: {replicas: 3}, chart: {ref: next}"
	w.runGit("rm", chartPath+"/templates/old.yaml", chartPath+"/templates/kept.yaml")
	w.NoError(rig.Files{"templates/new.yaml": template("ConfigMap", "new"), "templates/limits.yaml": limits("2000m")}.Write(w.chartDir()))
	changed, before, claims := w.manifest("web", edit), w.snapshot(), w.leases()
	uncommitted := w.forecast(1, changed, "--chart-dir", w.chartDir())
	commit := w.commit(nil)
	plan := w.forecast(1, changed)
	w.Equal(plan.Objects, uncommitted.Objects)
	w.Equal([]string{"Pod web-pre-upgrade"}, plan.Hooks)
	w.Equal(before, w.snapshot(), "a plan changes nothing")
	w.Equal(claims, w.leases())
	w.Equal("1:deployed", w.history("web"))

	w.edit("web", edit)
	w.released("web", commit)
	after, happened, foreseen := w.snapshot(), map[string]string{}, map[string]string{}
	for name := range sets.KeySet(before).Union(sets.KeySet(after)) {
		if diff := must(difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: before[name], B: after[name], Context: 3})); before[name] == nil {
			happened[name] = "added"
		} else if diff != "" {
			happened[name] = diff
		}
	}
	for _, change := range plan.Objects {
		foreseen[change.String()] = change.Diff
		if change.Verb == release.Add {
			foreseen[change.String()] = "added"
		}
	}
	w.Equal(happened, foreseen)
	w.Equal("3 to change, 1 to add, 1 to delete", plan.Summary())
}

func TestPlanHidesSecretsAndKeepsChartTextInItsBlock(t *testing.T) {
	w := shared(t)
	w.commit(rig.Files{"templates/secret.yaml": template("Secret", "web", "stringData: {pin: '{{ .Values.pin }}', same: unchanged-secret}")})
	w.put("Secret", "old", rig.Files{"values.yaml": "{greeting: old-secret-greeting, pin: 1234}"})
	w.put("Secret", "new", rig.Files{"values.yaml": "{greeting: new-secret-greeting, pin: 9876}"})
	w.install("web", "valuesFrom: [{secretKeyRef: {name: old}}], values: {image: 'web:v1.0.0'}")
	w.commit(rig.Files{"templates/text.yaml": template("ConfigMap", "text", `data: {a: "x\n`+"```"+`\n# heading\n`+"`````"+`\n<img src=x>", b: "\e[2J\r"}`)})

	changed := w.manifest("web", "valuesFrom: [{secretKeyRef: {name: new}}], values: {image: 'web:v2.0.0'}")
	for _, format := range []string{"", "json", "yaml", "markdown"} {
		out := w.cli(1, changed, "plan", "-f", "-", "-o", format)
		for _, secret := range []string{"secret-greeting", "unchanged-secret", "MTIzNA", "OTg3Ng", "dW5jaGFuZ2Vk", "\x1b", "\r"} {
			w.NotContains(out, secret, format)
		}
		for _, shown := range []string{"web:v1.0.0", "web:v2.0.0", "greeting: '*** (before)'", "pin: '*** (after)'"} {
			w.Contains(out, shown, format)
		}
	}
	markdown := blackfriday.New(blackfriday.WithExtensions(blackfriday.CommonExtensions)).Parse([]byte(w.cli(1, changed, "plan", "-f", "-", "-o", "markdown")))
	var blocks []blackfriday.NodeType
	for block := markdown.FirstChild; block != nil; block = block.Next {
		blocks = append(blocks, block.Type)
	}
	w.Equal([]blackfriday.NodeType{blackfriday.Heading, blackfriday.CodeBlock, blackfriday.Heading, blackfriday.CodeBlock}, blocks, "the summary, and the release")
}

func TestPlanNamesWhatWouldBeLostOrRefused(t *testing.T) {
	w := shared(t)
	name, crd := w.crd("Widget")
	w.commitAt("exclusive", rig.SampleChart())
	w.commitAt("with-crd", rig.SampleChart().With(rig.Files{"templates/crd.yaml": crd}))
	w.install("web", "chart: {path: exclusive}")
	w.install("owner", "chart: {path: with-crd}")

	w.Contains(w.forecast(1, w.manifest("twin", "releaseName: web")).LostClaims[0], "release "+w.ns+"/web is claimed by HelmRelease "+w.ns+"/web")
	w.Contains(w.forecast(1, w.manifest("second", "chart: {path: exclusive}")).LostClaims[0], "in this cluster is claimed by")
	w.Contains(w.forecast(1, w.manifest("a")+"\n---\n"+w.manifest("b", "releaseName: a")).LostClaims[0], w.ns+"/a")
	w.Contains(w.forecast(1, w.manifest("rival", "chart: {path: with-crd}")).Conflicts[0], name+" belongs to release "+w.ns+"/owner")
	w.Contains(w.forecast(2, w.manifest("web", "chart: {path: exclusive}, values: {replicas: -1}")).Refusals[0], "spec.replicas")
	w.Contains(w.forecast(2, w.manifest("new", "chart: {ref: mian}")).Error, `"mian" not found`)
	w.Contains(w.cli(2, w.manifest("new", "rollback: {enabled: true}"), "plan", "-f", "-"), "did you mean enable?")

	outside := filepath.Join(t.TempDir(), "private")
	w.NoError(errors.Join(os.WriteFile(outside, nil, 0o600), os.Symlink(outside, filepath.Join(w.chartDir(), "link"))))
	w.Contains(w.forecast(2, w.manifest("new"), "--chart-dir", w.chartDir()).Error, "escapes")
}

func TestPlanWithTheRightsOfAReader(t *testing.T) {
	w := shared(t).tenant()
	w.install("web", asDeployer)
	w.kubectl("create", "role", "reader", "--verb=get,list", "--resource=helmreleases,secrets,configmaps,deployments")
	file, config := filepath.Join(t.TempDir(), "kubeconfig"), rest.CopyConfig(w.cluster.Config)
	w.kubectl("create", "serviceaccount", "ci")
	w.kubectl("create", "rolebinding", "ci", "--role=reader", "--serviceaccount="+w.ns+":ci")
	config.BearerToken = strings.TrimSpace(w.kubectl("create", "token", "ci"))
	w.NoError(rig.WriteKubeconfig(file, config))
	out := w.cli(1, w.manifest("web", asDeployer, "values: {greeting: read-only}"), "plan", "-f", "-", "--kubeconfig", file)
	for _, part := range []string{"+  greeting: read-only", "planned with your rights", "may not list Leases"} {
		w.Contains(out, part)
	}
}

func TestOldSecretsStayMaskedAfterTheirSecretIsDropped(t *testing.T) {
	w := shared(t)
	w.put("Secret", "values", rig.Files{"values.yaml": "greeting: old-secret-greeting"})
	w.install("web", "valuesFrom: [{secretKeyRef: {name: values}}]")
	w.edit("web", manual+", valuesFrom: null, values: {greeting: plain-greeting}")
	w.planned("web")
	w.Contains(w.cli(1, "", "plan", "web"), "-  greeting: '***'\n+  greeting: plain-greeting")
}

func TestPlanForeseesApplyAndTheChartsOwnKinds(t *testing.T) {
	w := shared(t)
	_, crd := w.crd("Gizmo")
	w.commit(rig.Files{
		"crds/gizmo.yaml":   crd,
		"templates/if.yaml": `{{ if .Capabilities.APIVersions.Has "` + w.ns + `.example.com/v1/Gizmo" }}` + template("ConfigMap", "conditional") + "{{ end }}",
	})
	file := "---\n" + strings.Replace(w.manifest("web", "values: {greeting: x}"), `"x"`, "null", 1)
	w.Contains(w.cli(1, file, "plan", "-f", "-"), "add ConfigMap "+w.ns+"/conditional")
	must(w.cluster.Kubectl(file, "apply", "-n", w.ns, "-f", "-"))
	must(w.cluster.Kubectl(file, "apply", "-n", w.ns, "-f", "-"))
	w.ready("web")
	w.cli(0, file, "plan", "-f", "-")
	w.cli(0, "", "suspend", "web")
	w.Contains(w.forecast(1, w.manifest("web", "values: {replicas: 2}")).Waits, "waits until it is resumed")
}
