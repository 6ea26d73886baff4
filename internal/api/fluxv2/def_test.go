package fluxv2

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/model"
)

// objectWith returns the HelmRelease shop/web at generation 2. Each text is the inside of a YAML map.
func objectWith(t *testing.T, annotations, spec, status string) *HelmRelease {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(`{metadata: {namespace: shop, name: web, generation: 2, annotations: {` + annotations + `}},
		spec: {interval: 5m, chartRef: {kind: OCIRepository, name: web}, ` + spec + `}, status: {` + status + `}}`))
	require.NoError(t, err)
	hr := &HelmRelease{}
	require.NoError(t, hr.UnmarshalJSON(encoded))
	return hr
}

// A wrong name here would have a running release uninstalled.
func TestAReleaseIsNamedAsUnderFlux(t *testing.T) {
	for spec, want := range map[string]string{
		"":                          "shop/web in shop",
		"targetNamespace: shop":     "shop/shop-web in shop",
		"targetNamespace: live":     "shop/live-web in live",
		"storageNamespace: records": "records/web in shop",
		"releaseName: " + strings.Repeat("a", 53): "shop/" + strings.Repeat("a", 53) + " in shop",
		"releaseName: " + strings.Repeat("a", 54): "shop/" + strings.Repeat("a", 40) + "-a3f01b693925 in shop",
	} {
		def := DefOf(objectWith(t, "", spec, ""), Settings{})
		require.Nil(t, def.Invalid, spec)
		require.Equal(t, want, def.Release.String()+" in "+def.TargetNamespace, spec)
	}
}

func TestTheNewestSnapshotNamesTheInstalledRelease(t *testing.T) {
	const history = "history: [{name: old, version: 1}, {name: web, namespace: shop, chartName: hello, version: 2, status: deployed}]"
	def := DefOf(objectWith(t, "", "", "storageNamespace: shop, "+history), Settings{})
	require.Equal(t, []any{model.ReleaseID{Namespace: "shop", Name: "web"}, "hello", false}, []any{def.Installed, def.InstalledChart, def.IsMoving()})
	require.True(t, DefOf(objectWith(t, "", "releaseName: web, targetNamespace: live", "storageNamespace: shop, "+history), Settings{}).IsMoving())
	require.Empty(t, DefOf(objectWith(t, "", "upgrade: {chartNameChangeStrategy: InPlaceUpdate}", "storageNamespace: shop, "+history), Settings{}).InstalledChart)
	for _, status := range []string{history, "storageNamespace: shop", "storageNamespace: shop, history: [{name: web, status: uninstalled}, null]"} {
		require.Zero(t, DefOf(objectWith(t, "", "", status), Settings{}).Installed, status)
	}
}

func TestADeletionUninstallsOnlyWhatTheStatusNames(t *testing.T) {
	const installed = "storageNamespace: shop, history: [{name: web, status: failed}]"
	for _, test := range []struct {
		spec, status string
		want         model.DeletionPolicy
	}{
		{"", installed, model.DeletionUninstall},
		{"suspend: true", installed, model.DeletionOrphan},
		{"maxHistory: 1, rollback: {timeout: 9999999h}, suspend: true", installed, model.DeletionOrphan},
		{"", "", model.DeletionOrphan},
		{"kubeConfig: {secretRef: {name: far}}", "storageNamespace: shop", model.DeletionOrphan},
	} {
		hr := objectWith(t, "", test.spec, test.status)
		hr.DeletionTimestamp = new(metav1.Now())
		require.Equal(t, test.want, DefOf(hr, Settings{}).DeletionPolicy, "%+v", test)
	}
}

