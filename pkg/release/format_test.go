package release

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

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
	require.Equal(t, base, digest(v1.HelmReleaseSpec{Timeout: new(int64(1)), ResetValues: new(true), ForceUpgrade: true}, map[string]any{}))
	require.NotEqual(t, base, digest(plain, map[string]any{"a": nil}))
	for _, spec := range []v1.HelmReleaseSpec{{ResetValues: new(false)}, {SkipCRDs: true}, {PostRenderers: []v1.PostRenderer{{}}}} {
		require.NotEqual(t, base, digest(spec, nil))
	}
}

func TestStampCountsOnlyOnItsOwnRevision(t *testing.T) {
	long := types.NamespacedName{Namespace: "demo", Name: strings.Repeat("a.", 120) + "z"}
	written := stamp{owner: ownerFor(long), action: Rollback, digest: "d", series: "s", failures: 2, interruptions: 1,
		outcome: outcomeInterrupted, failed: Test, test: testFailed, cause: "why", rollbackCause: "why not"}
	record := &metav1.ObjectMeta{Labels: overlay(map[string]string{"version": "3"}, written.labels(3)), Annotations: written.annotations()}
	for _, value := range record.Labels {
		require.Empty(t, validation.IsValidLabelValue(value))
	}
	require.Equal(t, written, readStamp(record))

	record.Labels["version"] = "4"
	require.Equal(t, stamp{owner: written.owner}, readStamp(record))
	require.True(t, written.owner.Is(long))
	require.False(t, written.owner.Is(types.NamespacedName{Namespace: "demo", Name: long.Name + "z"}))
}

func TestRecordThatFitsOnlyAtTheBestCompression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var manifest strings.Builder
	for manifest.Len() < 15<<19 {
		fmt.Fprintf(&manifest, "  setting-%d: a-value-of-some-length-%d\n", random.IntN(300), random.IntN(300))
	}
	release := &helmrelease.Release{Manifest: manifest.String(), Info: &helmrelease.Info{}, Chart: &chart.Chart{Metadata: &chart.Metadata{}}}
	fast, err := compress(encodeJSON(release), newCompressor(1))
	require.NoError(t, err)
	require.Greater(t, len(fast), corev1.MaxSecretSize)

	encoded, err := encodeRecord(release)
	require.NoError(t, err)
	decoded, err := decodeRecord(encoded)
	require.NoError(t, err)
	require.True(t, decoded.Manifest == release.Manifest)
}
