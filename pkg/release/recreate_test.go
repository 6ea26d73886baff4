package release

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func TestWhatHoldsDataIsToldFromItsManifests(t *testing.T) {
	object := func(text string) *manifest.Object {
		return &manifest.Object{Unstructured: &unstructured.Unstructured{Object: treeOfYAML(t, text)}}
	}
	stated := []*manifest.Object{object("data: {old: a}"), object("{data: {new: b}, binaryData: {logo: Yw==}}")}
	for live, want := range map[string]bool{
		"{data: {old: edited}, binaryData: {logo: ZA==}}":   false,
		"data: {old: a, clusterid: c}":                      true,
		"binaryData: {state: ZA==}":                         true,
		"spec: {volumes: [{name: tmp, emptyDir: {}}]}":      false,
		"spec: {volumes: [{name: scratch, ephemeral: {}}]}": true,
	} {
		require.Equal(t, want, holdsData(object(live).Unstructured, stated), live)
	}
}
