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

// Place is what some values have at the end of a path.
type Place int

// The places.
const (
	// Decided means that there is a value, or that a map on the way leaves the
	// path out or removes it with a null.
	Decided Place = iota
	// FreeInList means that the path leads into a list, and finds nothing there.
	FreeInList
	// Blocked means that something on the way is not the map or list that the path needs.
	Blocked
)

// PlaceOf follows a path that Set accepts.
func PlaceOf(tree map[string]any, path string) Place {
	// Helm does not export its parser of paths. Setting the path in empty values gives its
	// steps instead: each map has one key, and each list continues in its last item.
	steps, _ := Set(nil, path, "end")
	return follow(tree, steps, false)
}

func follow(node, steps any, inList bool) Place {
	switch step := steps.(type) {
	case map[string]any:
		fields, isMap := node.(map[string]any)
		if !isMap {
			return Blocked
		}
		for key, rest := range step {
			child, present := fields[key]
			if !present && inList {
				return FreeInList
			}
			if child != nil {
				return follow(child, rest, inList)
			}
		}
	case []any:
		items, isList := node.([]any)
		if !isList {
			return Blocked
		}
		index := len(step) - 1
		if index < 0 {
			return Decided
		}
		if index >= len(items) || items[index] == nil {
			return FreeInList
		}
		return follow(items[index], step[index], true)
	}
	return Decided
}
