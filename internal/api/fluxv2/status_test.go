package fluxv2

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/model"
)

// concluded returns the HelmRelease as a pass with that outcome would store it, and the reasons of its Events.
func concluded(t *testing.T, hr *HelmRelease, finished model.Action, outcome model.Outcome) (_ *HelmRelease, reasons []string) {
	t.Helper()
	adapter := &Adapter{options: Options{Clock: clocktesting.NewFakePassiveClock(time.Now())}}
	report := adapter.newReport(hr, DefOf(hr, Settings{}))
	report.Finished(finished, time.Second, nil)
	outcome.Chart = &model.FetchedChart{Name: "hello", Version: "0.2.0"}
	report.Conclude(&outcome)
	report.setTimes()
	for _, each := range report.news {
		reasons = append(reasons, each.Reason)
	}
	stored := hr.DeepCopy()
	encoded, err := yaml.Marshal(report.status)
	require.NoError(t, err)
	stored.Status = HelmRelease{}.Status
	require.NoError(t, yaml.Unmarshal(encoded, &stored.Status))
	require.True(t, sameStatus(report.status, stored.Status), "what is read back differs from what was written")
	return stored, reasons
}

func conditionsOf(hr *HelmRelease) string {
	var all []string
	for _, each := range hr.Status.Conditions {
		all = append(all, fmt.Sprintf("%s=%s/%s", each.Type, each.Status, each.Reason))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestOutcomesBecomeFluxsConditions(t *testing.T) {
	history := []model.Snapshot{{
		Digest: "sha256:1", Name: "web", Namespace: "shop", Version: 2, Status: "deployed", ChartName: "hello", ChartVersion: "0.2.0",
		FirstDeployed: time.Now(), LastDeployed: time.Now(), Tests: map[string]model.TestRun{"web-test": {Started: time.Now(), Phase: "Failed"}},
	}}
	upgraded := func(change func(*model.ReleaseState)) *model.ReleaseState {
		state := &model.ReleaseState{Revision: 2, Owned: true, History: history, Deploy: model.Passed, Attempts: model.Attempts{Action: model.Upgrade}}
		change(state)
		return state
	}
	failed := func(s *model.ReleaseState) {
		s.Deploy, s.Cause, s.Attempts.UpgradeFailures = model.Failed, "refused", 1
	}
	for name, test := range map[string]struct {
		spec              string
		finished          model.Action
		outcome           model.Outcome
		conditions, event string
		observed          bool
	}{
		"upgraded": {
			"", model.Upgrade, model.Outcome{Release: upgraded(func(s *model.ReleaseState) { s.UpToDate = true })},
			"Ready=True/UpgradeSucceeded Released=True/UpgradeSucceeded", "UpgradeSucceeded", true,
		},
		"with an ignored test": {
			"test: {enable: true, ignoreFailures: true}", model.Test,
			model.Outcome{Release: upgraded(func(s *model.ReleaseState) { s.UpToDate, s.Tests, s.Cause = true, model.Failed, "exit 1" })},
			"Ready=True/UpgradeSucceeded Released=True/UpgradeSucceeded TestSuccess=False/TestFailed", "TestFailed", true,
		},
		"out of retries": {
			"", model.Upgrade, model.Outcome{Release: upgraded(failed)},
			"Ready=False/UpgradeFailed Released=False/UpgradeFailed Stalled=True/RetriesExceeded", "UpgradeFailed", true,
		},
		"rolled back, with a retry": {
			"", model.Rollback, model.Outcome{Release: upgraded(func(s *model.ReleaseState) { failed(s); s.Rollback, s.RetryAt = model.Passed, time.Now() })},
			"Ready=False/RollbackSucceeded Reconciling=True/ProgressingWithRetry Released=False/UpgradeFailed Remediated=True/RollbackSucceeded", "RollbackSucceeded", false,
		},
		"not rolled back": {
			"", model.Rollback, model.Outcome{Release: upgraded(func(s *model.ReleaseState) { failed(s); s.Rollback = model.Failed })},
			"Ready=False/RollbackFailed Released=False/UpgradeFailed Remediated=False/RollbackFailed Stalled=True/RetriesExceeded", "RollbackFailed", true,
		},
		"does not render": {
			"", "", model.Outcome{Release: &model.ReleaseState{}, Failure: &model.Failure{Stage: model.StageDeploy, Message: "parse error"}},
			"Ready=False/InstallFailed Reconciling=True/ProgressingWithRetry Released=False/InstallFailed", "InstallFailed", false,
		},
		"lacks its values": {
			"", "", model.Outcome{Failure: &model.Failure{Stage: model.StageValues, Message: "no Secret"}},
			"Ready=False/ValuesError Reconciling=True/ProgressingWithRetry", "ValuesError", false,
		},
		"waits for its source": {
			"", "", model.Outcome{Failure: &model.Failure{Stage: model.StageFetchChart, Reason: model.ReasonSourceNotReady}},
			"Ready=False/SourceNotReady Reconciling=True/ProgressingWithRetry", "", false,
		},
		"waits for a dependency": {
			"", "", model.Outcome{Hold: model.GateVerdict{Reason: model.ReasonDependencyNotReady, Message: "waits for db"}},
			"Ready=False/DependencyNotReady Reconciling=True/Progressing", "DependencyNotReady", false,
		},
		"is locked out": {
			"", "", model.Outcome{Failure: &model.Failure{Reason: model.ReasonAccessDenied, Stalled: true}},
			"Ready=False/AccessDenied Stalled=True/AccessDenied", "AccessDenied", true,
		},
		"is suspended": {"suspend: true", "", model.Outcome{Suspended: true}, "", "", true},
	} {
		hr, reasons := concluded(t, objectWith(t, "", test.spec, "observedGeneration: -1"), test.finished, test.outcome)
		require.Equal(t, test.conditions, conditionsOf(hr), name)
		require.Equal(t, test.event, strings.Join(reasons, " "), name)
		require.Equal(t, test.observed, hr.Status.ObservedGeneration == hr.Generation, name)

		again, reasons := concluded(t, hr, "", test.outcome)
		require.True(t, sameStatus(hr.Status, again.Status), "%s: the same outcome costs a second write", name)
		require.Empty(t, reasons, name)
	}
}

func TestAHeldPlanAndABegunMoveAreReadBack(t *testing.T) {
	hold := model.GateVerdict{Reason: model.ReasonAwaitingApproval, Message: "plan 12ab (1 to add, 2 to delete) waits for approval (see plan)"}
	hr, _ := concluded(t, objectWith(t, "", "", ""), "", model.Outcome{Hold: hold, BegunMove: "34cd"})
	reported := DefOf(hr, Settings{}).Reported
	require.Equal(t, &model.HeldPlan{ID: "12ab", Summary: "1 to add, 2 to delete"}, reported.Plan)
	require.Equal(t, "34cd", reported.BegunMove)
}

func TestAStallDoesNotHideAChangeOfThePostRenderers(t *testing.T) {
	hr := objectWith(t, "", "commonMetadata: {labels: {a: b}}", "observedGeneration: 1, storageNamespace: shop, history: [{name: web}]")
	hr, _ = concluded(t, hr, "", model.Outcome{Failure: &model.Failure{Reason: model.ReasonInvalidSpec, Stalled: true}})
	require.True(t, DefOf(hr, Settings{}).Reported.Attempt.PostRenderingChanged)
}

func TestInventoryEntriesHaveFluxsIDs(t *testing.T) {
	require.Equal(t, "[{_system__view_rbac.authorization.k8s.io_ClusterRole v1} {shop_web__Service v1}]", fmt.Sprint(storedInventory([]model.InventoryEntry{
		{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole", Name: "system:view"},
		{Version: "v1", Kind: "Service", Namespace: "shop", Name: "web"},
	}).Entries))
}
