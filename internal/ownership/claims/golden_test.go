package claims

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// The values in this file are what the released version stores. With other names,
// an upgraded operator would not find the claims that exist.

func goldenHelmRelease(chart v1.ChartSource) *model.Def {
	return fluxv1.DefOf(&v1.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid-of-web", Generation: 7},
		Spec:       v1.HelmReleaseSpec{Chart: chart},
	})
}

func TestChartLeaseNamesAreAsReleased(t *testing.T) {
	git := v1.ChartSource{Git: "https://git.example.com/platform/charts", Path: "charts/web"}
	name := func(scope Scope, chart v1.ChartSource) string {
		policy, err := NewPolicy(scope, nil)
		require.NoError(t, err)
		key, err := policy.SourceKey(goldenHelmRelease(chart))
		require.NoError(t, err)
		return key.Lease
	}
	assert.Equal(t, "helm-chart-9b78596268a002c71fe8ad4b6d3d2227", name(ScopeRelease, git))
	assert.Equal(t, "helm-chart-eea185eb88ca0872277a2a4ab47028d3", name(ScopeNamespace, git))
	assert.Equal(t, "helm-chart-9467d388a5e4b3d2b5b8583c7186d977", name(ScopeCluster, git))
	assert.Equal(t, "helm-chart-9467d388a5e4b3d2b5b8583c7186d977", name(ScopeCluster, v1.ChartSource{Git: "git@Git.Example.com:platform/charts.git", Path: "./charts/web/"}))
	assert.Equal(t, "helm-chart-49620a1d8ad0d2b7f574f10131b8d971", name(ScopeCluster, v1.ChartSource{Git: "ssh://git@git.example.com:2222/web"}))
	assert.Equal(t, "helm-chart-1a080ae0c0084cc1a547873a66c34e29", name(ScopeRelease, v1.ChartSource{Repository: "https://me:word@charts.example.com/stable/", Name: "web"}))
	assert.Equal(t, "helm-chart-3aaa31af1666b88da1c242ea4f288708", name(ScopeRelease, v1.ChartSource{Repository: "oci://registry.example.com/charts", Name: "web"}))
}

func TestReleaseLeaseIsAsReleased(t *testing.T) {
	hr := goldenHelmRelease(v1.ChartSource{})
	lease := withShard(withHolder(&Lease{}, ReleaseKey(hr.Release), hr), "helm-operator")
	assert.Equal(t, "helm-release-2cfe1b22711d94142930ce552f803527", lease.Name)
	assert.Equal(t, "shop/web", *lease.Spec.HolderIdentity)
	assert.Equal(t, map[string]string{"helm.fluxcd.io/claim": "release"}, lease.Labels)
	assert.Subset(t, lease.Annotations, map[string]string{
		"helm.fluxcd.io/claimed": "release shop/shop-web", "helm.fluxcd.io/shard": "helm-operator",
		"helm.fluxcd.io/holder-uid": "uid-of-web", "helm.fluxcd.io/holder-generation": "7",
	})
}
