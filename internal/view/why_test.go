package view

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// helmRelease is shop/NAME at generation 1, with the given fields of its spec and status.
func helmRelease(t *testing.T, name, spec, status string) *HelmRelease {
	t.Helper()
	object := &v1.HelmRelease{}
	require.NoError(t, yaml.UnmarshalStrict(fmt.Appendf(nil, "{metadata: {namespace: shop, name: %s, generation: 1}, spec: {%s}, status: {%s}}", name, spec, status), object))
	return FromFluxV1(object)
}

// reporting is a status of generation 1 with a Ready condition, and any others.
func reporting(ready, reason, message string, others ...string) string {
	return fmt.Sprintf("observedGeneration: 1, conditions: [{type: Ready, status: %q, reason: %s, message: %q}, %s]", ready, reason, message, strings.Join(others, ", "))
}

func TestState(t *testing.T) {
	older := func(status string) string {
		return strings.Replace(status, "observedGeneration: 1", "observedGeneration: 0", 1)
	}
	pending := State{"Unknown", ReasonPending, "the operator has yet to act on this spec"}
	for status, want := range map[string]State{
		"": pending,
		reporting("True", "Succeeded", "deployed"):                                                     {"True", "Succeeded", "deployed"},
		older(reporting("True", "Succeeded", "deployed")):                                              pending,
		older(reporting("Unknown", "Upgrading", "waiting for Job shop/migrate")):                       {"Unknown", "Upgrading", "waiting for Job shop/migrate"},
		older(reporting("False", "Uninstalling", "going")):                                             {"False", "Uninstalling", "going"},
		reporting("True", "Succeeded", "deployed", `{type: Drifted, status: "True", message: edited}`): {"True", ReasonDrifted, "edited"},
	} {
		require.Equal(t, want, helmRelease(t, "web", "", status).State, status)
	}
}

func TestHeldChangeNeedsApprovalWhateverTheSpecSays(t *testing.T) {
	require.True(t, helmRelease(t, "web", "", reporting("Unknown", "AwaitingApproval", "")).NeedsApproval())
	require.False(t, helmRelease(t, "web", "", reporting("Unknown", "OutsideWindow", "")).NeedsApproval())
	require.True(t, helmRelease(t, "web", "approval: Manual", "").NeedsApproval())
}

