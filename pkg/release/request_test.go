package release

import (
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

type digestOnly struct{ Chart }

func (digestOnly) Digest() string { return "chart" }

func TestDigest(t *testing.T) {
	digest := func(spec v1.HelmReleaseSpec, values map[string]any) string {
		sum, err := Desired{HelmRelease: &v1.HelmRelease{Spec: spec}, Chart: digestOnly{}, Values: values}.Digest()
		require.NoError(t, err)
		return sum
	}
	base := digest(plain, nil)
	require.Equal(t, "76bf35e537ec0399ef86592f53978a44876f69a5", base, "a change here would upgrade every release")
	require.Equal(t, base, digest(v1.HelmReleaseSpec{Timeout: new(int64(1)), ResetValues: new(true), ForceUpgrade: true, HelmVersion: "v3"}, map[string]any{}))
	require.NotEqual(t, base, digest(plain, map[string]any{"a": nil}))
	for _, spec := range []v1.HelmReleaseSpec{{ResetValues: new(false)}, {SkipCRDs: true}, {HelmVersion: "v4"}, {PostRenderers: []v1.PostRenderer{{}}}} {
		require.NotEqual(t, base, digest(spec, nil))
	}
}
