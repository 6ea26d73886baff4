package fluxv2

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/model"
)

// sourceFrom takes the fields of an object at generation 2, in YAML.
func sourceFrom(t *testing.T, kind, fields string) *sourceObject {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: v1, kind: %s, %s}", kind, fields), object))
	object.SetNamespace("shop")
	object.SetName("charts")
	object.SetGeneration(2)
	source := sourceObjectOf(object)
	require.Empty(t, source.unreadable)
	return source
}

func releaseWithSource(t *testing.T, spec string) *HelmRelease {
	t.Helper()
	hr := &HelmRelease{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {namespace: shop, name: web}, spec: {interval: 10m, %s}}", spec), hr))
	return hr
}

func TestChartsThatTheFlagsRefuse(t *testing.T) {
	const elsewhere = "chart: {spec: {chart: a, sourceRef: {kind: HelmRepository, name: b, namespace: flux}}}"
	for _, c := range []struct {
		spec         string
		settings     Settings
		reason, part string
	}{
		{spec: elsewhere},
		{elsewhere, Settings{NoCrossNamespaceRefs: true}, model.ReasonAccessDenied, "HelmChart flux/shop-web"},
		{spec: "chartRef: {kind: OCIRepository, name: a, namespace: shop}", settings: Settings{NoCrossNamespaceRefs: true}},
		{"chartRef: {kind: OCIRepository, name: a, namespace: flux}", Settings{NoCrossNamespaceRefs: true}, model.ReasonAccessDenied, "OCIRepository flux/a"},
		{"chartRef: {kind: ExternalArtifact, name: a}", Settings{}, model.ReasonAccessDenied, "ExternalArtifact=true"},
		{spec: "chartRef: {kind: ExternalArtifact, name: a}", settings: Settings{ExternalArtifact: true}},
		{"chartRef: {kind: GitRepository, name: a}", Settings{}, model.ReasonInvalidSpec, "spec.chartRef.kind"},
		{"timeout: 1m", Settings{}, model.ReasonInvalidSpec, "either chart or chartRef"},
		{"chart: {spec: {chart: a, sourceRef: {kind: Bucket, name: b}}}", Settings{DirectSources: true}, model.ReasonInvalidSpec, "a Bucket"},
		{"chart: {spec: {chart: a.tgz, sourceRef: {kind: GitRepository, name: b}}}", Settings{DirectSources: true}, model.ReasonInvalidSpec, "packaged chart"},
		{"chart: {spec: {chart: a, verify: {}, sourceRef: {kind: HelmRepository, name: b}}}", Settings{DirectSources: true}, model.ReasonInvalidSpec, "verify"},
	} {
		def := DefOf(releaseWithSource(t, c.spec), c.settings)
		if c.reason == "" {
			require.Nil(t, def.Invalid, c.spec)
			require.NotZero(t, def.Chart.Name, c.spec)
			continue
		}
		require.NotNil(t, def.Invalid, c.spec)
		require.Equal(t, c.reason, def.Invalid.Reason, c.spec)
		require.Contains(t, def.Invalid.Message, c.part)
	}
}

func TestSpecOfTheHelmChart(t *testing.T) {
	for given, want := range map[string]string{
		"{chart: a, sourceRef: {apiVersion: v1, kind: HelmRepository, name: b, namespace: flux}}": `{chart: a, version: "*", interval: 10m0s,
			reconcileStrategy: ChartVersion, sourceRef: {kind: HelmRepository, name: b}}`,
		`{chart: a, version: 1.x, interval: 90s, reconcileStrategy: Revision, valuesFiles: [c], ignoreMissingValuesFiles: true,
			verify: {secretRef: {name: d}}, sourceRef: {kind: GitRepository, name: b}}`: `{chart: a, version: 1.x, interval: 1m30s, reconcileStrategy: Revision,
			valuesFiles: [c], ignoreMissingValuesFiles: true, verify: {provider: cosign, secretRef: {name: d}}, sourceRef: {kind: GitRepository, name: b}}`,
	} {
		template := *DefOf(releaseWithSource(t, "chart: {spec: "+given+"}"), Settings{}).Chart.Object.Template
		encoded, err := json.Marshal(specOf(template))
		require.NoError(t, err)
		require.YAMLEq(t, want, string(encoded))

		sources := &Sources{}
		require.True(t, sources.hasSpec(sourceFrom(t, kindHelmChart, "spec: "+want), template))
		template.Version = "2.x"
		require.False(t, sources.hasSpec(sourceFrom(t, kindHelmChart, "spec: "+want), template))
	}
}

