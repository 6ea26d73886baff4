package view

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// HelmRelease is what a person is shown of one: its Def, and the parts of its status
// that only people need.
type HelmRelease struct {
	*model.Def
	Created time.Time
	State   State
	// AttemptedRevision is the commit or chart version that was tried last.
	AttemptedRevision string
	// HandledRequest is the last value of RequestedAt that the operator has acted on.
	HandledRequest string

	object *apiObject
}

// NeedsApproval reports whether changes wait for a person. The operator also holds some
// without ManualApproval, such as one that would lose data.
func (hr *HelmRelease) NeedsApproval() bool {
	return hr.ManualApproval || hr.Reported.Ready.Reason == model.ReasonAwaitingApproval
}

// Source describes where the chart comes from, without credentials.
func (hr *HelmRelease) Source() string {
	if git := hr.Chart.Git; git != nil {
		return redact.Presentable(fmt.Sprintf("%s in %s at %s", cmp.Or(git.Path, "."), git.URL, cmp.Or(git.Semver, git.Ref, "its default branch")))
	}
	chart := hr.Chart.Packaged
	return redact.Presentable(fmt.Sprintf("%s %s in %s", chart.Name, cmp.Or(chart.Version, "(newest)"), chart.Repository))
}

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
