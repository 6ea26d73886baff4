package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/ui/lint"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// This file puts the forecasts of a plan in order for a reader. summary.go, forecast.go and markdown.go print them.

// report is all that a plan has found.
type report struct {
	planned  []view.Planned
	findings []lint.Finding
	// warnings tell of what the whole plan may lack.
	warnings []string
	// unseen tells of the changes whose HelmReleases could not be read. They are among the warnings too.
	unseen []string
	// fold leaves out version labels and checksums, and shows equal diffs once.
	fold bool
}

func (r *report) warn(text string) { r.warnings = append(r.warnings, text) }

func (r *report) forecasts() []*chartsync.Forecast {
	forecasts := []*chartsync.Forecast{}
	for _, each := range r.planned {
		forecasts = append(forecasts, each.Forecast)
	}
	return forecasts
}

func fails(f *chartsync.Forecast) bool {
	return f.Error != "" || len(f.LostClaims)+len(f.Conflicts)+len(f.Refusals) > 0
}

func riskOf(f *chartsync.Forecast) view.Risk {
	worst := view.RiskNone
	switch {
	case fails(f):
		return view.RiskFails
	case f.Action == release.Uninstall:
		worst = view.RiskDeletes
	case f.MayChange, f.Action != "" && len(f.Objects) == 0 && len(f.Unknown) > 1:
		worst = view.RiskUnseen
	case f.Action != "":
		worst = view.RiskChanges
	}
	for _, change := range f.Objects {
		worst = min(worst, view.RiskOfChange(&f.Plan, change))
	}
	return worst
}

// group is releases whose forecasts are equal but for their names. The first stands for all.
type group []view.Planned

func (g group) forecast() *chartsync.Forecast { return g[0].Forecast }

// mostListed is the size up to which a plan also lists each release that it has nothing to say about.
const mostListed = 10

// groups returns the riskiest first.
func (r *report) groups() (groups []group) {
	at := map[string]int{}
	for _, each := range r.planned {
		f := each.Forecast
		hasRemarks := len(f.Notes)+len(f.Unknown) > 0 && !f.SameInputs
		if len(r.planned) > mostListed && riskOf(f) == view.RiskNone && !hasRemarks {
			continue
		}
		key := signatureOf(f)
		// A plan with an id may have to be approved by it.
		if i, found := at[key]; found && r.fold && riskOf(f) != view.RiskNone && (f.ID == "" || len(f.Waits) == 0) {
			groups[i] = append(groups[i], each)
			continue
		}
		at[key], groups = len(groups), append(groups, group{each})
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(riskOf(a.forecast()), riskOf(b.forecast())) })
	return groups
}

// signatureOf is equal for forecasts that a reader need not tell apart.
func signatureOf(f *chartsync.Forecast) string {
	var text strings.Builder
	for _, change := range f.Objects {
		text.WriteString(withoutNames(f, change.String()) + "\n" + changeSignature(f, change))
	}
	remarks := fmt.Sprintf("%q", [][]string{{string(f.Action), f.Revision, f.Error}, f.Hooks, f.Waits, f.Notes, f.Unknown, f.LostClaims, f.Conflicts, f.Refusals})
	return f.Source + "\n" + text.String() + withoutNames(f, remarks)
}

// changeSignature has which fields change and how, and none of the lines around them.
func changeSignature(f *chartsync.Forecast, change release.ObjectChange) string {
	var removed, added strings.Builder
	for line := range strings.Lines(foldedDiff(change)) {
		switch line[0] {
		case '-':
			removed.WriteString(line)
		case '+':
			added.WriteString(line)
		}
	}
	before, after := withoutNames(f, removed.String()), withoutNames(f, added.String())
	if change.Verb == release.Modify && (before == removed.String()) != (after == added.String()) {
		// A name that only one side has is part of what changes.
		before, after = removed.String(), added.String()
	}
	return fmt.Sprintln(change.Verb, change.Kind, withoutNames(f, change.Fields)) + before + after
}

func foldedDiff(change release.ObjectChange) string {
	if change.FoldedFields > 0 {
		return change.FoldedDiff
	}
	return change.Diff
}

// withoutNames replaces the names and namespaces of a HelmRelease and its release, where they are whole words.
func withoutNames(f *chartsync.Forecast, text string) string {
	namespace, name, _ := strings.Cut(f.HelmRelease, "/")
	releaseNamespace, releaseName, _ := strings.Cut(f.Release, "/")
	for i, word := range []string{releaseName, name, releaseNamespace, namespace} {
		if word != "" {
			text = regexp.MustCompile(`\b`+regexp.QuoteMeta(word)+`\b`).ReplaceAllLiteralString(text, string(rune(i+1)))
		}
	}
	return text
}
