package render

import (
	"fmt"
	"math"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

// These two say what Request.Variant asks for.

func (r revision) hasOtherVersions() bool { return r.Variant%2 == 1 }
func (r revision) hasIntegers() bool      { return r.Variant%4 >= 2 }

// previousMinorVersion goes back by one minor version of Kubernetes. Going further
// would also hide the parts of a chart that ask for a recent cluster.
func previousMinorVersion(kube version.Info) version.Info {
	parsed, err := utilversion.ParseGeneric(kube.GitVersion)
	if err != nil || parsed.Minor() == 0 {
		return kube
	}
	kube.GitVersion = fmt.Sprintf("v%d.%d.%d", parsed.Major(), parsed.Minor()-1, parsed.Patch()+1)
	kube.Minor = fmt.Sprint(parsed.Minor() - 1)
	return kube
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
