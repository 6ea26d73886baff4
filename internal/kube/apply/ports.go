package apply

import (
	"iter"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// A strategic merge tells the items of a list of ports apart by their number alone.
// With one number on two protocols, as DNS has, it writes the one's fields into the
// other, or deletes both. This file merges such an object by number and protocol.

// portKeys are the fields by which lists of ports are merged.
var portKeys = []string{"port", "containerPort"}

// protocolOffsets move the numbers of each protocol but TCP into a range of their
// own, beyond any that fits the API's 32 bits.
var protocolOffsets = map[string]int64{"UDP": 1 << 32, "SCTP": 2 << 32}

// diffWithTwinPorts merges in process, with the numbers made unique, and returns
// the outcome as a plain merge patch.
func (m merger) diffWithTwinPorts(earlier []any, wanted, live any) (types.PatchType, []byte, error) {
	spread := func(tree any) any {
		return renumberPorts(tree, func(number int64, protocol string) int64 { return number + protocolOffsets[protocol] })
	}
	spreadLive := spread(live)
	_, patch, err := m.diff(spread(earlier).([]any), spread(wanted), spreadLive)
	if err != nil {
		return "", nil, err
	}
	encoded, err := m.overlay(manifest.EncodeJSON(spreadLive), patch)
	if err != nil {
		return "", nil, err
	}
	var merged any
	if err := utiljson.Unmarshal(encoded, &merged); err != nil {
		return "", nil, err
	}
	merged = renumberPorts(merged, func(number int64, _ string) int64 { return number % (1 << 32) })
	patch, err = jsonpatch.CreateMergePatch(manifest.EncodeJSON(live), manifest.EncodeJSON(merged))
	return types.MergePatchType, patch, err
}

// renumberPorts returns a copy of a tree with the number of each port changed.
func renumberPorts(tree any, change func(number int64, protocol string) int64) any {
	tree = runtime.DeepCopyJSONValue(tree)
	for ports := range portLists(tree) {
		for _, item := range ports {
			port, _ := item.(map[string]any)
			protocol, _ := port["protocol"].(string)
			for _, key := range portKeys {
				if number, ok := port[key].(int64); ok {
					port[key] = change(number, protocol)
				}
			}
		}
	}
	return tree
}

func hasTwinPorts(tree any) bool {
	for ports := range portLists(tree) {
		seen := sets.New[int64]()
		for _, item := range ports {
			for _, key := range portKeys {
				number, ok := manifest.Field(item, key).(int64)
				if ok && seen.Has(number) {
					return true
				} else if ok {
					seen.Insert(number)
				}
			}
		}
	}
	return false
}

// portLists yields every list that a tree has under the name "ports".
func portLists(tree any) iter.Seq[[]any] {
	var walk func(node any, yield func([]any) bool) bool
	walk = func(node any, yield func([]any) bool) bool {
		children, _ := node.([]any)
		if fields, ok := node.(map[string]any); ok {
			if ports, ok := fields["ports"].([]any); ok && !yield(ports) {
				return false
			}
			children = slices.Collect(maps.Values(fields))
		}
		return !slices.ContainsFunc(children, func(child any) bool { return !walk(child, yield) })
	}
	return func(yield func([]any) bool) { walk(tree, yield) }
}
