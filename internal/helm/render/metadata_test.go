package render

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

var originLabels = map[string]string{"origin": "web"}

func namedMap(name, rest string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n" + rest + "\n"
}

// labelledByKustomize passes a template's output through kustomize's own reader and writer, and
// then through those with which Helm 4 sorts objects back into their files.
func labelledByKustomize(t *testing.T, text string) string {
	resources, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(text))
	require.NoError(t, err)
	for _, resource := range resources.Resources() {
		require.NoError(t, resource.PipeE(yaml.SetLabel("origin", "web")))
	}
	written, err := resources.AsYaml()
	require.NoError(t, err)
	nodes, err := kio.ParseAll(string(written))
	require.NoError(t, err)
	text, err = kio.StringAll(nodes)
	require.NoError(t, err)
	return text
}

func TestLabelsGiveTheTextThatKustomizeWould(t *testing.T) {
	for name, text := range map[string]string{
		"comments and order": "# about\nkind: ConfigMap # a kind\nmetadata: {name: a, labels: {z: a, b: c}}\napiVersion: v1\n",
		"empty annotations":  namedMap("a", "  annotations: {}\ndata: {}"),
		"words":              namedMap("a", `data: {a: yes, on: "no", c: "true", d: "1.0", e: "", f: "0644", g: "1:30", h: "a: b", i: "*", j: "null", k: 'é', l: "2020-01-01"}`),
		"numbers":            namedMap("a", "spec: {a: 1e+06, b: 0644, c: 1.5, d: 9007199254740993, e: -1, f: null, g: 1.0}"),
		"whole numbers":      namedMap("a", "spec: {a: 0x10, b: 0644, d: 9007199254740993, e: [-1, true, null]}"),
		"keys with digits":   namedMap("a", "data: {a10: x, a9: x, A: x, _a: x, a.b: x, a-b: x, ab: x}"),
		"a long line":        namedMap("a", "data: {a: "+strings.Repeat("word ", 60)+"end, b: '"+strings.Repeat("a: b ", 40)+"'}"),
		"blocks":             namedMap("a", `data: {a: "x\ny\n", b: "x\ny", c: "x\n\n\n", d: "\nx\n", e: "  x\ny\n", f: "x \ny", h: "x\n---\ny\n"}`),
		"lists":              namedMap("a", `spec: {a: [], b: [x, {c: [[1], "x\ny\n"]}]}`),
		"anchors":            namedMap("a", "spec: {a: &shared {b: c}, d: *shared}"),
		"two documents":      namedMap("b", "") + "---\n# nothing\n---\n" + namedMap("a", ""),
		"a List":             "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]\n",
	} {
		got, err := postRendering{Rendering: model.Rendering{OriginLabels: originLabels}}.run(t.Context(), map[string]string{"a.yaml": text})
		require.NoError(t, err, name)
		assert.Equal(t, labelledByKustomize(t, text), got["a.yaml"], name)
	}
}

func TestAbridgedDocumentsAreSortedAsWholeOnes(t *testing.T) {
	files := map[string]string{
		"a.yaml": namedMap("b", `data: {a: "x\n\n\n"}`) + "---\n" + namedMap("a", "  annotations: {helm.sh/hook: test}") + "---\n" + namedMap("c", "  annotations: {a: 1}"),
		"b.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n{apiVersion: x/v1, kind: 'yes', metadata: {name: a}}",
		"c.yaml": "{apiVersion: x/v1, kind: \"é\\x7f: '\", metadata: {name: a}}\n---\n" + namedMap("a", "  annotations: {a: b}"),
	}
	sorted := func(short abridged) *Result {
		labelled, err := postRendering{Rendering: model.Rendering{OriginLabels: originLabels}, abridged: short}.run(t.Context(), files)
		require.NoError(t, err)
		result, err := sortAsHelm4(labelled, short)
		require.NoError(t, err)
		return result
	}
	short := abridged{}
	assert.Equal(t, sorted(nil), sorted(short))
	assert.Len(t, short, 5)
}

