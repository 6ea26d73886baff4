package lint

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// clean has its spec's fields from line 7 on.
const clean = `apiVersion: helm.fluxcd.io/v1
kind: HelmRelease
metadata:
  name: web
spec:
  chart: {git: "git@git.example.com:org/charts", path: web}
`

func check(t *testing.T, text string) (*Set, string) {
	t.Helper()
	set, err := Read(Input{Paths: []string{"-"}, Stdin: strings.NewReader(text), Namespace: "shop"})
	require.NoError(t, err)
	set.Check()
	var lines []string
	for _, finding := range set.Findings {
		lines = append(lines, finding.String())
	}
	return set, strings.Join(lines, "\n")
}

func TestMistakesComeWithALineAndASuggestion(t *testing.T) {
	for added, want := range map[string]string{
		"  rollback:\n    enabled: true":                    "-:8: error: unknown field spec.rollback.enabled: did you mean enable?",
		"  resources: {}":                                   "-:7: error: unknown field spec.resources: if it is meant for the chart, move it under spec.values",
		"values: {a: b}":                                    "-:7: error: unknown field values: it belongs at spec.values",
		"  valuesFrom:\n  - {kind: Secret, name: db}":       "-:8: error: spec.valuesFrom[0] has Flux 2's form: write secretKeyRef: {name: db, key: values.yaml}",
		"  valuesFrom: [{targetPath: a}]":                   "-:7: error: spec.valuesFrom[0] needs exactly one of configMapKeyRef, secretKeyRef, externalSourceRef and chartFileRef",
		"  ref: main":                                       "-:7: error: unknown field spec.ref: it belongs at spec.chart.ref",
		"  releasename: x":                                  "-:7: error: unknown field spec.releasename: did you mean releaseName?",
		"  interval: 5m":                                    "-:7: error: unknown field spec.interval: it is Flux 2's; remove it, since the operator's flags say how often it looks",
		"  timeout: 5m":                                     "-:7: error: spec.timeout must be a whole number, not text: write it without quotes or a unit",
		"  releaseName: 1.10":                               "-:7: error: spec.releaseName must be text, not a number: put it in quotes",
		"  releaseName: no":                                 "-:7: error: spec.releaseName must be text, not true or false: put it in quotes",
		"  approval: manual":                                `-:7: error: spec.approval must be one of Automatic, Manual, not "manual"`,
		"  dependsOn: [{namespace: data}]":                  "-:7: error: spec.dependsOn[0]: give either a name or a selector",
		"  dependsOn: [{name: web}]":                        "-:7: error: spec.dependsOn makes a cycle: shop/web -> shop/web",
		"  values:\n    a: 1\n    a: 2":                     "-:9: error: spec.values.a is given twice, first on line 8",
		"  windows: [{schedule: daily, duration: 1h}]":      `-:7: error: spec.windows[0].schedule: "daily" is not minute, hour, day, month and weekday, as in "0 2 * * 1-5"`,
		"  dependsOn: [{name: null}]":                       "-:7: error: spec.dependsOn[0]: give either a name or a selector",
		"  dependsOn:\n  -":                                 "-:8: error: spec.dependsOn[0] must be a map, not empty",
		"  timeout: 1.5":                                    "-:7: error: spec.timeout must be a whole number, not a number: write it without quotes or a unit",
		"  serviceAccountName: My_Account":                  `-:7: error: spec.serviceAccountName: "My_Account" is not a valid name`,
		"  serviceAccountName: " + strings.Repeat("a", 254): "-:7: error: spec.serviceAccountName should be at most 253 chars long",
		"  helmVersion: v2":                                 "-:7: error: " + fluxv1.ErrHelm2.Error(),
		"  helmVersion: v4":                                 "",
		"  helmVersion: v5":                                 `-:7: error: spec.helmVersion must be one of v2, v3, v4, not "v5"`,
		"  wait: yes\n  values: null\n  timeout: 0x10":      "",
		"  test: &on {enable: true}\n  rollback: {<<: *on, retry: true}": "",
	} {
		_, got := check(t, clean+added)
		require.Equal(t, want, got, added)
	}
}

func TestMistakesAmongHelmReleases(t *testing.T) {
	named := func(name, more string) string {
		return strings.Replace(clean, "name: web", "name: "+name, 1) + more + "\n---\n"
	}
	_, got := check(t, named("a", "  releaseName: x\n  dependsOn: [{name: b}]")+named("b", "  releaseName: x\n  dependsOn: [{name: a}]")+named("a", ""))
	require.Equal(t, `-:8: error: spec.dependsOn makes a cycle: shop/a -> shop/b -> shop/a
-:16: error: release shop/x is also named by HelmRelease shop/a at -:1: choose another spec.releaseName
-:19: warning: HelmRelease shop/a is also defined at -:1`, got)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := clean + "  values:\n    script: |\n      one\n      two\n    tag: '1.10'\n    on: off\n"
	want, _ := check(t, text)
	require.JSONEq(t, `{"script": "one\ntwo\n", "tag": "1.10", "true": false}`, string(want.Manifests[0].InlineValues), "as kubectl reads it")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": utf16, "JSON": string(asJSON),
		"empty documents": "---\n---\n# nothing\n---\n" + text + "---\n",
		"other kinds":     "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart}\n---\n" + text + "---\n- a list\n---\nkind: Secret\n",
		"joined files":    "kind: Secret\n---\n\ufeff" + text,
		"a List":          `{"apiVersion": "v1", "kind": "List", "items": [` + string(asJSON) + "]}",
	} {
		got, findings := check(t, saved)
		require.Empty(t, findings, name)
		require.Len(t, got.Manifests, 1, name)
		require.Equal(t, want.Manifests[0].Object(), got.Manifests[0].Object(), name)
	}
}

