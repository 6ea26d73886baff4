package view

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Rollouts splits HelmReleases into the groups that dependsOn connects, and returns the Rollout of
// each, the worst first. A HelmRelease that has no dependency, and is none, is in no group.
func Rollouts(helmReleases []*HelmRelease, now time.Time) (rollouts []Rollout) {
	// Each HelmRelease leads to another of its group, and the last of that chain stands for the group.
	next := map[model.Ref]model.Ref{}
	var groupOf func(model.Ref) model.Ref
	groupOf = func(ref model.Ref) model.Ref {
		if further, found := next[ref]; found && further != ref {
			next[ref] = groupOf(further)
			return next[ref]
		}
		return ref
	}
	match := matcherOf(helmReleases)
	for _, hr := range helmReleases {
		if len(hr.DependsOn)+len(hr.EarlierStages) == 0 {
			continue
		}
		own := groupOf(hr.Ref)
		next[own] = own
		for _, dependency := range match.Expand(hr.Def).DependsOn {
			next[groupOf(dependency)] = own
		}
	}

	var order []model.Ref
	groups := map[model.Ref][]*HelmRelease{}
	for _, hr := range helmReleases {
		if _, isConnected := next[hr.Ref]; !isConnected {
			continue
		}
		group := groupOf(hr.Ref)
		if groups[group] == nil {
			order = append(order, group)
		}
		groups[group] = append(groups[group], hr)
	}
	for _, group := range order {
		rollouts = append(rollouts, RolloutOf(groups[group], now))
	}
	slices.SortStableFunc(rollouts, func(a, b Rollout) int {
		return slices.Index(rolloutStates, b.State) - slices.Index(rolloutStates, a.State)
	})
	return rollouts
}

// ContestedClaim is a release name or a chart source that one HelmRelease wants, and another has.
type ContestedClaim struct {
	Claimant *HelmRelease
	// Holder is nil if it is not among the HelmReleases at hand.
	Holder *HelmRelease
	// IsChart is set for a chart source.
	IsChart bool
}

// ContestedClaims finds the lost claims of some HelmReleases. It makes no request.
func ContestedClaims(helmReleases []*HelmRelease) (claims []ContestedClaim) {
	for _, hr := range helmReleases {
		if lostClaim(hr.State) {
			claims = append(claims, ContestedClaim{hr, hr.HolderAmong(helmReleases), hr.State.Reason == model.ReasonChartClaimConflict})
		}
	}
	return claims
}

// HolderAmong returns the HelmRelease that has a claim which this one wants, or nil.
func (hr *HelmRelease) HolderAmong(others []*HelmRelease) *HelmRelease {
	holder := hr.claimHolder()
	if i := slices.IndexFunc(others, func(other *HelmRelease) bool { return other.Ref == holder }); i >= 0 {
		return others[i]
	}
	return nil
}

// DependenciesAmong returns those of the others that the HelmRelease waits for, by name or by a selector.
func (hr *HelmRelease) DependenciesAmong(others []*HelmRelease) []*HelmRelease {
	wanted := sets.New(matcherOf(others).Expand(hr.Def).DependsOn...)
	return slices.DeleteFunc(slices.Clone(others), func(other *HelmRelease) bool { return !wanted.Has(other.Ref) })
}
