package fluxv1

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// parse lays YAML over the HelmRelease shop/web, at generation 2, with a chart from git.
func parse(t *testing.T, text string) *v1.HelmRelease {
	t.Helper()
	hr := &v1.HelmRelease{}
	require.NoError(t, yaml.Unmarshal([]byte("metadata: {namespace: shop, name: web, generation: 2}"), hr))
	require.NoError(t, yaml.Unmarshal([]byte(text), hr))
	if hr.Spec.Chart == (v1.ChartSource{}) {
		hr.Spec.Chart.Git = "https://git.example.com/charts"
	}
	return hr
}

func TestDefaults(t *testing.T) {
	undo := model.ActionOptions{Timeout: 5 * time.Minute, Apply: model.Apply{Method: model.ClientSideApply}}
	deploy := undo
	deploy.CRDs = model.CRDsCreate
	require.Equal(t, &model.Def{
		Ref: model.Ref{Namespace: "shop", Name: "web"}, Generation: 2,
		Release: model.ReleaseID{Namespace: "shop", Name: "shop-web"}, TargetNamespace: "shop",
		Reported: model.Reported{Conditions: []model.Condition{}},
		Chart: model.ChartSource{
			Git: &model.GitChart{URL: "https://git.example.com/charts"}, Name: model.ChartName{Repository: "git.example.com/charts", Chart: "."},
		},
		Helm: model.Helm3, WaitStrategy: model.WaitLegacy, MaxHistory: 10,
		Install: deploy, Upgrade: deploy, Uninstall: model.UninstallOptions{ActionOptions: undo},
		Retry:    model.RetryPolicy{InPlace: 10},
		Rollback: model.RollbackPolicy{ActionOptions: undo},
		Test:     model.TestPolicy{Cleanup: true, Timeout: 5 * time.Minute},
	}, DefOf(parse(t, "{}")))
}

func underHelm4(d *model.Def, apply model.Apply) {
	d.Helm, d.WaitStrategy, d.Install.Apply, d.Upgrade.Apply = model.Helm4, model.WaitKStatus, apply, apply
	d.Rollback.Apply = model.Apply{Method: model.ApplyAsBefore, FieldManager: "helm"}
	d.Uninstall.Apply = model.Apply{Method: model.ServerSideApply, FieldManager: "helm"}
}

// Each row gives an object, and all that its Def has other than the defaults.
func TestObjectsBecomeDefs(t *testing.T) {
	for text, change := range map[string]func(*model.Def){
		"spec: {targetNamespace: prod}": func(d *model.Def) {
			d.Release, d.TargetNamespace = model.ReleaseID{Namespace: "prod", Name: "shop-prod-web"}, "prod"
		},
		"spec: {suspend: true, approval: Manual, windows: [{schedule: '0 2 * * *', duration: 1h}]}": func(d *model.Def) {
			d.Suspend, d.ManualApproval, d.Windows = true, true, []model.Window{{Schedule: "0 2 * * *", Duration: "1h"}}
		},
		"spec: {dependsOn: [{name: db}, {name: dns, namespace: infra}]}": func(d *model.Def) {
			d.DependsOn = []model.Ref{{Namespace: "shop", Name: "db"}, {Namespace: "infra", Name: "dns"}}
		},
		"spec: {helmVersion: v3}": func(*model.Def) {},
		"spec: {helmVersion: v4}": func(d *model.Def) {
			underHelm4(d, model.Apply{Method: model.ServerSideApply, FieldManager: "helm"})
		},
		"spec: {helmVersion: v4, forceUpgrade: true}": func(d *model.Def) {
			underHelm4(d, model.Apply{Method: model.ClientSideApply, FieldManager: "helm", Force: true})
		},
		"spec: {rollback: {enable: true, retry: true}}": func(d *model.Def) {
			d.Rollback.Enable, d.Install.Wait, d.Upgrade.Wait, d.Retry.AfterRollback = true, true, true, 5
		},
		"spec: {rollback: {retry: true, maxRetries: 0}}": func(d *model.Def) { d.Retry.AfterRollback = model.Unlimited },
		"spec: {skipCRDs: true, crds: CreateReplace}":    func(d *model.Def) { d.Install.CRDs, d.Upgrade.CRDs = model.CRDsSkip, model.CRDsSkip },
		"spec: {resetValues: false, values: {a: 1}}":     func(d *model.Def) { d.ReuseValues, d.InlineValues = true, []byte(`{"a":1}`) },
		"spec: {driftDetection: {mode: warn}}":           func(d *model.Def) { d.Drift.Detect = true },
		`spec:
  valuesFrom:
  - {configMapKeyRef: {name: common, namespace: infra, optional: true}, secretKeyRef: {name: ignored}}
  - {secretKeyRef: {name: db, key: password}, targetPath: auth.password}
  - externalSourceRef: {url: "https://example.com/values.yaml"}
  - chartFileRef: {path: prod.yaml, optional: true}
  valueFileSecrets: [{name: old}]`: func(d *model.Def) {
			d.HasSecretValues, d.ValuesFrom = true, []model.ValuesSource{
				{Kind: model.ValuesFromSecret, Namespace: "shop", Name: "old", Key: "values.yaml"},
				{Kind: model.ValuesFromConfigMap, Namespace: "infra", Name: "common", Key: "values.yaml", Optional: true},
				{Kind: model.ValuesFromSecret, Namespace: "shop", Name: "db", Key: "password", TargetPath: "auth.password"},
				{Kind: model.ValuesFromURL, Location: "https://example.com/values.yaml"},
				{Kind: model.ValuesFromChartFile, Location: "prod.yaml", Optional: true},
			}
		},
		"spec: {chart: {git: 'git@Git.Example.com:charts.git', path: ./web/, ref: main, secretRef: {name: key}, skipDepUpdate: true}}": func(d *model.Def) {
			d.Chart = model.ChartSource{
				Git: &model.GitChart{
					URL: "git@Git.Example.com:charts.git", Path: "./web/", Ref: "main",
					Secret: &model.SecretRef{Namespace: "shop", Name: "key", Field: "spec.chart.secretRef"},
				},
				Name: model.ChartName{Repository: "git.example.com/charts", Chart: "web"}, SkipDependencyUpdate: true,
			}
		},
		"spec: {chart: {repository: 'oci://example.com/charts', name: web, version: 1.x, chartPullSecret: {name: pull}, verify: {secretRef: {name: keys}}}}": func(d *model.Def) {
			d.Chart = model.ChartSource{
				Packaged:     &model.PackagedChart{Repository: "oci://example.com/charts", Name: "web", Version: "1.x"},
				Name:         model.ChartName{Repository: "example.com/charts", Chart: "web"},
				PullSecret:   &model.SecretRef{Namespace: "shop", Name: "pull", Field: "spec.chart.chartPullSecret"},
				VerifySecret: &model.SecretRef{Namespace: "shop", Name: "keys", Field: "spec.chart.verify.secretRef"},
			}
		},
		"metadata: {annotations: {helm.fluxcd.io/approve: ' 12ab ', reconcile.fluxcd.io/requestedAt: now}}": func(d *model.Def) {
			d.ApprovedPlan, d.RequestedAt, d.ResetAt = "12ab", "now", "now"
		},
		"metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [other, helm.fluxcd.io/release]}": func(d *model.Def) {
			d.Deleting, d.HasFinalizer, d.Finalizers = true, true, []string{"other", v1.Finalizer}
		},
		// Flux v1 stored the name without a namespace.
		"status: {releaseName: old}": func(d *model.Def) { d.Installed = model.ReleaseID{Namespace: "shop", Name: "old"} },
		"status: {observedGeneration: 1, renaming: ab, plan: {id: cd}, conditions: [{type: Ready, status: 'False', reason: Failed}]}": func(d *model.Def) {
			ready := model.Condition{Type: "Ready", Status: "False", Reason: "Failed"}
			d.Reported = model.Reported{ObservedGeneration: 1, BegunMove: "ab", Plan: &model.HeldPlan{ID: "cd"}, Ready: ready, Conditions: []model.Condition{ready}}
		},
	} {
		want := DefOf(parse(t, "{}"))
		change(want)
		require.Equal(t, want, DefOf(parse(t, text)), text)
	}
}