func TestNoHelmReleaseIsSkippedInSilence(t *testing.T) {
	for name, saved := range map[string]string{
		"tabs":            strings.ReplaceAll(clean, "  ", "\t"),
		"no-break spaces": strings.ReplaceAll(clean, ": ", ":\u00a0"),
		"a fence":         "```yaml\n" + clean + "```\n",
		"a misspelt kind": strings.Replace(clean, "HelmRelease", "Helmrelease", 1),
		"an old version":  strings.Replace(clean, "helm.fluxcd.io/v1", "flux.weave.works/v1beta1", 1),
		"a bad namespace": strings.Replace(clean, "name: web", "name: web\n  namespace: My_Team", 1),
		"a bad label":     strings.Replace(clean, "name: web", "name: web\n  labels: {team: a b}", 1),
		"a key like true": strings.Replace(clean, "name: web", "name: web\n  labels: {on: 1}", 1),
		"no metadata":     strings.Replace(clean, "metadata:\n  name: web\n", "", 1),
		"no separator":    "apiVersion: v1\nkind: Namespace\n" + clean,
		"an alias bomb":   clean + "  values: &a {b: *a}\n",
	} {
		set, _ := check(t, saved)
		require.NotZero(t, set.Errors(), name)
	}
}

func TestFoldersAreReadWithoutTemplates(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, rig.Files{
		"deep/er/web.YML": clean, "notes.txt": clean, ".git/x.yaml": clean, "other.yaml": "{{ not yaml",
		"chart/Chart.yaml": "apiVersion: v2\ndescription: holds a HelmRelease", "chart/templates/hr.yaml": clean + "  {{- end }}",
	}.Write(dir))
	set, err := Read(Input{Paths: []string{dir, filepath.Join(dir, "deep")}, Namespace: "shop"})
	require.NoError(t, err)
	require.Empty(t, set.Findings)
	require.Len(t, set.Manifests, 1)
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, clean + "  values: &a {<<: [*a]}", clean + "  valuesFrom: [1, [], {kind: x}]", "kind: HelmReleaseList\nitems: {a: b}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set, _ := check(t, text)
		for _, finding := range set.Findings {
			require.Positive(t, finding.Line)
		}
	})
}

func TestDependencyThatDoesNotWaitIsAWarning(t *testing.T) {
	for spec, want := range map[string]string{
		"":                           "-:7: warning: spec.dependsOn names shop/db, which counts as ready before its pods are: set spec.wait to true on it",
		"  wait: true":               "",
		"  rollback: {enable: true}": "",
	} {
		set, got := check(t, clean+"  dependsOn: [{name: db}, {name: in-other-files}]\n---\n"+strings.Replace(clean, "name: web", "name: db", 1)+spec)
		require.Equal(t, want, got, spec)
		require.Zero(t, set.Errors())
	}
}

// The operator runs the same check, and stalls such a HelmRelease.
func TestSpecsThatNoRetryCouldMend(t *testing.T) {
	const head, chart = "{apiVersion: helm.fluxcd.io/v1, kind: HelmRelease, metadata: {name: web}, spec: {", "chart: {git: 'https://localhost/charts', path: web}"
	for fields, cause := range map[string]string{
		"chart: {git: 'file:///etc', path: web}":                                               "git over file:// is not supported",
		"chart: {git: 'https://localhost/charts', path: ../..}":                                "leaves the repository",
		"chart: {path: web}":                                                                   "spec.chart needs git and path",
		"chart: {git: 'https://localhost/charts', path: web, repository: 'https://localhost'}": "both git and repository",
		chart + ", releaseName: Not_A_Name":                                                    "cannot name a Helm release",
		chart + ", targetNamespace: a/b":                                                       "spec.targetNamespace",
	} {
		set, findings := check(t, head+fields+"}}")
		require.NotZero(t, set.Errors(), fields)
		require.Contains(t, findings, cause)
	}
}

func TestPasswordThatWasNotEncodedIsNeverShown(t *testing.T) {
	for _, password := range []string{"top/hunter2", "top#hunter2", "top hunter2"} {
		url := "http://bot:" + password + "@127.0.0.1:8080/charts"
		for _, chart := range []string{`{git: "` + url + `", path: web}`, `{repository: "` + url + `", name: web, version: 1.0.0}`} {
			_, findings := check(t, strings.Replace(clean, `{git: "git@git.example.com:org/charts", path: web}`, chart, 1))
			require.Contains(t, findings, "URL", chart)
			require.NotContains(t, findings, "hunter2")
		}
	}
}
