package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

var matchesNothing = []model.PostRenderer{{Kustomize: &model.Kustomize{Images: []model.Image{{Name: "absent", NewTag: "2"}}}}}

func TestPostRendererThatMatchesNothingChangesNothing(t *testing.T) {
	const text = `
apiVersion: v1
kind: ConfigMap
metadata: {name: twice}
data: {which: first}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: twice
  labels: {team: a, team: b}
  annotations: {config.kubernetes.io/local-config: "true"}
data: {which: second, date: "2020-01-01", word: "no", number: "1e3", text: "<a>\n\tb\n"}
---
apiVersion: example.com/v1
kind: AllowList
metadata: {name: odd}
spec: {enabled: on, mode: 0644, big: 9007199254740993, base: &base {a: 1}, derived: {<<: *base}, nothing: null}
`
	want, err := manifest.Parse(t.Context(), text)
	require.NoError(t, err)
	// Of two objects with one name the later counts. Helm 4 keeps both in the manifest.
	for helm, want := range map[model.HelmVersion]any{model.Helm3: want[1:], model.Helm4: want} {
		request := install(t, Input{Helm: helm, Chart: chartOf(files{"templates/a.yaml": text})})
		request.PostRenderers = matchesNothing
		got, err := manifest.Parse(t.Context(), mustRender(t, shared, request).Manifest)
		require.NoError(t, err)
		assert.Equal(t, want, got, helm)
	}
}

func TestOnlyHelm4PostRendersHooks(t *testing.T) {
	shop := chartOf(files{
		"templates/a.yaml":      configMap("same", "---\n") + configMap("other", ""),
		"templates/before.yaml": configMap("same", "  annotations: {helm.sh/hook: pre-install}"),
		"templates/after.yaml":  configMap("same", "  annotations: {helm.sh/hook: post-install}"),
	})
	patches := []model.PostRenderer{{Kustomize: &model.Kustomize{Patches: []model.Patch{
		{Patch: configMap("same", "data: {patched: same}")}, {Patch: configMap("other", "data: {patched: other}")},
	}}}}
	for helm, patchedHooks := range map[model.HelmVersion]bool{model.Helm3: false, model.Helm4: true} {
		request := install(t, Input{Helm: helm, Chart: shop})
		request.PostRenderers = patches
		result := mustRender(t, shared, request)

		assert.Equal(t, 2, strings.Count(result.Manifest, "patched: "))
		assert.NotContains(t, result.Manifest, "annotations")
		// Helm 3 loses the names of the templates, and Helm 4 restores them.
		assert.Equal(t, patchedHooks, strings.Contains(result.Manifest, "# Source: shop/templates/a.yaml"))
		require.Len(t, result.Hooks, 2)
		for i, path := range []string{"shop/templates/after.yaml", "shop/templates/before.yaml"} {
			assert.Equal(t, path, result.Hooks[i].Path)
			assert.Equal(t, patchedHooks, strings.Contains(result.Hooks[i].Manifest, "patched: same"))
			assert.NotContains(t, result.Hooks[i].Manifest, fileAnnotation)
		}
	}
}

func TestTheRedactorLearnsTheSecretsThatAPostRendererQuotes(t *testing.T) {
	const generated = `{{ sha1sum "a" }}`
	shop := chartOf(files{
		"templates/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: " + generated + " }",
		"templates/pod.yaml":    "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{image: [" + generated + "]}]}",
	})
	for _, helm := range bothHelms {
		request, ctx := install(t, Input{Helm: helm, Chart: shop}), redact.Attach(t.Context())
		request.PostRenderers = matchesNothing
		_, err := shared.Render(ctx, request)
		require.ErrorContains(t, err, "spec.postRenderers[0]")
		require.ErrorContains(t, err, "86f7e437")
		require.NotContains(t, redact.From(ctx).Message(err.Error()), "86f7e437")
	}
}