func TestWhatIsNotUnderstoodStallsAndIsNamed(t *testing.T) {
	for _, test := range []struct{ annotations, spec, want string }{
		{"", "upgrade: {newSwitch: true}, later: 1", "does not implement spec.later, spec.upgrade.newSwitch"},
		{"", "kubeConfig: {configMapRef: {name: identity}}", "does not implement spec.kubeConfig.configMapRef"},
		{"", "timeout: 9999999h", "a field cannot be read"},
		{"", "storageNamespace: Not_One", "spec.storageNamespace"},
		{"", "dependsOn: [{name: infra/db}]", "spec.dependsOn[0]"},
		{"helm.fluxcd.io/approval: manual", "", `helm.fluxcd.io/approval is "manual": set it to Manual or Automatic`},
		{"helm.fluxcd.io/approval: ''", "", "set it to Manual or Automatic"},
		{"helm.fluxcd.io/windows: ''", "", "helm.fluxcd.io/windows is empty"},
		{"helm.fluxcd.io/windows: nightly", "", "helm.fluxcd.io/windows is not a list"},
		{`helm.fluxcd.io/windows: "[{schedule: '0 2 * * *', duration: 2h, zone: UTC}]"`, "", `unknown field "zone"`},
		{`helm.fluxcd.io/windows: "[{schedule: never, duration: 2h}]"`, "", "the annotation helm.fluxcd.io/windows is wrong at windows[0]"},
	} {
		def := DefOf(objectWith(t, test.annotations, test.spec, "storageNamespace: shop, history: [{name: web}]"), Settings{})
		require.NotNil(t, def.Invalid, "%+v", test)
		require.Contains(t, def.Invalid.Message, test.want)
		require.True(t, def.Invalid.Stalled)
		require.Equal(t, "shop/web", def.Installed.String(), "the status is still read")
	}
}

func TestAnnotationsSetTheGates(t *testing.T) {
	def := DefOf(objectWith(t, `helm.fluxcd.io/approval: Manual, helm.fluxcd.io/approve: " 12ab ",
		helm.fluxcd.io/windows: "- schedule: 0 2 * * *\r\n  duration: 2h\r\n  timeZone: Europe/Oslo\r\n"`, "", ""), Settings{})
	require.Nil(t, def.Invalid)
	require.True(t, def.ManualApproval && def.Approves("12ab"))
	require.Equal(t, []model.Window{{Schedule: "0 2 * * *", Duration: "2h", TimeZone: "Europe/Oslo"}}, def.Windows)
}

func TestForceAndResetCountOnlyWithTheirRequest(t *testing.T) {
	asked := func(requested, both string) string {
		return "reconcile.fluxcd.io/requestedAt: " + requested + ", reconcile.fluxcd.io/forceAt: " + both + ", reconcile.fluxcd.io/resetAt: " + both
	}
	const (
		handled = "upgradeFailures: 1, lastHandledReconcileAt: a, lastHandledForceAt: a, lastHandledResetAt: a"
		passed  = "upgradeFailures: 1, lastHandledReconcileAt: b, lastHandledForceAt: a, lastHandledResetAt: a"
		held    = passed + ", conditions: [{type: Ready, reason: AwaitingApproval, message: 'plan 12ab (1 to add) waits'}]"
	)
	for _, test := range []struct {
		annotations, status, forced, reset string
		failures                           int
	}{
		{asked("a", "a"), handled, "", "a", 1},
		{asked("b", "b"), handled, "b", "b", 0},
		{asked("c", "b"), handled, "", "a", 1},
		{asked("b", "a"), handled, "", "a", 1},
		{asked("b", "b"), passed, "", "a", 1},
		{asked("b", "b"), held, "b", "b", 0},
	} {
		def := DefOf(objectWith(t, test.annotations, "", test.status), Settings{})
		require.Equal(t, []any{test.forced, test.reset, test.failures}, []any{def.ForcedAt, def.ResetAt, def.Reported.Attempt.UpgradeFailures}, "%+v", test)
	}
}

func TestRemediationHasFluxsDefaults(t *testing.T) {
	of := func(spec string, settings Settings) model.Remediations {
		return *DefOf(objectWith(t, "", spec, ""), settings).Remediation
	}
	require.Equal(t, model.Remediations{Install: model.Remediation{Undo: model.Uninstall}, Upgrade: model.Remediation{Undo: model.Rollback}}, of("", Settings{}))
	require.Equal(t, model.Remediations{
		Install: model.Remediation{Retries: model.Unlimited, Undo: model.Uninstall, IgnoreTestFailures: true},
		Upgrade: model.Remediation{Retries: 3, Undo: model.Rollback, UndoLastFailure: true, IgnoreTestFailures: true},
	}, of("test: {ignoreFailures: true}, install: {remediation: {retries: -7}}, upgrade: {remediation: {retries: 3}}", Settings{}))
	gated := of("upgrade: {strategy: {name: RemediateOnFailure}}", Settings{DefaultToRetryOnFailure: true})
	require.Equal(t, []time.Duration{5 * time.Minute, 0}, []time.Duration{gated.Install.RetryInterval, gated.Upgrade.RetryInterval})
}
