package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// headline holds no text from a chart or a file, so it is safe in Markdown outside a code block.
func headline(f *chartsync.Forecast) string {
	switch {
	case f.Error != "":
		return "cannot be planned"
	case len(f.LostClaims) > 0:
		return "would lose a claim"
	case f.Action == "":
		return "no changes"
	}
	return fmt.Sprintf("%s, %s", f.Action, f.Summary())
}

var verbColours = map[release.Verb]colour{release.Add: green, release.Modify: yellow, release.Delete: red}

func printForecast(to *screen, f *chartsync.Forecast) {
	to.hang("", bold, f.HelmRelease+": "+headline(f))
	printDetails(to, f)
}

func printDetails(to *screen, f *chartsync.Forecast) {
	remarks := func(label string, c colour, texts ...string) {
		for _, text := range texts {
			if text != "" {
				to.hang(fmt.Sprintf("  %-9s", label), c, text)
			}
		}
	}
	if f.Action != "" {
		remarks("release", plain, f.Release)
		remarks("chart", plain, strings.TrimSuffix(f.Source+" at "+short(f.Revision), " at "))
		remarks("hooks", plain, strings.Join(f.Hooks, ", "))
	}
	remarks("gate", yellow, f.Waits...)
	remarks("note", plain, f.Notes...)
	remarks("conflict", red, slices.Concat(f.LostClaims, f.Conflicts)...)
	remarks("error", red, append(slices.Clone(f.Refusals), f.Error)...)
	for _, change := range f.Objects {
		to.printf("\n%s\n", to.paint(bold, to.paint(verbColours[change.Verb], to.clip(0, fmt.Sprintf("# %s %s", change.Verb, change)))))
		for line := range strings.Lines(change.Diff) {
			to.printf("%s\n", to.paint(map[byte]colour{'+': green, '-': red, '@': cyan}[line[0]], strings.TrimSuffix(line, "\n")))
		}
	}
	if len(f.Objects) > 0 {
		to.printf("\n")
	}
}

var (
	backticks = regexp.MustCompile("`+")
	notInName = regexp.MustCompile(`[^-./a-z0-9]`)
)

// printMarkdown puts all text that a chart or a file decides into a code block,
// whose fence is longer than any run of backticks in it.
func printMarkdown(to *screen, forecasts []*chartsync.Forecast) {
	for _, f := range forecasts {
		to.printf("### `%s`: %s\n\n", notInName.ReplaceAllString(f.HelmRelease, "?"), headline(f))
		var details strings.Builder
		printDetails(&screen{Writer: &details}, f)
		if details.Len() == 0 {
			continue
		}
		fence := "```"
		for _, run := range backticks.FindAllString(details.String(), -1) {
			fence = max(fence, run+"`")
		}
		to.printf("%sdiff\n%s\n%s\n\n", fence, strings.TrimRight(details.String(), "\n"), fence)
	}
}
