package view

import (
	"context"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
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
	// AwaitsInput is set if Ready is false only because a source or a dependency is not ready yet.
	AwaitsInput bool

	object runtime.Object
	// chart is the chart's name or path, and source describes where it comes from.
	chart, source string
	// sourceObjects are those that the chart comes through, if the API has such objects.
	sourceObjects []sourceObject

	advise func(*HelmRelease) Advice
	// expect and plan call the Planner's methods for the object's type.
	expect func(*chartsync.Planner)
	plan   func(ctx context.Context, planner *chartsync.Planner, from chartsync.Inputs) *chartsync.Forecast
	// defUnder returns the Def under the operator's own settings, and spec what a file decides of it.
	defUnder func(chartsync.Config) *model.Def
	spec     any
}

// NeedsApproval reports whether changes wait for a person. The operator also holds some
// without ManualApproval, such as one that would lose data.
func (hr *HelmRelease) NeedsApproval() bool {
	return hr.ManualApproval || hr.Reported.Ready.Reason == model.ReasonAwaitingApproval
}

// AwaitsApproval reports whether a plan is waiting that nobody has approved.
func (hr *HelmRelease) AwaitsApproval() bool {
	return hr.State.Reason == model.ReasonAwaitingApproval && hr.Reported.Plan != nil && !hr.Approves(hr.Reported.Plan.ID)
}

// dangerOf finds in the message of Ready why a plan is held whatever spec.approval says.
var dangerOf = regexp.MustCompile(`(?s)waits for approval, because (.*): set the annotation `)

// Danger says what the waiting plan could destroy, if that is why it waits.
func (hr *HelmRelease) Danger() string {
	if danger := dangerOf.FindStringSubmatch(hr.State.Message); danger != nil {
		return danger[1]
	}
	return ""
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40,}$`)

// ShortRevision abbreviates a commit, and leaves a chart's version whole.
func ShortRevision(revision string) string {
	if commitHash.MatchString(revision) {
		return revision[:7]
	}
	return revision
}

// Source describes where the chart comes from, without credentials.
func (hr *HelmRelease) Source() string { return redact.Presentable(hr.source) }

// API returns the one that the HelmRelease is of.
func (hr *HelmRelease) API() API { return APIOf(hr.Ref.API) }

// Progressing reports whether an action is under way whose request the status will name only when it ends.
func (hr *HelmRelease) Progressing() bool { return hr.State.Reason == reasonProgressing }

// Key is the HelmRelease's namespace and name.
func (hr *HelmRelease) Key() types.NamespacedName { return hr.Ref.Key() }

// Object returns a copy of the whole object as kubectl prints it: with its kind, and
// without its managed fields.
func (hr *HelmRelease) Object() runtime.Object {
	object := hr.object.DeepCopyObject()
	object.GetObjectKind().SetGroupVersionKind(hr.API().GroupVersion.WithKind("HelmRelease"))
	object.(metav1.Object).SetManagedFields(nil)
	return object
}
