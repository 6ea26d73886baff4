package render

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	kitlog "github.com/go-kit/log"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/base/logging"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
)

func configMap(name, moreMetadata string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n" + moreMetadata
}

func TestRenderReturnsWhatHelmStores(t *testing.T) {
	const annotations = "  annotations: {helm.sh/hook: 'pre-install,test', helm.sh/hook-weight: '-3', " +
		"helm.sh/hook-delete-policy: hook-failed, helm.sh/hook-output-log-policy: hook-succeeded}"
	shop := chartOf(files{
		"templates/a.yaml":              "apiVersion: v1\nkind: Service\nmetadata: {name: {{ .Release.Name }} }",
		"templates/b.yaml":              configMap("b", "  namespace: {{ .Release.Namespace }}"),
		"templates/hook.yaml":           configMap("hook", annotations),
		"templates/NOTES.txt":           `{{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ .Capabilities.APIVersions.Has "apps/v1" }} {{ getHostByName "localhost" }}`,
		"charts/db/Chart.yaml":          chartYAML("db", ""),
		"charts/db/templates/NOTES.txt": "not shown",
	})
	for _, helm := range bothHelms {
		request := install(t, Input{Helm: helm, Chart: shop})
		request.Revision, request.IsInstall = 7, false
		assert.Equal(t, &Result{
			Manifest: "---\n# Source: shop/templates/b.yaml\n" + configMap("b", "  namespace: team\n") +
				"---\n# Source: shop/templates/a.yaml\napiVersion: v1\nkind: Service\nmetadata: {name: web }\n",
			Hooks: []*hooks.Hook{{
				Name: "hook", Kind: "ConfigMap", Path: "shop/templates/hook.yaml", Manifest: configMap("hook", annotations), Weight: -3,
				Events:         []hooks.Event{hooks.PreInstall, hooks.Test},
				DeletePolicies: []hooks.DeletePolicy{hooks.OnFailure}, OutputLogPolicies: []string{"hook-succeeded"},
			}},
			Notes: "7 true true ",
		}, mustRender(t, shared, request), helm)
	}
}

func TestNothingIsAlteredOnTheWayToAChildAndBack(t *testing.T) {
	tree := map[string]any{
		"integer": int64(1000000), "float": 1e6, "negative": int64(-1), "null": nil, "list": []any{}, "map": map[string]any{}, "bytes": "\xff\x00",
	}
	const printed = `map[string]interface {}{"bytes":"\xff\x00", "float":1e+06, "integer":1000000, "list":[]interface {}{}, ` +
		`"map":map[string]interface {}{}, "negative":-1, "null":interface {}(nil)} int64`
	request := install(t, Input{Values: map[string]any{"tree": tree}, Chart: chartOf(files{
		"logo": "\x89PNG\xfe",
		"templates/NOTES.txt": `{{ range list .Values.tree (lookup "v1" "Secret" "a" "b") }}{{ printf "%#v %T" . .integer }}|{{ end }}` +
			`{{ .Files.Get "logo" }}`,
	})})
	request.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) { return tree, nil }
	require.Equal(t, printed+"|"+printed+"|\x89PNG\xfe", mustRender(t, shared, request).Notes)
}

func TestAnEmptyListOfDependenciesStaysOne(t *testing.T) {
	request := install(t, Input{Chart: chartOf(files{
		"Chart.yaml":                        chartYAML("shop", "dependencies: []"),
		"values.yaml":                       "db: {backup: {enabled: false}}",
		"charts/db/Chart.yaml":              chartYAML("db", "dependencies: [{name: backup, version: 1.0.0, condition: backup.enabled}]"),
		"charts/db/charts/b/Chart.yaml":     chartYAML("backup", ""),
		"charts/db/charts/b/templates/a.ym": configMap("backup", ""),
	})})
	require.Empty(t, request.Chart.Dependencies()[0].Dependencies())
	require.Empty(t, mustRender(t, shared, request).Manifest)
}

func TestATemplateCannotChangeTheNextRender(t *testing.T) {
	request := install(t, Input{Values: map[string]any{"given": map[string]any{}}, Chart: chartOf(files{
		"values.yaml":         "own: {}",
		"templates/NOTES.txt": `{{ toJson .Values }}{{ $_ := set .Values.own "a" 1 }}{{ $_ = set .Values.given "a" 1 }}`,
	})})
	for range 2 {
		require.Equal(t, `{"given":{},"own":{}}`, mustRender(t, shared, request).Notes)
	}
}

