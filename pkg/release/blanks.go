package release

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmoperator/helm-operator/internal/kube/drift"
)

// withFilledBlanks returns the wanted form of a custom resource, with what the
// cluster has in place of each blank that the chart has not changed. Charts leave
// such blanks for a controller to fill, and Helm never writes them a second time.
// The same goes for a list that a controller or the schema has only added to.
func withFilledBlanks(wanted *object, earlier []*object, live *unstructured.Unstructured) *object {
	var forms []any
	for _, form := range earlier {
		forms = append(forms, form.Object)
	}
	filled := fillBlanks(wanted.Object, forms, live.Object).(map[string]any)
	return &object{&unstructured.Unstructured{Object: filled}, wanted.resource}
}

func fillBlanks(wanted any, earlier []any, live any) any {
	if fields, isMap := wanted.(map[string]any); isMap {
		filled := make(map[string]any, len(fields))
		for key, value := range fields {
			child := drift.Path{key}.In
			filled[key] = fillBlanks(value, project(earlier, child), child(live))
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
			if !onlyAddsTo(drift.Path{key}.In(live), value) {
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
