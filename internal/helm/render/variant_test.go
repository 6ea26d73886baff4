package render

import (
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chartutil"
)

func TestOtherVersionsGoBackOneMinorVersion(t *testing.T) {
	managed := chartutil.KubeVersion{Version: "v1.34.3-eks-1a2b3c", Major: "1", Minor: "34+"}
	capabilities := &chartutil.Capabilities{KubeVersion: managed, HelmVersion: chartutil.DefaultCapabilities.HelmVersion}

	other := withOtherVersions(capabilities)
	require.Equal(t, chartutil.KubeVersion{Version: "v1.33.4", Major: "1", Minor: "33"}, other.KubeVersion)
	require.NotEqual(t, capabilities.HelmVersion.Version, other.HelmVersion.Version)
	require.Equal(t, managed, capabilities.KubeVersion)
}

func TestWholeNumbersBecomeIntegers(t *testing.T) {
	values := map[string]any{"size": 1e6, "ratio": 0.5, "huge": 1e30, "ports": []any{map[string]any{"port": 80.0}, "80"}}
	convertWholeNumbers(values)
	require.Equal(t, map[string]any{
		"size": int64(1000000), "ratio": 0.5, "huge": 1e30, "ports": []any{map[string]any{"port": int64(80)}, "80"},
	}, values)
}
