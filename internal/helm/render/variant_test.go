package render

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/version"
)

func TestOtherVersionsGoBackOneMinorVersion(t *testing.T) {
	managed := version.Info{GitVersion: "v1.34.3-eks-1a2b3c", Major: "1", Minor: "34+"}
	require.Equal(t, version.Info{GitVersion: "v1.33.4", Major: "1", Minor: "33"}, previousMinorVersion(managed))
}

func TestWholeNumbersBecomeIntegers(t *testing.T) {
	values := map[string]any{"size": 1e6, "ratio": 0.5, "huge": 1e30, "ports": []any{map[string]any{"port": 80.0}, "80"}}
	convertWholeNumbers(values)
	require.Equal(t, map[string]any{
		"size": int64(1000000), "ratio": 0.5, "huge": 1e30, "ports": []any{map[string]any{"port": int64(80)}, "80"},
	}, values)
}
