package chartsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/gate"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
)

// dependantIndex finds the HelmReleases that depend on one, and are to be uninstalled before it.
const dependantIndex = "dependant"

// dependencyChecker finds out how the HelmReleases stand that one depends on, and those
// that depend on it.
type dependencyChecker struct {
	api      *apis
	scope    scope
	watches  *cluster.Watches
	sources  *source.Resolver
	clusters *clusters
	stages   *stageIndex
	health   *healthChecker
	queue    *queue
	clock    clock.PassiveClock
	// changes has the plan id of each HelmRelease's last change that had dependencies.
	changes *firstSeen[string]
}

// indexDependants must be called before the watches start.
func (d *dependencyChecker) indexDependants() {
	d.api.Index(dependantIndex, func(def *model.Def) (keys []string) {
		for _, dependency := range def.DependsOn {
			if d.scope.mayDelay(def, dependency) {
				keys = append(keys, dependency.Qualified())
			}
		}
		return keys
	})
}

// watchedUnready returns the direct dependencies that the watch shows not to be ready. It
// evaluates no readyExpr, and takes each to be false.
func (d *dependencyChecker) watchedUnready(def *model.Def) (unready []gate.Dependency) {
	for _, ref := range def.DependsOn {
		why := gate.WhyNotReadyFor(def, d.api.Cached(ref), func() model.ReadyExprResult { return model.ReadyExprResult{} })
		if why != "" && d.watches.Covers(ref.Namespace) {
			unready = append(unready, gate.Dependency{Ref: ref, Why: why})
		}
	}
	if stage := gate.UnreadyStage([]*model.Def{def}, d.stages.members, d.clock.Now()); stage != nil {
		unready = append(unready, *stage)
	}
	return unready
}

// firstUnready returns the first dependency, direct or not, that is not ready for its
// current inputs. It looks no further, and returns none if all are ready.
func (d *dependencyChecker) firstUnready(ctx context.Context, p *pass, planID string) ([]gate.Dependency, error) {
	// The commit behind this change may also concern a dependency whose own mirror, or
	// index, is older. Its inputs must therefore be read after the change was first seen.
	notBefore := d.changes.since(p.def.Ref, planID)
	stages := d.newStageReader(p)
	match, withStages := stages.matcher(ctx), []*model.Def{p.def}
	all, cycle := gate.WalkDependencies(match.Expand(gate.NeedingReady(p.def)), func(ref model.Ref) *model.Def {
		if !d.scope.mayDepend(p.def, ref) {
			return nil
		}
		dependency := d.api.Cached(ref)
		if dependency != nil && len(dependency.EarlierStages) > 0 {
			withStages = append(withStages, dependency)
		}
		return match.Expand(gate.NeedingReady(dependency))
	})
	if stages.err != nil {
		return nil, stages.err
	}
	if cycle != nil {
		return nil, stalled(model.ReasonDependencyCycle, fmt.Errorf("spec.dependsOn leads to a cycle: %s", cycle))
	}
	// The direct ones come first. In a chain each HelmRelease then subscribes only to the
	// one before it, and a step of one does not queue all the others.
	unready, err := d.firstDirectlyUnready(ctx, p)
	if unready != nil || err != nil {
		return unready, err
	}
	// The stages of the dependencies count too: a change that skips the second stage still soaks in the first.
	if stage := gate.UnreadyStage(withStages, match, d.clock.Now()); stage != nil {
		return []gate.Dependency{*stage}, nil
	}
	unready, err = d.firstWith(ctx, p, all, func(dependency *model.Def) string {
		if why := gate.WhyNotReady(dependency); why != "" {
			return why
		}
		judged, isStage := stages.members[dependency.Ref]
		if isStage && (judged.Reported.Health != dependency.Reported.Health || isOnItsWay(dependency, p.def, p.outcome.Chart)) {
			// The soak was judged by an earlier status, or is that of an earlier chart.
			return gate.NotReadyYet
		}
		if dependency.Suspend && dependency.TrustsSuspended && !isStage {
			return ""
		}
		return d.whyOutOfDate(ctx, p, dependency, isStage, notBefore)
	})
	if edits := gate.AwaitEdits(p.def, notBefore, d.clock.Now()); unready == nil && err == nil && edits != nil {
		return []gate.Dependency{*edits}, nil
	}
	return unready, err
}

// firstDirectlyUnready goes by the statuses and the readyExprs of the HelmRelease's own dependencies.
func (d *dependencyChecker) firstDirectlyUnready(ctx context.Context, p *pass) ([]gate.Dependency, error) {
	for ref := range p.def.ReadyExprs {
		// An expression may read any field of either.
		p.next.onChangeOf(wholeHelmReleaseInput(ref))
		p.next.onChangeOf(wholeHelmReleaseInput(p.def.Ref))
	}
	var checkErr error
	unready, err := d.firstWith(ctx, p, p.def.DependsOn, func(dependency *model.Def) string {
		return gate.WhyNotReadyFor(p.def, dependency, func() (result model.ReadyExprResult) {
			result, checkErr = d.api.CheckReadyExpr(ctx, p.def, dependency.Ref)
			result.Problem = redact.From(ctx).Scrub(result.Problem)
			return result
		})
	})
	return unready, cmp.Or(err, checkErr)
}

