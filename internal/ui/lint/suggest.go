package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest says what to do about a key that the map at path cannot have.
func (d *dialect) suggest(here *schemaNode, path, key string) string {
	if advice := d.otherFields[path+"."+key]; advice != "" {
		return "it is " + d.other + "; " + advice
	}
	siblings := slices.Sorted(maps.Keys(here.Properties))
	if home := d.homeOf(path, here, key); home != "" {
		return "it belongs at " + home
	}
	if similar := closest(key, siblings); similar != "" {
		return "did you mean " + similar + "?"
	}
	if path == "spec" {
		return "if it is meant for the chart, move it under spec.values"
	}
	return "the fields there are " + strings.Join(siblings, ", ")
}

// homeOf finds a field that is indented one level too little or too much.
func (d *dialect) homeOf(path string, here *schemaNode, key string) string {
	within := strings.TrimPrefix(path+".", ".")
	spec := d.schema.Properties["spec"]
	if _, found := spec.Properties[key]; found {
		return "spec." + key
	}
	var homes []string
	for _, name := range slices.Sorted(maps.Keys(here.Properties)) {
		if _, found := here.Properties[name].Properties[key]; found {
			homes = append(homes, within+name+"."+key)
		}
	}
	if key == "namespace" && path == "spec" {
		homes = []string{"metadata.namespace", "spec.targetNamespace"}
	}
	if _, found := d.schema.Properties[key]; found && !strings.Contains(path, ".") {
		homes = append(homes, "the top level")
	}
	return strings.Join(homes, " or ")
}

func closest(key string, candidates []string) (best string) {
	shortest := len(key)/4 + 2
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(candidate)); distance < shortest {
			best, shortest = candidate, distance
		}
	}
	return best
}
