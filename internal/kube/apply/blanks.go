package apply

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// blanks are the scalars that stand for a value which is yet to come.
type blanks []any

var (
	// "Cg==" is a line break in base64, the usual stand-in for a CA.
	serverSideBlanks = blanks{nil, "", "Cg=="}
	// Helm 3 never writes a custom resource's unchanged field again, and charts rely on that for
	// these too. Helm 4 does, so under it a chart that says false or 0 means it.
	clientSideBlanks = slices.Concat(serverSideBlanks, blanks{false, int64(0)})
)

// wantedWithBlanksFilled returns the wanted form of a custom resource, with what the
// cluster has in place of each blank that the chart has not changed. Charts leave
// such blanks for a controller to fill, and Helm never writes them a second time.
// The same goes for a list that a controller or the schema has only added to.
// An object of a built-in kind is returned as it is.
func (c Change) wantedWithBlanksFilled(blank blanks) *manifest.Object {
	if builtInKinds.Recognizes(c.Wanted.GroupVersionKind()) {
		return c.Wanted
	}
	filled := blank.fill(c.Wanted.Object, treesOf(c.Earlier), c.Live.Object).(map[string]any)
	return c.Wanted.With(&unstructured.Unstructured{Object: filled})
}

func (b blanks) fill(wanted any, earlier []any, live any) any {
	if fields, isMap := wanted.(map[string]any); isMap {
		filled := make(map[string]any, len(fields))
		for key, value := range fields {
			var earlierValues []any
			for _, form := range earlier {
				earlierValues = append(earlierValues, manifest.Field(form, key))
			}
			filled[key] = b.fill(value, earlierValues, manifest.Field(live, key))
		}
		return filled
	}
	changed := slices.ContainsFunc(earlier, func(form any) bool { return !reflect.DeepEqual(form, wanted) })
	if live != nil && !changed && b.onlyAddsTo(live, wanted) {
		return live
	}
	return wanted
}

// onlyAddsTo reports whether live has all that wanted says, in the same order, apart from its blanks.
func (b blanks) onlyAddsTo(live, wanted any) bool {
	switch node := wanted.(type) {
	case map[string]any:
		for key, value := range node {
			if !b.onlyAddsTo(manifest.Field(live, key), value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		for _, item := range node {
			found := slices.IndexFunc(items, func(candidate any) bool { return b.onlyAddsTo(candidate, item) })
			if found < 0 {
				return false
			}
			items = items[found+1:]
		}
		return true
	}
	return slices.Contains(b, wanted) || reflect.DeepEqual(live, wanted)
}
