package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// headline holds no text from a chart or a file, so it is safe in Markdown outside a code block.
// It never says that nothing changes where something is not known.
func headline(f *chartsync.Forecast) string {
	switch unseen := len(f.Unknown) > 0; {
	case f.Error != "":
		return "cannot be planned"
	case len(f.LostClaims) > 0:
		return "would lose a claim"
	case f.Action == "" && f.MayChange:
		return "may change"
	case f.SameInputs && unseen:
		return "its inputs in the files are the same"
	case f.Action == "" && unseen:
		return "nothing is due, as far as is known"
	case f.Action == "":
		return "no changes"
	case len(f.Objects) == 0 && unseen && !fails(f):
		return fmt.Sprintf("%s, with effects that cannot be seen from here", f.Action)
	}
	return fmt.Sprintf("%s, %s", f.Action, f.Summary())
}

// others completes the name of a group's first HelmRelease.
func (g group) others() string {
	if len(g) == 1 {
		return ""
	}
	return fmt.Sprintf(" and %d more", len(g)-1)
}

var verbColours = map[release.Verb]colour{release.Add: green, release.Modify: yellow, release.Recreate: red, release.Delete: red}

// printReport calls after at the end of each release that it shows.
func printReport(to *screen, r *report, after func(view.Planned)) {
	if lists := r.summary(); len(r.planned) > 1 || slices.ContainsFunc(lists, func(list summaryList) bool { return list.title != titleRefused }) {
		to.hang("", bold, r.tally())
		printSummary(to, lists, math.MaxInt)
		to.printf("\n")
	}
	diffs := newDiffPrinter(r.fold)
	for _, g := range r.groups() {
		f := g.forecast()
		to.hang("", bold, f.HelmRelease+g.others()+": "+headline(f))
		printRemarks(to, g)
		for _, change := range view.ByRisk(&f.Plan) {
			diffs.print(to, f, change)
		}
		if len(f.Objects) > 0 {
			to.printf("\n")
		}
		after(g[0])
	}
}

func printRemarks(to *screen, g group) {
	f := g.forecast()
	remarks := func(label string, c colour, texts ...string) {
		for _, text := range texts {
			if text != "" {
				to.hang(fmt.Sprintf("  %-9s", label), c, text)
			}
		}
	}
	// A message has a limit on its length, so the names come in several.
	for some := range slices.Chunk(g[1:], mostListed) {
		var names []string
		for _, each := range some {
			names = append(names, each.Forecast.HelmRelease)
		}
		remarks("also", plain, strings.Join(names, ", "))
	}
	if f.Action != "" {
		chart := strings.TrimSuffix(f.Source+" at "+view.ShortRevision(f.Revision), " at ")
		if f.PreviousRevision != "" {
			chart += ", from " + view.ShortRevision(f.PreviousRevision)
		}
		remarks("release", plain, f.Release)
		remarks("chart", plain, chart)
		remarks("hooks", plain, strings.Join(f.Hooks, ", "))
	}
	remarks("gate", yellow, f.Waits...)
	remarks("note", plain, f.Notes...)
	remarks("unknown", yellow, f.Unknown...)
	remarks("conflict", red, slices.Concat(f.LostClaims, f.Conflicts)...)
	remarks("error", red, append(slices.Clone(f.Refusals), f.Error)...)
}

// diffPrinter refers to a diff that it has printed, in place of printing its like.
type diffPrinter struct {
	fold bool
	// printed has the object that each signature was first printed for.
	printed map[string]string
}

func newDiffPrinter(fold bool) *diffPrinter { return &diffPrinter{fold, map[string]string{}} }

func (p *diffPrinter) print(to *screen, f *chartsync.Forecast, change release.ObjectChange) {
	heading, diff := fmt.Sprintf("# %s %s", change.Verb, change), change.Diff
	if p.fold {
		diff = foldedDiff(change)
		signature := changeSignature(f, change)
		switch first, repeats := p.printed[signature]; {
		case diff == "":
			heading += ": only version labels and checksums"
		case repeats:
			heading, diff = heading+": as for "+first, ""
		default:
			p.printed[signature] = change.String()
			if change.FoldedFields > 0 {
				heading += fmt.Sprintf(" (%d folded)", change.FoldedFields)
			}
		}
	}
	to.printf("\n%s\n", to.paint(bold, to.paint(verbColours[change.Verb], to.clip(0, heading))))
	printHunks(to, diff)
}

func printHunks(to *screen, diff string) {
	for line := range strings.Lines(diff) {
		to.printf("%s\n", to.paint(map[byte]colour{'+': green, '-': red, '@': cyan}[line[0]], strings.TrimSuffix(line, "\n")))
	}
}
