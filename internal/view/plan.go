package view

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
)

const (
	planCacheSize = 256 << 20
	// plansAtOnce is more than a machine has cores to spare, since a plan mostly waits for servers.
	plansAtOnce = 8
)

// PlanOptions say how changes are planned.
type PlanOptions struct {
	// Config must agree with the operator's, or the plan may not be what it would do.
	// Plan sets the cache's folder and size itself.
	Config    chartsync.Config
	ChartDirs []ChartDir
	// APIs are those in which the users of a changed object are looked for.
	APIs []API
	// Capabilities stand in for the cluster's in an offline plan.
	Capabilities render.Capabilities
	// Progress hears of each plan that ends, and Warn of what the whole plan may lack.
	Progress func(done, total int)
	Warn     func(string)
}

// Planned is a HelmRelease and what would follow from it. HelmRelease is nil for one that is incomplete.
type Planned struct {
	HelmRelease *HelmRelease
	Forecast    *chartsync.Forecast
}

// Plan returns what the operator would do for each HelmRelease if the whole change were applied. It includes those in
// the cluster that read an object which the change touches. One that cannot be planned has the error in its
// Forecast. With nil clients the plan is made offline, which needs a base.
func Plan(ctx context.Context, clients *cluster.Clients, options PlanOptions, change Change) ([]Planned, error) {
	p := &planning{options: options, change: change, files: change.headFiles(), changed: change.changedObjects()}
	pairs := slices.DeleteFunc(change.pairs(), func(each pair) bool {
		return each.latest().HelmRelease == nil && (change.Base == nil || (each.hasSameSpec() && !p.mentionsChanged(each.after) && len(change.changedVariables(each)) == 0))
	})
	var err error
	if clients != nil {
		pairs, err = p.withUsersInCluster(ctx, clients, pairs)
	}
	if err != nil {
		return nil, err
	}
	var helmReleases []*HelmRelease
	for _, each := range pairs {
		if each.after != nil && each.after.HelmRelease != nil {
			helmReleases = append(helmReleases, each.after.HelmRelease)
		}
	}
	p.chartDirs, err = chartDirsOf(options.ChartDirs, helmReleases)
	if err != nil {
		return nil, err
	}
	closePlanner, err := p.openPlanner(ctx, clients, pairs)
	if err != nil {
		return nil, err
	}
	defer closePlanner()

	forecasts := p.planAll(ctx, pairs)
	noteSharedReleases(pairs, forecasts, clients == nil)
	planned := make([]Planned, len(pairs))
	for i, each := range pairs {
		planned[i] = Planned{each.latest().HelmRelease, forecasts[i]}
	}
	return planned, ctx.Err()
}

// planning is one call of Plan.
type planning struct {
	options PlanOptions
	change  Change
	// files are those of the head, and changed the objects that may differ from before.
	files     *model.Files
	changed   []model.ObjectName
	chartDirs map[*HelmRelease]ChartDir

	// One of online and offline is set, and inputs belongs to that one.
	online  *chartsync.Planner
	offline *chartsync.OfflinePlanner
	inputs  *chartsync.InputReader
}

// mentionsChanged is for an incomplete HelmRelease, of which only the text is known.
func (p *planning) mentionsChanged(entry *Entry) bool {
	return slices.ContainsFunc(p.changed, func(name model.ObjectName) bool {
		return strings.Contains(entry.Text, name.Kind) && strings.Contains(entry.Text, "name: "+name.Name+"\n")
	})
}

// withUsersInCluster adds the HelmReleases that the files lack and that read a changed object.
func (p *planning) withUsersInCluster(ctx context.Context, clients *cluster.Clients, pairs []pair) ([]pair, error) {
	namespaces := sets.New[string]()
	for _, name := range p.changed {
		namespaces.Insert(name.Namespace)
	}
	if namespaces.Delete("").Len() == 0 {
		return pairs, nil
	}
	live, err := List(ctx, clients, p.options.APIs, metav1.NamespaceAll, "")
	if apierrors.IsForbidden(err) {
		p.options.Warn("you may not list HelmReleases in all namespaces, so the users of a ConfigMap, Secret or source were looked for only in its own")
		live, err = p.listEach(ctx, clients, sets.List(namespaces))
	}
	inFiles := sets.New[model.Ref]()
	for _, each := range pairs {
		inFiles.Insert(each.latest().Ref)
	}
	for _, hr := range live {
		if !inFiles.Has(hr.Ref) && !hr.Deleting && slices.ContainsFunc(p.changed, hr.Reads) {
			pairs = append(pairs, pair{after: &Entry{Ref: hr.Ref, HelmRelease: hr}})
		}
	}
	return pairs, err
}

