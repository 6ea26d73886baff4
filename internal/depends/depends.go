// Package depends walks the graph that spec.dependsOn makes.
package depends

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Lookup returns a HelmRelease, or nil if there is none.
type Lookup func(types.NamespacedName) *v1.HelmRelease

// Cycle is HelmReleases of which each depends on the next. The last is the first.
type Cycle []types.NamespacedName

func (c Cycle) String() string {
	names := make([]string, len(c))
	for i, key := range c {
		names[i] = key.String()
	}
	return strings.Join(names, " -> ")
}

// Walk returns all that hr depends on, directly or not, with each after its own
// dependencies. Missing ones are included. cycle is the first that it met, if any.
func Walk(hr *v1.HelmRelease, lookup Lookup) (all []types.NamespacedName, cycle Cycle) {
	var (
		trail   []types.NamespacedName
		onTrail = map[types.NamespacedName]bool{}
		visit   func(types.NamespacedName, *v1.HelmRelease)
	)
	visit = func(key types.NamespacedName, node *v1.HelmRelease) {
		trail, onTrail[key] = append(trail, key), true
		var next []types.NamespacedName
		if node != nil {
			next = node.Dependencies()
		}
		for _, dependency := range next {
			if open, seen := onTrail[dependency]; !seen {
				visit(dependency, lookup(dependency))
				all = append(all, dependency)
			} else if open && cycle == nil {
				cycle = append(slices.Clone(trail[slices.Index(trail, dependency):]), dependency)
			}
		}
		trail, onTrail[key] = trail[:len(trail)-1], false
	}
	visit(hr.Key(), hr)
	return all, cycle
}
