package chartsync

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmoperator/helm-operator/internal/model"
)

// scope says which HelmReleases this operator acts on, and what those may refer to.
type scope struct {
	shard labels.Selector
	// ownNamespaceOnly is --no-cross-namespace-refs.
	ownNamespaceOnly bool
}

// includes reports whether a HelmRelease belongs to this shard. Those of other shards
// are watched too, since they compete for the same claims.
func (s scope) includes(def *model.Def) bool { return s.shard.Matches(labels.Set(def.Labels)) }

func (s scope) mayDepend(def *model.Def, on model.Ref) bool {
	return !s.ownNamespaceOnly || def.DependsAcrossNamespaces || def.Ref.Namespace == on.Namespace
}

// maySelect is mayDepend for a stage. Flux's rule for names does not cover one: a selector
// would tell a tenant the names of another's HelmReleases.
func (s scope) maySelect(def *model.Def, stage model.EarlierStage) bool {
	return !s.ownNamespaceOnly || def.Ref.Namespace == stage.Ref.Namespace
}

// mayDelay reports whether a dependency's uninstall waits for that of def. Where tenants are
// kept apart, one whose uninstall never ends must not hold up another's.
func (s scope) mayDelay(def *model.Def, dependency model.Ref) bool {
	return !s.ownNamespaceOnly || def.Ref.Namespace == dependency.Namespace
}

// checkSpec refuses what no retry could mend.
func (s scope) checkSpec(def *model.Def) error {
	if def.Invalid != nil {
		return stalled(def.Invalid.Reason, errors.New(def.Invalid.Message))
	}
	for _, dependency := range def.DependsOn {
		if !s.mayDepend(def, dependency) {
			return stalled(model.ReasonInvalidSpec, fmt.Errorf("spec.dependsOn names %s, and the operator runs with --no-cross-namespace-refs", dependency))
		}
	}
	for _, stage := range def.EarlierStages {
		if !s.maySelect(def, stage) {
			return stalled(model.ReasonInvalidSpec, fmt.Errorf("dependsOn names %s, and the operator runs with --no-cross-namespace-refs", stage))
		}
	}
	return nil
}
