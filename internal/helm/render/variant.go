package render

import (
	"fmt"
	"math"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/util/version"
)

// withOtherVersions returns capabilities with another build of Helm and the
// previous minor version of Kubernetes. Going further back would also hide the
// parts of a chart that ask for a recent cluster.
func withOtherVersions(capabilities *chartutil.Capabilities) *chartutil.Capabilities {
	other := capabilities.Copy()
	helm := &other.HelmVersion
	helm.Version, helm.GitCommit, helm.GitTreeState, helm.GoVersion = "v3.18.0", "0000000", "dirty", "go1.24"
	if kube, err := version.ParseGeneric(other.KubeVersion.Version); err == nil && kube.Minor() > 0 {
		other.KubeVersion.Version = fmt.Sprintf("v%d.%d.%d", kube.Major(), kube.Minor()-1, kube.Patch()+1)
		other.KubeVersion.Minor = fmt.Sprint(kube.Minor() - 1)
	}
	return other
}

// convertWholeNumbers gives whole numbers, in place, the type that `--set` gives
// them. A template prints a million from `--set` as 1000000 and one from a values
// file as 1e+06, and the record stores both alike.
func convertWholeNumbers(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = convertWholeNumbers(child)
		}
	case []any:
		for i, child := range node {
			node[i] = convertWholeNumbers(child)
		}
	case float64:
		if node == math.Trunc(node) && math.Abs(node) < math.MaxInt64 {
			return int64(node)
		}
	}
	return node
}