// summary writes commands as "verb name args", with && between those that are chained.
func summary(commands ...Command) string {
	var lines []string
	for _, command := range commands {
		line := strings.Join(append([]string{command.Verb, command.Target.String()}, command.Args...), " ")
		if command.Then != nil {
			line += " && " + summary(*command.Then)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestAdvice(t *testing.T) {
	held := reporting("Unknown", "AwaitingApproval", "") + ", plan: {id: abc}"
	for _, row := range []struct{ spec, status, text, commands string }{
		{"", reporting("True", "Succeeded", ""), "Nothing", ""},
		{"", reporting("True", "Suspended", ""), "Resume it", "resume shop/web"},
		{"approval: Manual", held, "Look at the change", "plan shop/web; approve shop/web abc"},
		{"", held, "could destroy something", "plan shop/web; approve shop/web abc"},
		{"", reporting("Unknown", "DependencyNotReady", "waiting for HelmRelease data/db, which does not exist"), "Apply that HelmRelease", ""},
		{"", reporting("Unknown", "DependencyNotReady", "waiting for HelmRelease data/db, which is not ready yet"), "the dependency", "why data/db"},
		{"", reporting("Unknown", "Installing", ""), "under way", "get shop/web --watch"},
		{"", reporting("False", "DeployFailed", ""), "keeps trying", "sync shop/web --wait"},
		{"", reporting("False", "DeployFailed", "", `{type: Stalled, status: "True"}`), "has given up", "sync shop/web --wait"},
	} {
		next := explain(helmRelease(t, "web", row.spec, row.status), surroundings{}).Next
		require.Contains(t, next.Text, row.text, row.status)
		require.Equal(t, row.commands, summary(next.Commands...), row.status)
	}
}

func TestAdviceOnAClaimOrphansBeforeItDeletes(t *testing.T) {
	const handOver = `patch shop/old --type merge -p {"spec":{"deletionPolicy":"Orphan"}} && delete shop/old`
	lost, holder := reporting("False", "ChartClaimConflict", ""), helmRelease(t, "old", "", "")
	for _, row := range []struct {
		spec, status string
		holder       *HelmRelease
		commands     string
	}{
		{"releaseName: shop-old", lost, holder, handOver},
		{"", lost, holder, `patch shop/web --type merge -p {"spec":{"releaseName":"shop-old","targetNamespace":"shop"}} && ` + handOver},
		{"", lost + ", releaseName: own", holder, ""},
		{"", lost, nil, ""},
	} {
		next := explain(helmRelease(t, "web", row.spec, row.status), surroundings{holder: row.holder}).Next
		require.Equal(t, row.commands, summary(next.Commands...), row)
		require.Contains(t, next.Text, "PersistentVolumeClaims included")
	}
}

func TestDeployedReleaseWithAWarningIsNotCalledFine(t *testing.T) {
	const stuck = "ConfigMap shop/stuck"
	for _, row := range []struct {
		condition string
		around    surroundings
		warning   string
	}{
		{`{type: ChartFetched, status: "False", message: down}`, surroundings{}, "the chart cannot be fetched: down"},
		{"", surroundings{dependencies: []*HelmRelease{helmRelease(t, "db", "", "")}}, "names shop/db, which counts as ready before its pods are"},
		{"", surroundings{dependencies: []*HelmRelease{helmRelease(t, "db", "wait: true", "")}}, ""},
		{"", surroundings{history: []Revision{{Status: "deployed", Leftovers: stuck}}}, "ConfigMap shop/stuck, whose deletion was refused"},
		{"", surroundings{history: []Revision{{Status: "superseded", Leftovers: stuck}, {Status: "deployed"}}}, ""},
		{"", surroundings{history: []Revision{{Status: "pending-upgrade", Leftovers: stuck}}}, ""},
	} {
		e := explain(helmRelease(t, "web", "", reporting("True", "Succeeded", "deployed", row.condition)), row.around)
		if row.warning == "" {
			require.Empty(t, e.Warnings)
			require.Contains(t, e.Next.Text, "Nothing")
			continue
		}
		require.Len(t, e.Warnings, 1)
		require.Contains(t, e.Warnings[0], row.warning)
		require.Contains(t, e.Next.Text, "See to the warnings")
	}
}

func TestLastErrorComesFromTheStatusOrElseTheHistory(t *testing.T) {
	around := surroundings{history: []Revision{{Revision: 2, Cause: "hook failed"}, {Revision: 3, Action: model.Rollback, Cause: "rolled back"}}}
	fine := helmRelease(t, "web", "", reporting("True", "Succeeded", ""))
	require.Equal(t, "revision 2: hook failed", explain(fine, around).LastError)
	failing := helmRelease(t, "web", "", reporting("False", "Failed", "", `{type: Released, status: "False", message: now}`))
	require.Equal(t, "now", explain(failing, around).LastError)
	require.Equal(t, "forbidden", explain(fine, surroundings{historyErr: errors.New("forbidden")}).HistoryError)
}

func TestSourceShowsNoPassword(t *testing.T) {
	for _, password := range []string{"hunter2", "top/hunter2", "top#hunter2", "top hunter2"} {
		for _, field := range []string{"git", "repository"} {
			source := helmRelease(t, "web", fmt.Sprintf("chart: {%s: %q}", field, "http://bot:"+password+"@127.0.0.1:8080/charts"), "").Source()
			require.Contains(t, source, "127.0.0.1:8080/charts")
			require.NotContains(t, source, "hunter2")
		}
	}
}
