package hooks

import "slices"

// DeletePolicy is a value of the annotation helm.sh/hook-delete-policy. It says when a
// hook's objects are deleted. Runner.Run does the deleting, and asks IsDeleted.
//
// Two other places read the policies. Package ownership/objects infers from them whether a
// live object can still be a hook's, and pkg/release/protect.go foresees what a hook would delete.
type DeletePolicy string

const (
	// BeforeCreation deletes what the last run left, just before the hook runs again.
	BeforeCreation DeletePolicy = "before-hook-creation"
	// OnSuccess deletes the objects of a hook that has succeeded. That happens once the
	// event's last hook has succeeded too, or a later one has failed in its run.
	OnSuccess DeletePolicy = "hook-succeeded"
	// OnFailure deletes them when the hook's Pod or Job has failed. As under Helm, it does
	// not apply to a hook whose objects could not be created.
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