func (p *planning) listEach(ctx context.Context, clients *cluster.Clients, namespaces []string) (all []*HelmRelease, _ error) {
	for _, namespace := range namespaces {
		listed, err := List(ctx, clients, p.options.APIs, namespace, "")
		if apierrors.IsForbidden(err) {
			p.options.Warn("you may not list the HelmReleases of namespace " + namespace + " either")
		} else if err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	return all, nil
}

func (p *planning) openPlanner(ctx context.Context, clients *cluster.Clients, pairs []pair) (closePlanner func(), err error) {
	cacheDir, err := os.MkdirTemp("", "helm-operator-plan-")
	if err != nil {
		return nil, err
	}
	config := p.options.Config
	config.CacheDir, config.ChartCacheSize = cacheDir, planCacheSize
	for _, each := range pairs {
		config.APIs = append(config.APIs, APIOf(each.latest().Ref.API).Name)
	}
	if clients == nil {
		p.offline, err = chartsync.NewOfflinePlanner(config, p.options.Capabilities)
	} else {
		p.online, err = chartsync.NewPlanner(ctx, clients.Config, config)
	}
	var planner interface{ Close() }
	switch {
	case err != nil:
		return nil, errors.Join(err, os.RemoveAll(cacheDir))
	case clients == nil:
		planner, p.inputs = p.offline, &p.offline.InputReader
	default:
		planner, p.inputs = p.online, &p.online.InputReader
		for _, each := range pairs {
			if each.after != nil && each.after.HelmRelease != nil {
				each.after.HelmRelease.expect(p.online)
			}
		}
	}
	return func() {
		planner.Close()
		os.RemoveAll(cacheDir)
	}, nil
}

// planAll plans side by side, but those that name one release in their order: the first gets the claim.
func (p *planning) planAll(ctx context.Context, pairs []pair) []*chartsync.Forecast {
	var (
		releases  []string
		byRelease = map[string][]int{}
	)
	for i, each := range pairs {
		var name string
		if hr := each.latest().HelmRelease; hr != nil {
			name = hr.Release.String()
		}
		if byRelease[name] == nil {
			releases = append(releases, name)
		}
		byRelease[name] = append(byRelease[name], i)
	}
	var (
		forecasts = make([]*chartsync.Forecast, len(pairs))
		running   errgroup.Group
		counting  sync.Mutex
		done      int
	)
	running.SetLimit(plansAtOnce)
	for _, name := range releases {
		running.Go(func() error {
			for _, i := range byRelease[name] {
				forecasts[i] = p.plan(ctx, pairs[i])
				counting.Lock()
				done++
				p.options.Progress(done, len(pairs))
				counting.Unlock()
			}
			return nil
		})
	}
	_ = running.Wait() // Each failure is in its Forecast.
	return forecasts
}

// sides returns nil for a side that lacks the HelmRelease, or has it incomplete.
func (p *planning) sides(each pair) (before, after *chartsync.Side) {
	var dir ChartDir
	if each.after != nil {
		dir = p.chartDirs[each.after.HelmRelease]
		after = &chartsync.Side{Def: each.after.HelmRelease.defUnder(p.options.Config), Inputs: chartsync.Inputs{ChartDir: dir.Dir, Files: p.files}}
	}
	if each.before != nil && each.before.HelmRelease != nil {
		before = &chartsync.Side{Def: each.before.HelmRelease.defUnder(p.options.Config), Inputs: chartsync.Inputs{ChartDir: dir.BaseDir, Files: p.change.Base.Files}}
	}
	return before, after
}

func (p *planning) plan(ctx context.Context, each pair) (f *chartsync.Forecast) {
	entry := each.latest()
	if entry.HelmRelease == nil {
		return &chartsync.Forecast{HelmRelease: entry.Ref.String(), Error: fmt.Sprintf("the change touches %s, where this HelmRelease %s", entry.File, entry.Incomplete)}
	}
	before, after := p.sides(each)
	touched := slices.DeleteFunc(slices.Clone(p.changed), func(name model.ObjectName) bool { return !entry.HelmRelease.Reads(name) })
	variables := p.change.changedVariables(each)
	onlyChartMayDiffer := each.hasSameSpec() && len(touched)+len(variables) == 0
	switch {
	case after == nil && entry.Stays != "":
		f = emptyForecast(before.Def)
		f.Notes = []string{"it leaves the files but stays in the cluster, since " + entry.Stays}
		return f
	case after == nil && entry.MayStay != "":
		f = emptyForecast(before.Def)
		f.MayChange, f.Unknown = true, []string{"whether it is changed or uninstalled, since " + entry.MayStay}
		return f
	case onlyChartMayDiffer && p.inputs.SameChart(ctx, *before, *after):
		return p.unchanged(after.Def)
	case p.offline != nil:
		f = p.offline.Plan(ctx, before, after)
		if each.before != nil && before == nil {
			if f.Error == "" {
				// It renders, but it is no install.
				f = emptyForecast(after.Def)
				f.MayChange = true
			}
			f.AddUnknown("what the release is now, since in the base this HelmRelease " + each.before.Incomplete)
		}
	case after == nil:
		f = p.online.PlanRemoval(ctx, before.Def)
	default:
		f = entry.HelmRelease.plan(ctx, p.online, after.Inputs)
		if onlyChartMayDiffer && after.Def.ChartVersionOnly && f.Action == "" && f.Error == "" {
			f.Notes = append(f.Notes, release.SameVersionNote)
		}
	}
	for _, text := range entry.Unknown {
		f.AddUnknown(text)
	}
	if p.change.Base != nil && after != nil {
		p.noteHiddenChanges(f, touched)
	}
	if len(variables) > 0 {
		f.MayChange = true
		f.AddUnknown(fmt.Sprintf("how ${%s} changes, whose value the files do not show", strings.Join(variables, "}, ${")))
	}
	return f
}

func emptyForecast(def *model.Def) *chartsync.Forecast {
	return &chartsync.Forecast{HelmRelease: def.Ref.String(), Release: def.Release.String()}
}

// unchanged still names the values that an offline plan would have to leave out.
func (p *planning) unchanged(def *model.Def) *chartsync.Forecast {
	f := emptyForecast(def)
	f.SameInputs = true
	for _, from := range def.ValuesFrom {
		name := model.ObjectName{Kind: string(from.Kind), Namespace: from.Namespace, Name: from.Name}
		if object, found := p.files.Object(name); p.offline != nil && from.Name != "" && (!found || object.Hidden != "") {
			f.AddUnknown(name.String() + ", which the change does not touch")
		}
	}
	return f
}

// noteHiddenChanges keeps a change of an encrypted Secret from passing for no change.
func (p *planning) noteHiddenChanges(f *chartsync.Forecast, touched []model.ObjectName) {
	for _, name := range touched {
		old, _ := p.change.Base.Files.Object(name)
		next, _ := p.files.Object(name)
		if old.Hidden != "" || next.Hidden != "" {
			f.MayChange = true
			f.AddUnknown(fmt.Sprintf("how %s changes", name))
		}
	}
}

// ApprovalAdvice says how to approve the forecast of a HelmRelease in the cluster. It
// returns nil if the forecast needs no approval, or has one.
func ApprovalAdvice(hr *HelmRelease, forecast *chartsync.Forecast) *Advice {
	switch {
	case forecast.ID == "" || (!hr.NeedsApproval() && forecast.Approval == "") || hr.Approves(forecast.ID):
		return nil
	case hr.Reported.Plan != nil && hr.Reported.Plan.ID == forecast.ID:
		return &Advice{"To approve it:", []Command{hr.command("approve", forecast.ID)}}
	}
	return &Advice{"This is not the plan that the operator has published. To have it look again:", []Command{hr.command("sync")}}
}
