package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	testclock "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/view"
)

func TestExplanationAsTextAndJSON(t *testing.T) {
	now, web := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), types.NamespacedName{Namespace: "shop", Name: "web"}
	e := view.Explanation{
		HelmRelease: "shop/web", Release: "shop/shop-web", Ready: "False", Reason: "DeployFailed", Message: "hook failed",
		Source: "web in git", Revision: strings.Repeat("a", 40), Attempted: "1.2.3", LastError: "hook failed", Warnings: []string{"careful"},
		History: []view.Revision{
			{Revision: 1, Status: "deployed", Written: now.Add(-5 * time.Hour)},
			// The cluster's clock is ahead.
			{Revision: 2, Status: "failed", Written: now.Add(time.Minute), Action: "upgrade", Cause: "hook failed"},
		},
		Next: view.Advice{Text: "Try this.", Commands: []view.Command{
			{Verb: "sync", Target: web, Args: []string{"--wait"}},
			{Kubectl: true, Verb: "patch", Target: web, Args: []string{"-p", "it's"}, Then: &view.Command{Kubectl: true, Verb: "delete", Target: web}},
		}},
	}
	printed := func(format string) string {
		var out strings.Builder
		a := &app{name: "helm-operator", format: format, out: &screen{Writer: &out}, clock: testclock.NewFakeClock(now), rules: &clientcmd.ClientConfigLoadingRules{}}
		a.overrides.CurrentContext = "my lab"
		require.NoError(t, a.printExplanation(e))
		return out.String()
	}
	const (
		sync    = "helm-operator sync web --wait -n shop --context 'my lab'"
		chained = `kubectl patch helmreleases.helm.fluxcd.io web -n shop -p 'it'\''s' --context 'my lab' && ` +
			`kubectl delete helmreleases.helm.fluxcd.io web -n shop --context 'my lab'`
	)
	require.Equal(t, `HelmRelease shop/web
Release     shop/shop-web
Source      web in git
Revision    aaaaaaa; last tried 1.2.3
Status      DeployFailed (Ready: False)
            hook failed
Warning     careful
History     1   deployed         by hand   5h ago
            2   failed           upgrade   0s ago
Next        Try this.
  `+sync+"\n  "+chained+"\n", printed(""))
	require.JSONEq(t, fmt.Sprintf(`{
		"helmRelease": "shop/web", "release": "shop/shop-web", "ready": "False", "reason": "DeployFailed", "message": "hook failed",
		"source": "web in git", "revision": %q, "attemptedRevision": "1.2.3", "lastError": "hook failed", "warnings": ["careful"],
		"history": [
			{"revision": 1, "status": "deployed", "written": "2026-01-01T07:00:00Z"},
			{"revision": 2, "status": "failed", "written": "2026-01-01T12:01:00Z", "action": "upgrade", "cause": "hook failed"}],
		"next": {"text": "Try this.", "commands": [%q, %q]}}`, e.Revision, sync, chained), printed("json"))
}
