package web

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/view"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// helmRelease takes "namespace/name", and the status and the reason of Ready.
func helmRelease(t *testing.T, key, spec, ready, reason string, moreStatus ...string) *view.HelmRelease {
	t.Helper()
	namespace, name, _ := strings.Cut(key, "/")
	object := &v1.HelmRelease{}
	require.NoError(t, yaml.UnmarshalStrict(fmt.Appendf(nil, `{metadata: {namespace: %s, name: %s, uid: %[2]s, labels: {team: %[1]s}}, spec: {%[3]s},
status: {conditions: [{type: Ready, status: %q, reason: %s, message: "about %[2]s"}], %[6]s}}`, namespace, name, spec, ready, reason, strings.Join(moreStatus, ", ")), object))
	return view.FromFluxV1(object)
}

func namesOf(helmReleases []*view.HelmRelease) string {
	var names []string
	for _, hr := range helmReleases {
		names = append(names, hr.Ref.Name)
	}
	return strings.Join(names, " ")
}

func TestTheFleetPutsFirstWhatNeedsAPersonAndGoesByItsURL(t *testing.T) {
	snapshot := &view.Snapshot{HelmReleases: []*view.HelmRelease{
		helmRelease(t, "blog/ready", "kubeConfig: {secretRef: {name: far}}", "True", "Succeeded"),
		helmRelease(t, "blog/suspended", "suspend: true", "False", "Suspended"),
		helmRelease(t, "blog/waiting", "", "False", "DependencyNotReady"),
		helmRelease(t, "shop/installing", "", "Unknown", "Installing"),
		helmRelease(t, "shop/back", "rollbackTo: 1", "Unknown", "ManualRollback"),
		helmRelease(t, "shop/held", "", "Unknown", "AwaitingApproval", "plan: {id: a1, summary: 1 to add}"),
		helmRelease(t, "shop/broken", "", "False", "DeployFailed"),
	}}
	for query, want := range map[string]string{
		"":                                 "7 3: broken held back installing waiting suspended ready",
		"?state=approval":                  "7 3: held",
		"?state=nonsense":                  "7 3: ",
		"?namespace=blog":                  "3 0: waiting suspended ready",
		"?cluster=far":                     "1 0: ready",
		"?cluster=in-cluster&q=blog":       "2 0: waiting suspended",
		"?labels=team%21%3Dblog&q=ABOUT+b": "4 3: broken held back installing",
		"?q=deployfailed+shop%2Fbr":        "1 1: broken",
		"?labels=a+b":                      "0 0: ",
	} {
		values, err := url.ParseQuery(strings.TrimPrefix(query, "?"))
		require.NoError(t, err)
		p := newFleetPage(snapshot, filterOf(values))
		require.Equal(t, want, fmt.Sprintf("%d %d: %s", p.Total, p.NeedPerson, namesOf(p.Rows)), query)
		require.Equal(t, "/"+query, p.Filter.url())
		require.Equal(t, query == "?labels=a+b", p.FilterError != "")
	}
}

func TestPlansThatDeleteComeFirst(t *testing.T) {
	waiting := func(name, summary string) *view.HelmRelease {
		return helmRelease(t, "shop/"+name, "", "Unknown", "AwaitingApproval", fmt.Sprintf("plan: {id: a1, summary: %q}", summary))
	}
	data := waiting("data", "1 to delete")
	data.State.Message = "plan a1 waits for approval, because it would delete a claim: set the annotation "
	require.Equal(t, "data deletes recreates changes", namesOf(waitingPlans(&view.Snapshot{HelmReleases: []*view.HelmRelease{
		waiting("changes", "2 to change"), waiting("deletes", "1 to add, 1 to delete"), helmRelease(t, "shop/ready", "", "True", "Succeeded"), waiting("recreates", "1 to recreate"), data,
	}})))
}

func TestAnEventNamesWhatHasChangedComeOrGone(t *testing.T) {
	ready := func(name string) *view.HelmRelease { return helmRelease(t, "shop/"+name, "", "True", "Succeeded") }
	same := ready("same")
	before := &view.Snapshot{Version: "1", HelmReleases: []*view.HelmRelease{same, ready("edited"), ready("gone")}}
	after := &view.Snapshot{Version: "2", HelmReleases: []*view.HelmRelease{same, ready("edited"), helmRelease(t, "shop/new", "", "Unknown", "AwaitingApproval", "plan: {id: a1}")}}
	const shop = "/releases/flux-v1/shop/"
	require.Equal(t, changeEvent{Version: "2", Previous: "1", Changed: []string{shop + "edited", shop + "gone", shop + "new"}, Gone: []string{shop + "gone"}, Plans: map[string]string{shop + "new": "a1"}},
		changeBetween(before, after))
}

func TestGraphsHaveWhatIsConnectedAndNameNothingUnseen(t *testing.T) {
	ready := func(key, spec string) *view.HelmRelease { return helmRelease(t, key, spec, "True", "Succeeded") }
	var drawn []string
	for _, rollout := range view.Rollouts([]*view.HelmRelease{
		ready("data/db", ""), ready("data/cache", ""), ready("shop/alone", ""),
		ready("shop/api", "dependsOn: [{namespace: data, selector: {matchLabels: {team: data}}}]"),
		ready("shop/web", "dependsOn: [{name: api}, {name: db, namespace: data}]"),
		helmRelease(t, "blog/site", "dependsOn: [{name: vault, namespace: hidden}]", "False", "DeployFailed"),
		ready("loop/a", "dependsOn: [{name: b}]"), ready("loop/b", "dependsOn: [{name: a}]"),
	}, time.Now()) {
		g := graphOf(rollout)
		text := fmt.Sprintf("%s, %d edges:", g.State, len(g.Edges))
		for _, stage := range g.Stages {
			for _, each := range stage.Nodes {
				text += fmt.Sprintf(" %d=%s%s", stage.Number, each.Of.Ref.Name, strings.Repeat("?", each.Unseen))
			}
		}
		if g.HasCycle {
			text += " cycle"
		}
		drawn = append(drawn, text)
	}
	require.Equal(t, []string{"stopped, 0 edges: 1=site?", "done, 4 edges: 1=db 1=cache 2=api 3=web", "done, 1 edges: 1=b 2=a cycle"}, drawn)
}

func TestTheRunsOfADiffAreAllOfItAndEachHasOneSign(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var diff, joined strings.Builder
		for range random.IntN(12) {
			diff.WriteString([]string{"+a\n", "+\n", "-é\n", " -c\n", "@@ -1 +1 @@\n"}[random.IntN(5)])
		}
		last := ""
		for _, each := range runsOf(diff.String()) {
			require.NotEqual(t, last, each.Sign)
			for line := range strings.Lines(each.Text) {
				require.Equal(t, each.Sign, line[:1])
			}
			last = each.Sign
			joined.WriteString(each.Text)
		}
		require.Equal(t, diff.String(), joined.String())
	}
}
