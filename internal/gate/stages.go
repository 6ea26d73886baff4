package gate

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// This file judges the earlier stages of a rollout by their statuses.

// editGrace is how long a change with earlier stages waits in any case. One commit often edits
// the HelmReleases of all stages, and that of the last may be the first to be applied.
const editGrace = 5 * time.Second

// Matcher returns the HelmReleases that are of a stage, in a fixed order.
type Matcher func(model.EarlierStage) []*model.Def

// Members returns the HelmReleases that an entry of def stands for. A selector never stands for def itself.
func (match Matcher) Members(def *model.Def, stage model.EarlierStage) []*model.Def {
	return slices.DeleteFunc(slices.Clone(match(stage)), func(member *model.Def) bool { return stage.Selector != nil && member.Ref == def.Ref })
}

// Expand returns a Def whose DependsOn also has what its selectors match. def may be nil.
func (match Matcher) Expand(def *model.Def) *model.Def {
	if def == nil || len(def.EarlierStages) == 0 {
		return def
	}
	expanded := *def
	expanded.DependsOn = slices.Clone(def.DependsOn)
	for _, stage := range def.EarlierStages {
		for _, member := range match.Members(def, stage) {
			expanded.DependsOn = append(expanded.DependsOn, member.Ref)
		}
	}
	return &expanded
}

// UnreadyStage returns what keeps the earlier stages of some HelmReleases from being through, or
// nil. That is the first member that is not ready or healthy, or else the soak that ends last.
func UnreadyStage(defs []*model.Def, match Matcher, now time.Time) (unready *Dependency) {
	for _, def := range defs {
		for _, stage := range def.EarlierStages {
			members := match.Members(def, stage)
			if len(members) == 0 && stage.Selector == nil {
				return &Dependency{Ref: stage.Ref, Why: WhyNotReady(nil)}
			}
			if len(members) == 0 {
				return &Dependency{Stage: &stage, Why: "do not exist: the selector matches nothing"}
			}
			for _, member := range members {
				if why := cmp.Or(WhyNotReady(member), whyNotHealthy(member)); why != "" {
					return &Dependency{Ref: member.Ref, Why: why}
				}
				if end := SoakEnd(member, stage.Soak); end.After(now) && (unready == nil || end.After(unready.Until)) {
					unready = &Dependency{Ref: member.Ref, Why: "soaks until " + end.UTC().Format("2006-01-02 15:04:05 MST"), Until: end}
				}
			}
		}
	}
	return unready
}

// whyNotHealthy does not quote the condition's message, which may be another tenant's.
func whyNotHealthy(member *model.Def) string {
	switch status := member.Reported.Health.Status; {
	case member.WatchHealth != nil && !*member.WatchHealth:
		return "has its health turned off"
	case status == metav1.ConditionFalse:
		return "is not healthy"
	case status != metav1.ConditionTrue:
		return "is not known to be healthy yet"
	}
	return ""
}

// SoakEnd returns when a HelmRelease that stays healthy will have been so for a soak.
func SoakEnd(member *model.Def, soak time.Duration) time.Time {
	if soak == 0 {
		return time.Time{}
	}
	// The status has dropped the fraction of a second.
	return member.Reported.Health.Since.Add(soak + time.Second)
}

// AwaitEdits returns what a change that was first seen at seenAt still waits for, once its earlier stages seem to be through.
func AwaitEdits(def *model.Def, seenAt, now time.Time) *Dependency {
	end := seenAt.Add(editGrace)
	if len(def.EarlierStages) == 0 || !end.After(now) {
		return nil
	}
	return &Dependency{Stage: &def.EarlierStages[0], Why: "may be about to get the same change", Until: end}
}