func TestWhenTheMetadataOfAHelmChartIsApplied(t *testing.T) {
	wanted := helmv2.HelmChartTemplateObjectMeta{Labels: map[string]string{"a": "b"}}
	for metadata, want := range map[string][2]bool{
		"{labels: {a: b}}": {true, true},
		"{labels: {a: b}, annotations: {reconcile.fluxcd.io/requestedAt: now}}": {true, true},
		"{labels: {a: b, c: d}}": {true, false},
		"{labels: {a: other}}":   {false, false},
		"{}":                     {false, false},
	} {
		helmChart := sourceFrom(t, kindHelmChart, "metadata: "+metadata)
		require.Equal(t, want, [2]bool{hasMetadata(helmChart, wanted, true), hasMetadata(helmChart, wanted, false)}, metadata)
	}
}

func TestWhenAnArtifactMayBeUsed(t *testing.T) {
	const (
		has    = "artifact: {url: u, digest: d, revision: 'a:b'}"
		failed = "conditions: [{type: Ready, status: 'False', message: refused}]"
	)
	for _, c := range []struct {
		kind, status, why string
		tracking          model.DigestTracking
	}{
		{kind: kindHelmChart, status: "observedGeneration: 2, " + has},
		{kind: kindOCIRepository, status: "observedGeneration: 2, " + has + ", " + failed, tracking: model.DigestInVersion},
		{kind: kindHelmChart, status: "observedGeneration: 1, " + has, why: "latest generation"},
		{kind: kindHelmChart, status: "observedGeneration: 1, " + has + ", " + failed, why: "refused"},
		{kind: kindHelmChart, status: "observedGeneration: 2, " + has + ", conditions: [{type: Stalled, status: 'True', message: bad URL}]", why: "bad URL"},
		{kind: kindHelmChart, status: "observedGeneration: 2", why: "no artifact"},
		{kind: kindExternalArtifact, status: has, tracking: model.DigestInVersion},
		{kind: kindExternalArtifact, status: "artifact: {url: u, revision: 1.0.0}"},
		{kind: kindExternalArtifact, why: "no artifact"},
	} {
		source, err := artifactOf(sourceFrom(t, c.kind, "status: {"+c.status+"}"), Settings{})
		if c.why == "" {
			require.NoError(t, err, c.status)
			require.Equal(t, c.tracking, source.Artifact.Tracking, c.status)
			continue
		}
		require.ErrorContains(t, err, c.why)
		refusal, _ := errors.AsType[*model.SourceError](err)
		require.Equal(t, model.ReasonSourceNotReady, refusal.Reason)
	}
	require.Equal(t, model.DigestRecorded, trackingOf(Settings{DisableChartDigestTracking: true}))
}

func TestWhichChangesOfASourceWakeItsUsers(t *testing.T) {
	const status = "status: {observedGeneration: 2, artifact: {url: u, digest: d}}"
	for after, want := range map[string][2]bool{
		"metadata: {resourceVersion: '7', labels: {a: b}}, " + status:                                                   {false, false},
		"status: {observedGeneration: 2, artifact: {url: u, digest: d}, conditions: [{type: Ready, status: 'False'}]}":  {false, false},
		"metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}, " + status:                                    {false, true},
		"status: {observedGeneration: 2, artifact: {url: u, digest: other}}":                                            {true, true},
		"status: {observedGeneration: 2, artifact: {url: u, digest: d}, conditions: [{type: Stalled, status: 'True'}]}": {true, true},
	} {
		var woken [2]bool
		for i, direct := range []bool{false, true} {
			sources := &Sources{options: SourcesOptions{
				Settings: Settings{DirectSources: direct}, Clock: clocktesting.NewFakePassiveClock(time.Now()), OnChange: func(model.ChartObject) { woken[i] = true },
			}}
			sources.changed(sourceFrom(t, kindOCIRepository, status), sourceFrom(t, kindOCIRepository, after))
		}
		require.Equal(t, want, woken, after)
	}
}

