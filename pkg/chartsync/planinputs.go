package chartsync

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/source"
)

// Inputs says where a plan finds what a HelmRelease names. The zero value is the cluster and the chart's source.
type Inputs struct {
	// ChartDir, if set, is a folder that replaces the chart's source.
	ChartDir string
	Files    *model.Files
}

// Side is a HelmRelease as it is before or after a change.
type Side struct {
	Def *model.Def
	Inputs
}

// InputReader reads the charts and values of plans. It is safe for concurrent use.
type InputReader struct {
	sources *source.Resolver
	// since is the oldest that an input may be.
	since time.Time

	mu sync.Mutex
	// checkouts stay open, so that the next HelmRelease finds their charts there.
	checkouts []*source.Checkout
}

func (r *InputReader) close() {
	for _, checkout := range r.checkouts {
		checkout.Close()
	}
}

// request has f hear of what cannot be read.
func (r *InputReader) request(side Side, f *Forecast) source.Request {
	return source.Request{Def: side.Def, NotBefore: r.since, Reading: func(source.Object) {}, Files: side.Files, Unknown: f.AddUnknown}
}

func (r *InputReader) sourceOf(ctx context.Context, side Side, f *Forecast) (source.Source, error) {
	if side.ChartDir != "" {
		return r.sources.Folder(ctx, r.request(side, f), side.ChartDir)
	}
	return r.sources.Source(ctx, r.request(side, f))
}

func (r *InputReader) open(from source.Source) *source.Checkout {
	checkout := r.sources.Open(from)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.checkouts = append(r.checkouts, checkout)
	return checkout
}

// read also notes in f where the chart has come from.
func (r *InputReader) read(ctx context.Context, side Side, f *Forecast) (inputs, error) {
	from, err := r.sourceOf(ctx, side, f)
	if err != nil {
		return inputs{}, err
	}
	in, err := readInputs(ctx, r.sources, r.request(side, f), r.open(from))
	in.isProvisional = in.isProvisional || from.OnDisk
	f.Source, f.Revision, f.Notes = from.URL, in.chart.Revision, append(f.Notes, in.warnings...)
	// Here an outage is an error, or a plan of the last good chart would pass for one of the present chart.
	return in, cmp.Or(err, in.chart.Outage)
}

// SameChart reports whether two sides with equal specs and source objects have the same chart, and the same
// files beside it that are values. Only a chart on the disk can differ then, so no other is fetched. In doubt it says no.
func (r *InputReader) SameChart(ctx context.Context, before, after Side) bool {
	if before.ChartDir == "" && after.ChartDir == "" && !mayComeFromGit(after.Def) {
		return true
	}
	old, oldErr := r.sourceOf(ctx, before, &Forecast{})
	next, nextErr := r.sourceOf(ctx, after, &Forecast{})
	if !old.OnDisk && !next.OnDisk {
		return (oldErr == nil) == (nextErr == nil)
	}
	if oldErr != nil || nextErr != nil {
		return false
	}
	oldChart, oldErr := r.open(old).Chart(ctx, r.since)
	nextChart, nextErr := r.open(next).Chart(ctx, r.since)
	if oldErr != nil || nextErr != nil || oldChart.Digest() != nextChart.Digest() {
		return false
	}
	return !slices.ContainsFunc(after.Def.ValuesFrom, func(from model.ValuesSource) bool {
		if from.Kind != model.ValuesFromChartFile {
			return false
		}
		oldFile, oldErr := oldChart.ReadFile(from.Location)
		nextFile, nextErr := nextChart.ReadFile(from.Location)
		return (oldErr == nil) != (nextErr == nil) || !bytes.Equal(oldFile, nextFile)
	})
}

func mayComeFromGit(def *model.Def) bool {
	object := def.Chart.Object
	return def.Chart.Git != nil || (object != nil && object.Kind == model.KindHelmChart && (object.Template == nil || object.Template.SourceKind == model.KindGitRepository))
}