func TestLabelsWhereKustomizeDiffers(t *testing.T) {
	label := func(text string) (map[string]string, error) {
		return postRendering{Rendering: model.Rendering{OriginLabels: originLabels}}.run(t.Context(), map[string]string{"a.yaml": text})
	}
	got, err := label(namedMap("a", "data:\n  a: first\n  a: last\n  80: web"))
	require.NoError(t, err)
	assert.Contains(t, got["a.yaml"], "data:\n  \"80\": web\n  a: last\n")
	got, err = label(namedMap("a", `data: {tab: "x\n\ty\n"}`))
	require.NoError(t, err)
	assert.Contains(t, got["a.yaml"], "tab: |\n    x\n    \ty\n", "kustomize quotes this, to the same value")
	for _, text := range []string{"kind: ConfigMap", "{apiVersion: v1, kind: ConfigMap}", "a: [", "- a"} {
		_, err = label("---\n" + text)
		assert.ErrorContains(t, err, "a.yaml: ", text)
	}
}

func TestOrderOfPostRenderingAndItsHooks(t *testing.T) {
	chart := chartOf(files{"templates/both.yaml": namedMap("plain", "") + "---\n" + namedMap("hook", "  annotations: {helm.sh/hook: pre-install}")})
	patch := func(text string, target *model.Selector) []model.PostRenderer {
		return []model.PostRenderer{{Kustomize: &model.Kustomize{Patches: []model.Patch{{Patch: text, Target: target}}}}}
	}
	labelAll := patch("- {op: add, path: /metadata/labels, value: {patched: patch, common: patch, origin: patch}}", &model.Selector{Kind: "ConfigMap"})
	all := map[string]string{"patched": "patch", "common": "common", "origin": "web"}
	labelsOf := func(text string) map[string]string {
		documents, err := manifest.Parse(t.Context(), text)
		require.NoError(t, err)
		require.Len(t, documents, 1)
		return documents[0].GetLabels()
	}
	for strategy, onHook := range map[model.HookPostRendering]map[string]string{
		model.HooksAsHelm: all, model.HooksCombined: all, model.HooksSeparate: all, model.HooksLeftOut: nil,
	} {
		request := install(t, Input{Helm: model.Helm4, Chart: chart})
		request.PostRenderers = labelAll
		request.Rendering = model.Rendering{
			Hooks: strategy, OriginLabels: originLabels, CommonLabels: map[string]string{"common": "common", "origin": "common"}, CommonAnnotations: map[string]string{"note": ""},
		}
		result := mustRender(t, shared, request)
		assert.Equal(t, all, labelsOf(result.Manifest), strategy)
		assert.Contains(t, result.Manifest, "# Source: shop/templates/both.yaml\n", strategy)
		assert.Contains(t, result.Manifest, "  annotations:\n    note: \"\"\n", strategy)
		require.Len(t, result.Hooks, 1, strategy)
		assert.Equal(t, onHook, labelsOf(result.Hooks[0].Manifest), strategy)

		// A patch with no target needs its object in each stream.
		request.PostRenderers = patch(namedMap("plain", "data: {a: b}"), nil)
		_, err := shared.Render(t.Context(), request)
		assert.Equal(t, strategy == model.HooksSeparate, err != nil, "%s: %v", strategy, err)
	}
}

func TestDNSLookupsHaveToBeAllowed(t *testing.T) {
	request := install(t, Input{Helm: model.Helm4, Chart: notes(`{{ getHostByName "127.0.0.1" }}|{{ (lookup "v1" "Secret" "" "a").found }}|{{ lookup "v1" "Secret" "" "b" }}`)})
	request.Lookup = func(_ context.Context, _, _, _, name string) (map[string]any, error) {
		return map[string]map[string]any{"a": {"found": "it"}}[name], nil
	}
	assert.Equal(t, "|it|map[]", mustRender(t, shared, request).Notes)
	request.Rendering.AllowDNSLookups = true
	assert.Equal(t, "127.0.0.1|it|map[]", mustRender(t, shared, request).Notes)
}