func TestWhatDirectFetchingRefuses(t *testing.T) {
	for _, c := range []struct{ kind, spec, want string }{
		{kindGitRepository, "url: u, provider: generic, timeout: 60s, recurseSubmodules: false, include: [], ignore: '*.md', ref: {branch: main}", ""},
		{kindGitRepository, "provider: github", "spec.provider github"},
		{kindGitRepository, "recurseSubmodules: true, include: [{repository: {name: a}}]", "spec.include and spec.recurseSubmodules"},
		{kindGitRepository, "verify: {secretRef: {name: a}}", "spec.verify"},
		{kindGitRepository, "proxySecretRef: {name: a}", "spec.proxySecretRef"},
		{kindGitRepository, "ref: {ofALaterFlux: a}", "spec.ref.ofALaterFlux"},
		{kindHelmRepository, "type: oci, insecure: true, certSecretRef: {name: a}", ""},
		{kindHelmRepository, "provider: aws", "spec.provider aws"},
		{kindOCIRepository, "layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}", ""},
		{kindOCIRepository, "layerSelector: {mediaType: application/zip}", "spec.layerSelector.mediaType application/zip"},
		{kindOCIRepository, "serviceAccountName: a", "spec.serviceAccountName"},
		{kindOCIRepository, "verify: {provider: cosign}", "spec.verify"},
	} {
		err := checkDirect(sourceFrom(t, c.kind, "spec: {"+c.spec+"}"))
		if c.want == "" {
			require.NoError(t, err, c.spec)
			continue
		}
		require.ErrorContains(t, err, c.kind+" shop/charts has "+c.want+", which")
		refusal, _ := errors.AsType[*model.SourceError](err)
		require.True(t, refusal.Stalled)
	}
}

func TestTheStrongestRefWins(t *testing.T) {
	for ref, want := range map[string][2]string{
		"commit: c, name: refs/n, semver: s, tag: t, branch: b": {"c", ""},
		"name: refs/n, semver: s, tag: t, branch: b":            {"refs/n", ""},
		"semver: s, tag: t, branch: b":                          {"", "s"},
		"tag: t, branch: b":                                     {"refs/tags/t", ""},
		"branch: b":                                             {"refs/heads/b", ""},
		"":                                                      {"refs/heads/master", ""},
	} {
		source, err := directRepository(sourceFrom(t, kindGitRepository, "spec: {ref: {"+ref+"}}"), model.ChartTemplate{})
		require.NoError(t, err)
		require.Equal(t, want, [2]string{source.Git.Ref, source.Git.Semver}, ref)
	}
	for ref, want := range map[string]model.OCIChart{
		"digest: d, semver: s, tag: t":       {Digest: "d"},
		"semver: s, semverFilter: f, tag: t": {Semver: "s", SemverFilter: "f"},
		"tag: t":                             {Tag: "t"},
		"":                                   {Tag: "latest"},
	} {
		source, err := directOCI(sourceFrom(t, kindOCIRepository, "spec: {ref: {"+ref+"}}"), Settings{})
		require.NoError(t, err)
		want.Tracking = model.DigestInVersion
		require.Equal(t, want, *source.OCI, ref)
	}
}

func TestValuesReferences(t *testing.T) {
	def := DefOf(releaseWithSource(t, `chartRef: {kind: HelmChart, name: a}, valuesFrom: [{kind: ConfigMap, name: b, optional: true},
		{kind: Secret, name: c, valuesKey: d, targetPath: e, literal: true}]`), Settings{})
	require.True(t, def.HasSecretValues)
	require.Equal(t, []model.ValuesSource{
		{Kind: model.ValuesFromConfigMap, Namespace: "shop", Name: "b", Key: "values.yaml", Optional: true, IgnoreBinaryData: true, Syntax: model.AsSet},
		{Kind: model.ValuesFromSecret, Namespace: "shop", Name: "c", Key: "d", TargetPath: "e", IgnoreBinaryData: true, Syntax: model.AsSetLiteral},
	}, def.ValuesFrom)
}
