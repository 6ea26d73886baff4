package apply

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// wantedWithBlanksFilled returns the wanted form of a custom resource, with what the
// cluster has in place of each blank that the chart has not changed. Charts leave
// such blanks for a controller to fill, and Helm never writes them a second time.
// The same goes for a list that a controller or the schema has only added to.
// An object of a built-in kind is returned as it is.
func (c Change) wantedWithBlanksFilled() *manifest.Object {
	if builtInKinds.Recognizes(c.Wanted.GroupVersionKind()) {
		return c.Wanted
	}
	filled := fillBlanks(c.Wanted.Object, treesOf(c.Earlier), c.Live.Object).(map[string]any)
	return c.Wanted.With(&unstructured.Unstructured{Object: filled})
}

func fillBlanks(wanted any, earlier []any, live any) any {
	if fields, isMap := wanted.(map[string]any); isMap {
		filled := make(map[string]any, len(fields))
		for key, value := range fields {
			var earlierValues []any
			for _, form := range earlier {
				earlierValues = append(earlierValues, manifest.Field(form, key))
			}
			filled[key] = fillBlanks(value, earlierValues, manifest.Field(live, key))
		}
		return filled
	}
	changed := slices.ContainsFunc(earlier, func(form any) bool { return !reflect.DeepEqual(form, wanted) })
	if live != nil && !changed && onlyAddsTo(live, wanted) {
		return live
	}
	return wanted
}

// onlyAddsTo reports whether live has all that wanted says, apart from its blanks.
func onlyAddsTo(live, wanted any) bool {
	switch node := wanted.(type) {
	case map[string]any:
		for key, value := range node {
			if !onlyAddsTo(manifest.Field(live, key), value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		for _, item := range node {
			if !slices.ContainsFunc(items, func(candidate any) bool { return onlyAddsTo(candidate, item) }) {
				return false
			}
		}
		return true
	}
	return isBlank(wanted) || reflect.DeepEqual(live, wanted)
}

func isBlank(scalar any) bool {
	// "Cg==" is a line break in base64, the usual stand-in for a CA that is yet to come.
	return slices.Contains([]any{nil, "", "Cg==", false, int64(0)}, scalar)
}
