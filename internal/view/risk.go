package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// Risk orders what the reader of a plan must see, the most urgent first.
type Risk int

// The risks. An object's change has one of RiskDeletesData, RiskDeletes, RiskRestarts and RiskChanges.
const (
	RiskFails Risk = iota
	RiskDeletesData
	RiskDeletes
	RiskUnseen
	RiskRestarts
	RiskChanges
	RiskNone
)

// RiskOfChange takes one of a plan's objects.
func RiskOfChange(plan *release.Plan, change release.ObjectChange) Risk {
	switch {
	case LosesData(change):
		return RiskDeletesData
	case change.Verb == release.Delete, change.Verb == release.Recreate:
		return RiskDeletes
	case slices.Contains(plan.Restarts, change.String()):
		return RiskRestarts
	}
	return RiskChanges
}

// LosesData reports whether a change deletes an object that holds data, or a CRD and with it all objects of its kind.
func LosesData(change release.ObjectChange) bool {
	return change.Verb == release.Delete && (change.HoldsData() || change.Kind == manifest.CRD.Kind)
}

// ByRisk returns a plan's objects with the deletions first.
func ByRisk(plan *release.Plan) []release.ObjectChange {
	return slices.SortedStableFunc(slices.Values(plan.Objects), func(a, b release.ObjectChange) int {
		return cmp.Compare(RiskOfChange(plan, a), RiskOfChange(plan, b))
	})
}

// PlanRisk judges the plan that waits by what the status says of it.
func (hr *HelmRelease) PlanRisk() Risk {
	switch plan := hr.Reported.Plan; {
	case plan == nil:
		return RiskNone
	case hr.Danger() != "":
		return RiskDeletesData
	case strings.Contains(plan.Summary, "to "+string(release.Delete)), strings.Contains(plan.Summary, "to "+string(release.Recreate)):
		return RiskDeletes
	}
	return RiskChanges
}