func TestTheParentAnswersLookups(t *testing.T) {
	for _, helm := range bothHelms {
		request := install(t, Input{Helm: helm, Chart: notes(
			`{{ (lookup "v1" "Secret" "a" "b").kind }} {{ lookup "v1" "Secret" "a" "absent" | toJson }} ` +
				`{{ lookup "v1" "Node" "" "" | toJson }} {{ lookup "x/v1" "Unknown" "" "" | toJson }}`)})
		var asked []lookupQuery
		request.Lookup = func(_ context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
			asked = append(asked, lookupQuery{apiVersion, kind, namespace, name})
			return map[string]map[string]any{
				"Secret/b": {"kind": "Secret"},
				"Node/":    {"kind": "NodeList", "items": []any{map[string]any{"kind": "Node"}}},
			}[kind+"/"+name], nil
		}
		assert.Equal(t, `Secret {} {"items":[{"kind":"Node"}],"kind":"NodeList"} {}`, mustRender(t, shared, request).Notes)
		assert.Equal(t, []lookupQuery{{"v1", "Secret", "a", "b"}, {"v1", "Secret", "a", "absent"}, {"v1", "Node", "", ""}, {"x/v1", "Unknown", "", ""}}, asked)
	}
}

func TestAFailedLookupKeepsItsError(t *testing.T) {
	request := install(t, Input{Chart: notes(announce)})
	outage := apierrors.NewServiceUnavailable("etcd is down")
	request.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) { return nil, outage }
	_, err := shared.Render(t.Context(), request)
	require.ErrorIs(t, err, outage)
	require.ErrorContains(t, err, "shop/templates/NOTES.txt:1")
	require.ErrorContains(t, err, "error calling lookup: etcd is down")
}

func TestVariants(t *testing.T) {
	shop := notes(`{{ .Values.size }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.HelmVersion.GitTreeState }}`)
	for _, helm := range bothHelms {
		request := install(t, Input{Helm: helm, Chart: shop, Values: map[string]any{"size": 1e6}})
		for variant, want := range []string{"1e+06 v1.34.3 ", "1e+06 v1.33.4 dirty", "1000000 v1.34.3 ", "1000000 v1.33.4 dirty", "1e+06 v1.34.3 "} {
			request.Variant = variant
			assert.Equal(t, want, mustRender(t, shared, request).Notes)
		}
		assert.Equal(t, map[string]any{"size": 1e6}, request.Values)
	}
}

func TestOnlyARealRenderChecksTheKubernetesVersion(t *testing.T) {
	request := install(t, Input{Chart: chartOf(files{"Chart.yaml": chartYAML("shop", "kubeVersion: '>=1.40'")})})
	_, err := shared.Render(t.Context(), request)
	require.EqualError(t, err, "chart requires kubeVersion: >=1.40 which is incompatible with Kubernetes v1.34.3")
	request.Variant = 1
	mustRender(t, shared, request)
}

func TestHelmsWarningsReachTheLogOnceAndWithoutValues(t *testing.T) {
	var logged bytes.Buffer
	logging.CaptureLibraries(kitlog.NewLogfmtLogger(&logged))
	defer log.SetOutput(os.Stderr)
	shop := chartOf(files{
		"Chart.yaml":           chartYAML("shop", "dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]"),
		"values.yaml":          "auth: {password: hunter2}\ndb: {enabled: maybe}",
		"charts/db/Chart.yaml": chartYAML("db", ""),
		"templates/hook.yaml":  configMap("hook", "  annotations: {helm.sh/hook: hunter2}"),
	})
	for _, helm := range bothHelms {
		logged.Reset()
		mustRender(t, shared, install(t, Input{Helm: helm, Chart: shop, Values: map[string]any{"auth": map[string]any{"password": map[string]any{}}}}))
		assert.Equal(t, 1, strings.Count(logged.String(), "non-bool value"))
		assert.Equal(t, 1, strings.Count(logged.String(), "skipping unknown hook"))
		assert.Contains(t, logged.String(), "non-table value")
		assert.NotContains(t, logged.String(), "hunter2")
	}
}

// BenchmarkRender measures the time for the chart of `make bench`, in parent and child together.
func BenchmarkRender(b *testing.B) {
	const dir = "../../../test/bench/chart/"
	given := files{}
	for _, name := range []string{
		"Chart.yaml", "values.yaml", "templates/_helpers.tpl",
		"templates/deployment.yaml", "templates/ingress.yaml", "templates/service.yaml", "templates/serviceaccount.yaml",
	} {
		text, err := os.ReadFile(dir + name)
		require.NoError(b, err)
		given[name] = string(text)
	}
	for _, helm := range bothHelms {
		b.Run(string(helm), func(b *testing.B) {
			request := install(b, Input{Helm: helm, Chart: chartOf(given)})
			for i := range 150 {
				request.Capabilities.APIVersions = append(request.Capabilities.APIVersions, fmt.Sprintf("example.com/v1/Kind%d", i))
			}
			mustRender(b, shared, request)
			for b.Loop() {
				mustRender(b, shared, request)
			}
		})
	}
}
