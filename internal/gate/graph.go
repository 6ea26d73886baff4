package gate

import (
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Lookup returns a HelmRelease, or nil if there is none.
type Lookup func(model.Ref) *model.Def

// Cycle is HelmReleases of which each depends on the next. The last is the first.
type Cycle []model.Ref

func (c Cycle) String() string {
	names := make([]string, len(c))
	for i, ref := range c {
		names[i] = ref.String()
	}
	return strings.Join(names, " -> ")
}

// WalkDependencies returns all that def depends on, directly or not, with each after its
// own dependencies. Missing ones are included. cycle is the first that it met, if any.
func WalkDependencies(def *model.Def, lookup Lookup) (all []model.Ref, cycle Cycle) {
	var (
		trail   []model.Ref
		onTrail = map[model.Ref]bool{}
		visit   func(model.Ref, *model.Def)
	)
	visit = func(ref model.Ref, node *model.Def) {
		trail, onTrail[ref] = append(trail, ref), true
		var next []model.Ref
		if node != nil {
			next = node.DependsOn
		}
		for _, dependency := range next {
			if open, seen := onTrail[dependency]; !seen {
				visit(dependency, lookup(dependency))
				all = append(all, dependency)
			} else if open && cycle == nil {
				cycle = append(slices.Clone(trail[slices.Index(trail, dependency):]), dependency)
			}
		}
		trail, onTrail[ref] = trail[:len(trail)-1], false
	}
	visit(def.Ref, def)
	return all, cycle
}
