package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

func verdictOn(name string, verdict chartsync.Verdict, action model.Action, why string) view.PreflightRow {
	return view.PreflightRow{HelmRelease: name, Takeover: chartsync.Takeover{Verdict: verdict, Action: action, Why: why}}
}

func TestPreflightAtEightyColumnsIsAsDocumented(t *testing.T) {
	report := &view.PreflightReport{
		HelmReleases: []view.PreflightRow{
			verdictOn("shop/cache", chartsync.Untouched, "", "it is suspended; what resuming it would do was not looked at"),
			verdictOn("shop/db", chartsync.Changed, model.Upgrade, "the values are not those of the release"),
			verdictOn("shop/edge", chartsync.Refused, "", "this operator does not implement spec.kubeConfig.configMapRef, and leaves the release alone: use secretRef"),
			verdictOn("shop/web", chartsync.Untouched, "", ""),
		},
		Controllers: []*view.Controller{{
			Deployment: "flux-system/helm-controller", Replicas: 1, CarryOver: []string{"--no-cross-namespace-refs=true", "--feature-gates=UseHelm3Defaults=true"},
		}},
		LiveLeases: []string{"flux-system/helm-controller-leader-election"},
	}
	var out strings.Builder
	terminal := &screen{Writer: &out, width: 80}
	printVerdicts(terminal, report.HelmReleases)
	printSurvey(terminal, report)
	page, err := os.ReadFile("../../../docs/preflight.md")
	require.NoError(t, err)
	require.Contains(t, string(page), "$ helm-operator preflight\n"+out.String()+"```")

	out.Reset()
	long := verdictOn("kube-prometheus-stack/prometheus-operator", chartsync.Changed, model.Upgrade, "the values are not those of the release")
	long.Waits = []string{"waits for approval"}
	printVerdicts(terminal, []view.PreflightRow{long})
	require.Contains(t, out.String(), "prometheus-operator  upgrade\n  the values are not those of the release; it waits for approval\n")
}

func TestExitCodeOfPreflight(t *testing.T) {
	code := func(controller view.Controller, verdicts ...chartsync.Verdict) error {
		report := &view.PreflightReport{Controllers: []*view.Controller{&controller}, Warnings: []string{"careful"}}
		for _, verdict := range verdicts {
			report.HelmReleases = append(report.HelmReleases, verdictOn("shop/web", verdict, "", ""))
		}
		return preflightExitCode(report)
	}
	require.NoError(t, code(view.Controller{}, chartsync.Untouched))
	require.Equal(t, exitCode(1), code(view.Controller{}, chartsync.Changed, chartsync.Untouched))
	require.Equal(t, exitCode(1), code(view.Controller{}, chartsync.Refused))
	require.Equal(t, exitCode(1), code(view.Controller{Refused: []view.RefusedFlag{{}}}, chartsync.Untouched))
	require.Equal(t, exitCode(2), code(view.Controller{}, chartsync.Unknown, chartsync.Changed))
}
