package hooks

import "slices"

// DeletePolicy is a value of the annotation helm.sh/hook-delete-policy. It says when a
// hook's objects are deleted. Runner.Run is where each takes effect.
type DeletePolicy string

const (
	// BeforeCreation deletes what the last run left, just before the hook runs again.
	BeforeCreation DeletePolicy = "before-hook-creation"
	// OnSuccess deletes the objects once all hooks of the event have ended.
	OnSuccess DeletePolicy = "hook-succeeded"
	// OnFailure deletes them as soon as the hook has failed.
	OnFailure DeletePolicy = "hook-failed"
)

// crdKind is the kind of hook that no policy deletes: its custom resources would go with it.
const crdKind = "CustomResourceDefinition"

// IsCRD reports whether the hook is a CustomResourceDefinition.
func (h *Hook) IsCRD() bool { return h.Kind == crdKind }

// IsDeleted reports whether the hook's objects are deleted at the point that the
// policy names. A hook that states no policy has BeforeCreation.
func (h *Hook) IsDeleted(when DeletePolicy) bool {
	switch {
	case h.IsCRD():
		return false
	case len(h.DeletePolicies) == 0:
		return when == BeforeCreation
	}
	return slices.Contains(h.DeletePolicies, when)
}
