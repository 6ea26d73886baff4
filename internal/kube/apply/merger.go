package apply

import (
	"errors"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// builtInKinds holds the Go types of Kubernetes' own kinds.
var builtInKinds = func() *runtime.Scheme {
	kinds := runtime.NewScheme()
	utilruntime.Must(errors.Join(scheme.AddToScheme(kinds), apiextensionsv1.AddToScheme(kinds)))
	return kinds
}()

// merger combines JSON documents in the way that suits one kind.
type merger struct {
	patchType types.PatchType
	overlay   func(base, top []byte) ([]byte, error)
	threeWay  func(original, modified, live []byte) ([]byte, error)
}

// mergerFor picks a strategic merge for a built-in kind. Only those have Go types that
// say by which key the items of a list are merged.
func mergerFor(o *manifest.Object) merger {
	if typed, err := builtInKinds.New(o.GroupVersionKind()); err == nil {
		if known, err := strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
			fields := lenientFields{known}
			return merger{
				patchType: types.StrategicMergePatchType,
				overlay: func(base, top []byte) ([]byte, error) {
					return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(base, top, fields)
				},
				threeWay: func(original, modified, live []byte) ([]byte, error) {
					return strategicpatch.CreateThreeWayMergePatch(original, modified, live, fields, true)
				},
			}
		}
	}
	return plainMerger
}

// lenientFields lets a strategic merge pass over a field that the kind's Go type
// lacks, such as one of a newer Kubernetes. It merges like a field of plain JSON.
type lenientFields struct {
	known strategicpatch.LookupPatchMeta
}

func (f lenientFields) Name() string { return "object" }

func (f lenientFields) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return f.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, key)
}

func (f lenientFields) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return f.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, key)
}

type fieldLookup func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (f lenientFields) lookUp(find fieldLookup, key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if f.known != nil {
		if below, meta, err := find(f.known, key); err == nil {
			return lenientFields{below}, meta, nil
		}
	}
	return lenientFields{}, strategicpatch.PatchMeta{}, nil
}

// plainMerger replaces lists whole.
var plainMerger = merger{
	patchType: types.MergePatchType,
	overlay:   jsonpatch.MergePatch,
	threeWay: func(original, modified, live []byte) ([]byte, error) {
		return jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, live)
	},
}

// diff is a three-way merge whose original is all earlier forms together. Those
// are given newest first.
func (m merger) diff(earlier []any, wanted, live any) (types.PatchType, []byte, error) {
	if m.patchType == types.StrategicMergePatchType {
		wanted = manifest.WithoutNullItems(wanted)
	}
	patch, err := m.threeWay(m.union(earlier), manifest.EncodeJSON(wanted), manifest.EncodeJSON(live))
	return m.patchType, patch, err
}

// union returns a document with the fields of all the forms, which are given newest first.
func (m merger) union(forms []any) []byte {
	all := []byte("{}")
	for i, form := range slices.Backward(forms) {
		encoded := manifest.EncodeJSON(manifest.WithoutNulls(form))
		if i == len(forms)-1 {
			all = encoded
		} else if both, err := m.overlay(all, encoded); err == nil {
			// A form that cannot be merged is one that the server refused.
			all = both
		}
	}
	return all
}

// AddsField reports whether a form of an object sets a field, or has an item in a merged
// list, that the other forms all lack. Values do not count.
func AddsField(form *manifest.Object, others []*manifest.Object) bool {
	merge, trees := mergerFor(form), treesOf(others)
	return !jsonpatch.Equal(merge.union(trees), merge.union(append(trees, form.Object)))
}