// firstWith returns the first of the HelmReleases for which whyNot gives a reason.
func (d *dependencyChecker) firstWith(ctx context.Context, p *pass, refs []model.Ref, whyNot func(*model.Def) string) ([]gate.Dependency, error) {
	for _, ref := range refs {
		dependency, err := d.lookUp(ctx, p, ref)
		if err != nil {
			return nil, err
		}
		if why := whyNot(dependency); why != "" {
			return []gate.Dependency{{Ref: ref, Why: why}}, nil
		}
	}
	return nil, nil
}

// lookUp returns nil for a HelmRelease that does not exist, or that the pass may not know of.
func (d *dependencyChecker) lookUp(ctx context.Context, p *pass, ref model.Ref) (*model.Def, error) {
	if !d.scope.mayDepend(p.def, ref) {
		return nil, nil
	}
	p.next.onChangeOf(helmReleaseInput(ref))
	if d.watches.Covers(ref.Namespace) {
		return d.api.Cached(ref), nil
	}
	p.next.poll()
	return d.api.Fetch(ctx, ref)
}

// whyOutOfDate compares a dependency's inputs with its release, and returns "" if they
// agree. Its status alone could say Ready of inputs that have changed since its last pass.
// For a member of a stage, it could also say Healthy of an earlier revision.
func (d *dependencyChecker) whyOutOfDate(ctx context.Context, p *pass, dependency *model.Def, isStage bool, notBefore time.Time) string {
	revision, err := d.upToDateAt(ctx, p, dependency, notBefore)
	upToDate, ours := revision != 0, d.scope.includes(dependency)
	if upToDate && isStage {
		isJudgedHere := ours && d.watches.Covers(dependency.Ref.Namespace) && d.api.Cached(dependency.Ref) != nil
		upToDate = dependency.Reported.Health.Revision == revision && (!isJudgedHere || d.health.healthy.get(dependency.Ref) == revision)
	}
	switch {
	case upToDate:
		return ""
	case err != nil && !ours && !errors.Is(err, worker.ErrInterrupted):
		// Another shard may have credentials that this one lacks, so its status has to do.
		return ""
	case err != nil:
		p.next.poll()
		return "has inputs that cannot be read"
	case ours && d.watches.Covers(dependency.Ref.Namespace) && !d.queue.isFailing(dependency.Ref):
		// A new version in a chart repository queues nothing by itself.
		d.queue.addUrgent(dependency.Ref)
	}
	return gate.NotReadyYet
}

// upToDateAt returns the dependency's latest revision, or zero if that is not what it asks for.
func (d *dependencyChecker) upToDateAt(ctx context.Context, p *pass, dependency *model.Def, notBefore time.Time) (int, error) {
	if !d.scope.includes(dependency) {
		// The watch keeps no inline values of another shard's HelmRelease.
		whole, err := d.api.Fetch(ctx, dependency.Ref)
		if whole == nil {
			return 0, err
		}
		dependency = whole
	}
	target := d.clusters.of(dependency)
	if target == nil || !target.watches.AreCurrent() {
		return 0, errNotConnected
	}
	dependency, _ = locate(dependency, target.id, func(model.ReleaseID) bool { return false })
	p.next.onChangeOf(recordsInput(dependency.Release))
	p.next.pollUnlessRecordsWatched(target, dependency.Release.Namespace)
	request := p.inputRequest(dependency, notBefore)
	from, err := d.sources.Source(ctx, request)
	if err != nil {
		return 0, err
	}
	checkout := d.sources.Open(from)
	defer checkout.Close()
	in, err := readInputs(ctx, d.sources, request, checkout)
	if err != nil {
		return 0, err
	}
	if target.remote == nil {
		return target.releases.UpToDateAt(ctx, in.request)
	}
	// The pass's worker slot is not one of that cluster's.
	var revision int
	err = worker.Wait(ctx, func(ctx context.Context) (err error) {
		revision, err = target.releases.UpToDateAt(ctx, in.request)
		return err
	})
	return revision, err
}

// mayUninstall asks the gate of an uninstall about the pass's deleted HelmRelease.
func (d *dependencyChecker) mayUninstall(p *pass) model.GateVerdict {
	var dependants []*model.Def
	for _, listed := range d.api.ByIndex(dependantIndex, p.def.Ref.Qualified()) {
		// Read it again once subscribed, since it may have changed after it was listed.
		p.next.onChangeOf(helmReleaseInput(listed.Ref))
		if dependant := d.api.Cached(listed.Ref); dependant != nil {
			dependants = append(dependants, dependant)
		}
	}
	// In a fixed order, each pass names the same dependant and so writes no new status.
	slices.SortFunc(dependants, func(a, b *model.Def) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	return gate.Uninstall(gate.Deletion{Def: p.def, Dependants: dependants, Lookup: d.api.Cached, SeenAt: p.requestedAt, Now: d.clock.Now()})
}