func TestSpecsThatNoRetryCouldMend(t *testing.T) {
	for spec, message := range map[string]string{
		"helmVersion: v2":                        "this operator does not speak Helm 2",
		"timeout: 1.5":                           "a field cannot be read",
		"releaseName: Web":                       `"Web" cannot name a Helm release`,
		"releaseName: web, targetNamespace: a.b": `spec.targetNamespace "a.b"`,
		"chart: {path: web}":                     "spec.chart needs git and path",
		"chart: {git: 'https://example.com/a', repository: 'https://example.com/b'}": "has both git and repository",
		"chart: {git: 'https://example.com/a', path: ../up}":                         "spec.chart.path",
		"chart: {repository: 'https://example.com', name: web, semver: 1.x}":         "spec.chart.semver is for git tags",
		"windows: [{schedule: daily, duration: 1h}]":                                 "spec.windows[0].schedule",
		"driftDetection: {ignore: [{paths: [spec]}]}":                                "spec.driftDetection.ignore[0]",
		"dependsOn: [{name: infra/dns}]":                                             "spec.dependsOn[0]",
	} {
		invalid := DefOf(parse(t, "spec: {"+spec+"}")).Invalid
		require.NotNil(t, invalid, spec)
		require.Contains(t, invalid.Message, message)
		require.True(t, invalid.Stalled)
		require.Equal(t, spec == "helmVersion: v2", invalid.Reason == v1.ReasonHelmVersionUnsupported, spec)
	}
}

// The core's reasons go into the status as they are.
func TestTheModelsReasonsAreTheAPIs(t *testing.T) {
	for ours, theirs := range map[string]string{
		model.ReasonSucceeded: string(v1.PhaseSucceeded), model.ReasonSuspended: v1.ReasonSuspended,
		model.ReasonInvalidSpec: v1.ReasonInvalidSpec, model.ReasonHelmVersionUnsupported: v1.ReasonHelmVersionUnsupported,
		model.ReasonAccessDenied: v1.ReasonAccessDenied, model.ReasonResourceConflict: v1.ReasonResourceConflict,
		model.ReasonReleaseClaimConflict: v1.ReasonReleaseClaimConflict, model.ReasonChartClaimConflict: v1.ReasonChartClaimConflict,
		model.ReasonUninstallFailed: v1.ReasonUninstallFailed, model.ReasonDependencyCycle: v1.ReasonDependencyCycle,
		model.ReasonAwaitingApproval: v1.ReasonAwaitingApproval, model.ReasonOutsideWindow: v1.ReasonOutsideWindow,
		model.ReasonDependencyNotReady: v1.ReasonDependencyNotReady, model.ReasonAwaitingDependants: v1.ReasonAwaitingDependants,
	} {
		require.Equal(t, theirs, ours)
	}
}
