package compare

import (
	"bytes"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Verdict is what the stored chart and values alone tell.
type Verdict int

const (
	// Different means that the record was made from another chart, or other values.
	Different Verdict = iota
	// Same means that it was made from these.
	Same
	// NeedsRender means that all which the record holds of them fits, and that is not all of them.
	NeedsRender
)

// Inputs compares the chart and values of a record with the wanted ones. With reused
// values the charts' defaults are not compared, since Helm then takes them from the record.
func Inputs(stored *storage.Release, wanted *render.Resolved, reusesValues bool) Verdict {
	have, want := stored.Chart, wanted.Chart
	if !SameJSON(stored.Values, wanted.Values) || !sameFiles(have.Templates, want.Templates) ||
		have.Name() != want.Name() || have.Metadata.Version != want.Metadata.Version {
		return Different
	}
	// Helm stores no subcharts, and merges their values into the parent's.
	hasSubcharts := len(want.Dependencies()) > 0 || len(have.Metadata.Dependencies) > 0 ||
		strings.Contains(stored.Manifest, "# Source: "+have.Name()+"/charts/")
	switch {
	case !reusesValues && !sameDefaults(have.Values, want.Values, wanted.Values, hasSubcharts):
		return Different
	case !hasSubcharts && sameFiles(have.Files, want.Files) && SameJSON(have.Metadata, want.Metadata):
		return Same
	}
	return NeedsRender
}

// sameDefaults compares two charts' default values, apart from those that the
// release's own values override: `helm upgrade --reuse-values` copies these into
// the defaults that it stores.
//
// With subcharts, only the values that both charts set are compared, and no
// globals. Helm's versions differ in which nulls and globals they merge into the
// parent's defaults. The render has to show the other differences.
func sameDefaults(have, wanted, overrides map[string]any, hasSubcharts bool) bool {
	for key := range sets.KeySet(have).Union(sets.KeySet(wanted)) {
		override, overridden := overrides[key]
		nested, mergesInto := override.(map[string]any)
		a, aIsMap := have[key].(map[string]any)
		b, bIsMap := wanted[key].(map[string]any)
		switch {
		case overridden && !mergesInto:
		case hasSubcharts && (have[key] == nil || wanted[key] == nil || key == chartutil.GlobalKey):
		case mergesInto || (aIsMap && bIsMap):
			if !sameDefaults(a, b, nested, hasSubcharts) {
				return false
			}
		case !bytes.Equal(manifest.EncodeJSON(have[key]), manifest.EncodeJSON(wanted[key])):
			return false
		}
	}
	return true
}

// SameJSON reports whether two values encode alike. null and {} count as the same.
func SameJSON[T any](a, b T) bool {
	empty := func(encoded []byte) bool { return string(encoded) == "null" || string(encoded) == "{}" }
	x, y := manifest.EncodeJSON(a), manifest.EncodeJSON(b)
	return bytes.Equal(x, y) || (empty(x) && empty(y))
}

func sameFiles(a, b []*chart.File) bool {
	byName := func(files []*chart.File) []*chart.File {
		return slices.SortedFunc(slices.Values(files), func(x, y *chart.File) int { return strings.Compare(x.Name, y.Name) })
	}
	return slices.EqualFunc(byName(a), byName(b), func(x, y *chart.File) bool {
		return x.Name == y.Name && bytes.Equal(x.Data, y.Data)
	})
}
