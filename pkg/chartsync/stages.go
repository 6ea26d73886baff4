package chartsync

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
)

// This file finds the HelmReleases of a rollout's stages. Package gate judges them.

const (
	// namespaceIndex finds the HelmReleases of a namespace.
	namespaceIndex = "namespace"
	// laterStageIndex finds the HelmReleases that have an earlier stage in a namespace.
	laterStageIndex = "later stage"
)

// stageIndex answers from the watches.
type stageIndex struct {
	api   *apis
	scope scope
}

// newStageIndex must be called before the watches start.
func newStageIndex(api *apis, scope scope) *stageIndex {
	api.Index(namespaceIndex, func(def *model.Def) []string { return []string{def.Ref.Namespace} })
	api.Index(laterStageIndex, func(def *model.Def) (namespaces []string) {
		for _, stage := range def.EarlierStages {
			if scope.maySelect(def, stage) {
				namespaces = append(namespaces, stage.Ref.Namespace)
			}
		}
		return namespaces
	})
	return &stageIndex{api, scope}
}

// isEarlierStage reports whether the changes of another HelmRelease wait for this one to be healthy.
func (s *stageIndex) isEarlierStage(def *model.Def) bool {
	return slices.ContainsFunc(s.api.ByIndex(laterStageIndex, def.Ref.Namespace), func(later *model.Def) bool {
		return later.Ref != def.Ref && slices.ContainsFunc(later.EarlierStages, func(stage model.EarlierStage) bool { return stage.Matches(def) })
	})
}

// members is a gate.Matcher.
func (s *stageIndex) members(stage model.EarlierStage) []*model.Def {
	if stage.Selector != nil {
		return membersAmong(s.api.ByIndex(namespaceIndex, stage.Ref.Namespace), stage)
	}
	if named := s.api.Cached(stage.Ref); named != nil {
		return []*model.Def{named}
	}
	return nil
}

// membersAmong has a fixed order, so that each pass names the same member and writes no new status.
func membersAmong(defs []*model.Def, stage model.EarlierStage) []*model.Def {
	members := slices.DeleteFunc(defs, func(def *model.Def) bool { return !stage.Matches(def) })
	slices.SortFunc(members, func(a, b *model.Def) int {
		return cmp.Or(cmp.Compare(a.Ref.Name, b.Ref.Name), cmp.Compare(a.Ref.API, b.Ref.API))
	})
	return members
}

// stageReader finds the members of stages for one pass, and subscribes it to them.
type stageReader struct {
	checker *dependencyChecker
	pass    *pass
	known   map[string][]*model.Def
	// members has every HelmRelease that was found, and err the first failure to find some.
	members map[model.Ref]*model.Def
	err     error
}

func (d *dependencyChecker) newStageReader(p *pass) *stageReader {
	return &stageReader{checker: d, pass: p, known: map[string][]*model.Def{}, members: map[model.Ref]*model.Def{}}
}

func (r *stageReader) matcher(ctx context.Context) gate.Matcher {
	return func(stage model.EarlierStage) []*model.Def {
		key := stage.String() + string(stage.Ref.API)
		members, isKnown := r.known[key]
		if !isKnown && r.checker.scope.maySelect(r.pass.def, stage) {
			members = r.read(ctx, stage)
			r.known[key] = members
		}
		return members
	}
}

func (r *stageReader) read(ctx context.Context, stage model.EarlierStage) (members []*model.Def) {
	d, next := r.checker, r.pass.next
	next.onChangeOf(labelsInput(stage.Ref.Namespace))
	if d.watches.Covers(stage.Ref.Namespace) {
		for _, member := range d.stages.members(stage) {
			next.onChangeOf(helmReleaseInput(member.Ref))
		}
		// They are read again once subscribed, since one may have changed in between.
		members = d.stages.members(stage)
	} else {
		next.poll()
		all, err := d.api.FetchAll(ctx, stage.Ref.Namespace)
		members, r.err = membersAmong(all, stage), cmp.Or(r.err, err)
	}
	for _, member := range members {
		r.members[member.Ref] = member
	}
	return members
}

// isOnItsWay reports whether a stage is yet to get the version of the chart that a later one already
// has. source-controller makes the HelmChart of each in its own time, so the later one may be first.
func isOnItsWay(member, later *model.Def, chart *model.FetchedChart) bool {
	theirs, ours := member.Chart.Object, later.Chart.Object
	if theirs == nil || ours == nil || theirs.Template == nil || ours.Template == nil || theirs.Namespace != ours.Namespace || chart == nil {
		return false
	}
	a, b := *theirs.Template, *ours.Template
	if a.SourceKind != b.SourceKind || a.SourceName != b.SourceName || a.Chart != b.Chart || a.Version != b.Version || a.Build.ByRevision != b.Build.ByRevision {
		return false
	}
	// With values files, a version ends in the generation of its HelmChart.
	plain := func(version string, build model.ChartBuild) string {
		if end := strings.LastIndexAny(version, "+."); len(build.ValuesFiles) > 0 && strings.Contains(version, "+") {
			return version[:end]
		}
		return version
	}
	return plain(member.Reported.Revision, a.Build) != plain(chart.Version, b.Build)
}
