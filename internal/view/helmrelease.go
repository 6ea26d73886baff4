package view

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/model"
)

// HelmRelease is what a person is shown of one: its spec, and what its status reports.
type HelmRelease struct {
	*model.Def
	Created time.Time
	State   State
	// Source describes where the chart comes from, without credentials.
	Source string
	// Revision is the commit or chart version that is released, and AttemptedRevision
	// the one that was tried last.
	Revision, AttemptedRevision string

	// Suspended and ManualApproval are as the spec has them.
	Suspended, ManualApproval bool
	// NeedsApproval is set if changes wait for a person. The operator also holds some
	// without ManualApproval, such as one that would lose data.
	NeedsApproval bool
	// PendingPlan is the plan that the operator has published, or nil.
	PendingPlan *PendingPlan
	// HandledRequest is the last value of RequestedAt that the operator has acted on.
	HandledRequest string

	// chart is the chart's path in git, or its name in a repository.
	chart     string
	dependsOn []types.NamespacedName
	// stalled is set once the operator has given up.
	stalled bool
	// These are the messages of the conditions that tell of trouble, or empty.
	drift, fetchError, releaseError string

	object *apiObject
}

// PendingPlan is a change that waits at a gate.
type PendingPlan struct{ ID, Summary string }

// Key is the HelmRelease's namespace and name.
func (hr *HelmRelease) Key() types.NamespacedName { return hr.Ref.Key() }

// Object returns a copy of the whole object as kubectl prints it: with its kind, and
// without its managed fields.
func (hr *HelmRelease) Object() runtime.Object {
	object := hr.object.DeepCopy()
	object.SetGroupVersionKind(apiKind)
	object.ManagedFields = nil
	return object
}

// State sums a HelmRelease up in a word and a sentence. It is the Ready condition,
// unless that describes an older spec or leaves out drift.
type State struct {
	Ready           metav1.ConditionStatus
	Reason, Message string
}

// Reasons that no condition has. They are given only here.
const (
	ReasonPending  = "Pending"
	ReasonDeleting = "Deleting"
	ReasonDeleted  = "Deleted"
	ReasonDrifted  = "Drifted"
)

// Succeeded reports whether the release is as the spec asks.
func (s State) Succeeded() bool { return s.Reason == reasonSucceeded }

// Held reports whether a change waits for a person or for a window, so that waiting for
// it to finish is of no use.
func (s State) Held() bool {
	return s.Reason == reasonSuspended || s.Reason == ReasonAwaitingApproval || s.Reason == reasonOutsideWindow
}
