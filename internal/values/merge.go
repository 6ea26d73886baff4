package values

import (
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"
)

// Merge lays top over base: maps deeply, all else whole. A null stays, for Helm
// to remove the chart's default with. Neither argument changes.
func Merge(base, top map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(top))
	maps.Copy(merged, base)
	for key, value := range top {
		below, belowIsMap := merged[key].(map[string]any)
		if above, isMap := value.(map[string]any); isMap && belowIsMap {
			value = Merge(below, above)
		}
		merged[key] = value
	}
	return merged
}

// Set returns base with a string at a path, as `helm --set-literal` puts it.
func Set(base map[string]any, path, value string) (map[string]any, error) {
	changed := runtime.DeepCopyJSON(Merge(base, nil))
	// Helm's own error could quote the value.
	if strings.Contains(path, "=") || strings.HasSuffix(path, ".") || strvals.ParseLiteralInto(path+"="+value, changed) != nil {
		return nil, fmt.Errorf("targetPath %q must look like auth.password or hosts[0].name, and cannot lead through a plain value", path)
	}
	return changed, nil
}
