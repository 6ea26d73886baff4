package lint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/test/rig"
)

// cleanFluxV2 has more of its spec's fields from line 8 on.
const cleanFluxV2 = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: web}
`

func TestMistakesInFluxV2(t *testing.T) {
	for added, want := range map[string]string{
		"  install: {remediation: {retries: -1}, crds: CreateReplace}\n  timeout: 1h30m\n  values: {a: [1]}": "",
		"  healthCheckExprs: [{apiVersion: a/v1, kind: B, current: 'true'}]":                                 "",
		"  upgrade:\n    remediation:\n      retry: 3":                                                       "-:10: error: unknown field spec.upgrade.remediation.retry: the fields there are ignoreTestFailures, remediateLastFailure, retries, strategy",
		"  targetNamspace: a":                        "-:8: error: unknown field spec.targetNamspace: did you mean targetNamespace?",
		"  createNamespace: true":                    "-:8: error: unknown field spec.createNamespace: it belongs at spec.install.createNamespace",
		"  approval: Manual":                         "-:8: error: unknown field spec.approval: it is Flux v1's; use the annotation helm.fluxcd.io/approval",
		"  valuesFrom: [{secretKeyRef: {name: db}}]": "-:8: error: spec.valuesFrom[0] has Flux v1's form: write {kind: Secret, name: db, valuesKey: values.yaml}",
		"  valuesFrom: [{name: db}]":                 "-:8: error: spec.valuesFrom[0].kind is missing",
		`  valuesFrom: [{kind: Secret, name: db, valuesKey: a_b.yaml, targetPath: 'a[0].b\.c/d'}]`: "",
		"  valuesFrom: [{kind: Secret, name: db, valuesKey: a/b}]":                                 `-:8: error: spec.valuesFrom[0].valuesKey: "a/b" is not a valid name`,
		"  timeout: 300":                                    "-:8: error: spec.timeout must be a duration in h, m, s or ms, such as 5m or 1h30m",
		"  timeout: 1d":                                     "-:8: error: spec.timeout must be a duration in h, m, s or ms, such as 5m or 1h30m",
		"  suspend: 'true'":                                 "-:8: error: spec.suspend must be true or false, not text: write it without quotes or a unit",
		"  values: [a]":                                     "-:8: error: spec.values must be a map, not a list",
		"  install: {crds: create}":                         `-:8: error: spec.install.crds must be one of Skip, Create, CreateReplace, not "create"`,
		"  releaseName: " + strings.Repeat("a", 54):         "-:8: error: spec.releaseName should be at most 53 chars long",
		"  dependsOn: [{name: web}]":                        "-:8: error: spec.dependsOn makes a cycle: shop/web -> shop/web",
		"  kubeConfig: {}":                                  "-:8: error: spec.kubeConfig needs exactly one of secretRef and configMapRef",
		"  chart: {spec: {chart: a, sourceRef: {name: b}}}": "-:8: error: spec.chart.spec.sourceRef.kind is missing",
		"  chart: {spec: {chart: a, sourceRef: {kind: Bucket, name: b}}}":      "-:7: error: spec needs exactly one of chart and chartRef",
		"  upgrade: {strategy: {name: RemediateOnFailure, retryInterval: 1m}}": "-:8: error: spec.upgrade.strategy.retryInterval is only for RetryOnFailure",
	} {
		_, got := check(t, cleanFluxV2+added)
		assert.Equal(t, want, got, added)
	}
	for _, row := range []struct{ old, edited, want string }{
		{"  interval: 10m\n", "", "-:5: error: spec.interval is missing"},
		{"  chartRef: {kind: OCIRepository, name: web}\n", "", "-:5: error: spec needs exactly one of chart and chartRef"},
		{"  name: web\n", "  name: web\n  annotations:\n    helm.fluxcd.io/approval: manual\n", `-:6: error: the annotation helm.fluxcd.io/approval is "manual"`},
		{"io/v2", "io/v2beta2", "-:1: warning: helm.toolkit.fluxcd.io/v2beta2 is an older version, and is not read: write helm.toolkit.fluxcd.io/v2"},
		{"io/v2", "io/v1", "write helm.toolkit.fluxcd.io/v2 and HelmRelease"},
		{"HelmRelease", "Helmrelease", "write helm.toolkit.fluxcd.io/v2 and HelmRelease"},
	} {
		_, got := check(t, strings.Replace(cleanFluxV2, row.old, row.edited, 1))
		assert.Contains(t, got, row.want)
	}
}

// A limit under a path that the types lack would never apply.
func TestEveryLimitOfFluxV2NamesAField(t *testing.T) {
	at := func(path string) schemaNode {
		node := fluxV2Dialect().schema.Properties["spec"]
		for name := range strings.SplitSeq(path, ".") {
			if node.Items != nil {
				node = *node.Items.Schema
			}
			node = node.Properties[name]
		}
		return node
	}
	for path, values := range fluxV2Enums {
		require.Equal(t, values, at(path).Enum, path)
	}
	for path, most := range fluxV2Lengths {
		require.Equal(t, &most, at(path).MaxLength, path)
	}
}

func TestPatchesAndVariablesAreNoMistakes(t *testing.T) {
	const head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: _}\n"
	dir := t.TempDir()
	require.NoError(t, rig.Files{
		"base/web.yaml":           cleanFluxV2 + "  values: {host: '${DOMAIN}'}",
		"base/variables.yaml":     strings.Replace(cleanFluxV2, "10m", "${INTERVAL}", 1) + "  suspend: ${SUSPEND:=false}\n  targetNamespace: ${APP}",
		"live/kustomization.yaml": "patches: [{path: patches/a.yaml}]\npatchesStrategicMerge: [b.yaml]",
		"live/patches/a.yaml":     head + "spec: {interval: 1m, chart: {spec: {version: 1.0.0}}}",
		"live/b.yaml":             head + "$patch: delete",
	}.Write(dir))
	set, err := Read(Input{Paths: []string{dir}, Namespace: "shop"})
	require.NoError(t, err)
	set.Check()
	require.Empty(t, set.Findings)
	require.Len(t, set.Manifests, 1)
	require.Equal(t, 3, set.Incomplete)

	_, got := check(t, head+"spec: {valeus: {a: b}}")
	require.Equal(t, "-:1: warning: this HelmRelease has no spec.interval and no chart source, so it is taken for a kustomize patch\n"+
		"-:4: error: unknown field spec.valeus: did you mean values?", got)
}

func TestBothAPIsInOneFile(t *testing.T) {
	both := clean + "  releaseName: web\n---\n" + strings.Replace(cleanFluxV2, "name: web\n", "name: web\n  namespace: shop\n", 1)
	_, got := check(t, both)
	require.Equal(t, "-:14: error: release shop/web is also named by HelmRelease shop/web at -:1: choose another spec.releaseName", got)
	_, got = check(t, both+"  kubeConfig: {secretRef: {name: edge}}")
	require.Empty(t, got, "the second is in another cluster")

	set, err := Read(Input{Paths: []string{"-"}, Stdin: strings.NewReader(both), Namespace: "shop", APIs: []view.API{view.APIOf(model.FluxV2)}})
	require.NoError(t, err)
	require.Len(t, set.Manifests, 1)
	require.Equal(t, model.FluxV2, set.Manifests[0].Ref.API)
}
