package claims

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

func helmRelease(namespace, name string, chart v1.ChartSource) *v1.HelmRelease {
	return &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Generation: 2}, Spec: v1.HelmReleaseSpec{Chart: chart}}
}

var certManager = v1.ChartSource{Git: "https://git.example.com/org/charts", Path: "stable/cert-manager"}

func leaseOf(t *testing.T, policy Policy, hr *v1.HelmRelease) string {
	key, err := policy.SourceKey(fluxv1.DefOf(hr))
	require.NoError(t, err)
	return key.Lease
}

// The names are stored in clusters. They must never change.
func TestLeaseNames(t *testing.T) {
	require.Equal(t, "helm-release-c1ee7f4f2372e0bcfc3accff2de7a5fa", ReleaseKey(model.ReleaseID{Namespace: "demo", Name: "web"}).Lease)
	require.Equal(t, "helm-chart-0880d7c14ea1919c335849864b13d4cc", leaseOf(t, Policy{scope: ScopeCluster}, helmRelease("demo", "web", certManager)))
}

func TestSameSource(t *testing.T) {
	policy := Policy{scope: ScopeCluster}
	base := leaseOf(t, policy, helmRelease("a", "a", certManager))
	for chart, same := range map[v1.ChartSource]bool{
		{Git: "https://GIT.example.com:443/org/charts.git/", Path: "./stable/cert-manager/", Ref: "v2"}: true,
		{Git: "git@git.example.com:org/charts", Path: "stable/cert-manager"}:                            true,
		{Git: "https://user:token@git.example.com/org/charts", Path: "/stable//cert-manager"}:           true,
		{Git: "https://git.example.com/org/charts", Path: "stable/redis"}:                               false,
		{Git: "https://git.example.com:8443/org/charts", Path: "stable/cert-manager"}:                   false,
		{Git: "https://git.example.com/org/charts/stable", Path: "cert-manager"}:                        false,
	} {
		require.Equal(t, same, leaseOf(t, policy, helmRelease("b", "b", chart)) == base, "%+v", chart)
	}
}

func TestScopes(t *testing.T) {
	for _, test := range []struct {
		scope                         Scope
		exclusive                     string
		sameNamespace, otherNamespace bool
	}{
		{ScopeRelease, "*/redis", false, false},
		{ScopeNamespace, "cert-manager", true, false},
		{ScopeCluster, "*/redis", true, true},
		{ScopeRelease, "*/cert-manager", true, true},
		{ScopeRelease, "*/{redis,cert-*}", true, true},
		{ScopeRelease, "https://Git.example.com/org/charts.git/*", true, true},
		{ScopeRelease, "git@git.example.com:org/charts/stable/cert-manager", true, true},
	} {
		policy, err := NewPolicy(test.scope, []string{test.exclusive})
		require.NoError(t, err)
		base := leaseOf(t, policy, helmRelease("a", "one", certManager))
		require.Equal(t, test.sameNamespace, leaseOf(t, policy, helmRelease("a", "two", certManager)) == base, "%+v", test)
		require.Equal(t, test.otherNamespace, leaseOf(t, policy, helmRelease("b", "one", certManager)) == base, "%+v", test)
	}
}
