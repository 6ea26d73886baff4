package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"sort"
	"strings"

	"github.com/helmoperator/helm-operator/internal/view"
)

// All text that a chart or a file decides goes into a code block, whose fence is longer than
// any run of backticks in it. Sections come in the order of their risk, so what is cut is the end.

const (
	// defaultMaxBytes leaves room within the 65,536 characters of a comment on GitHub.
	defaultMaxBytes = 60_000
	leastMaxBytes   = 2_000
)

var (
	backticks = regexp.MustCompile("`+")
	notInName = regexp.MustCompile(`[^-./a-z0-9]`)
)

func codeBlock(language, text string) string {
	if text = strings.Trim(text, "\n"); text == "" {
		return ""
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fmt.Sprintf("%s%s\n%s\n%[1]s\n\n", fence, language, text)
}

func printed(write func(*screen)) string {
	var text strings.Builder
	write(&screen{Writer: &text})
	return text.String()
}

// blockWithin returns a code block of as many whole lines as fit into so many bytes, and counts the others in a last line.
func blockWithin(language, text string, room int) (block string, isWhole bool) {
	if block = codeBlock(language, text); len(block) <= room {
		return block, true
	}
	lines := strings.Split(strings.Trim(text, "\n"), "\n")
	first := func(count int) string {
		return codeBlock(language, strings.Join(append(lines[:count:count], fmt.Sprintf("# cut: %s more", plural(len(lines)-count, "line"))), "\n"))
	}
	tooMany := sort.Search(len(lines), func(count int) bool { return len(first(count)) > room })
	if tooMany == 0 {
		return "", false
	}
	return first(tooMany - 1), false
}

func limitOf(maxBytes int) int {
	if maxBytes == 0 {
		return math.MaxInt32
	}
	return maxBytes
}

// warningsOf has what the whole plan may lack, and the mistakes in the files.
func warningsOf(r *report) string {
	return printed(func(to *screen) {
		printFindings(to, r.findings)
		for _, warning := range r.warnings {
			to.hang("warning: ", plain, warning)
		}
	})
}

func printMarkdownFailure(to *screen, r *report, failure error, maxBytes int) {
	const heading = "## There is no plan\n\n"
	text := warningsOf(r)
	if _, isPrinted := errors.AsType[exitCode](failure); !isPrinted {
		text = printed(func(to *screen) { to.hang("error: ", plain, failure.Error()) }) + text
	}
	block, _ := blockWithin("text", text, limitOf(maxBytes)-len(heading))
	to.printf("%s%s", heading, block)
}

func printMarkdown(to *screen, r *report, maxBytes int) {
	limit := limitOf(maxBytes)
	warnings, _ := blockWithin("text", warningsOf(r), limit/8)
	head := "## " + r.tally() + "\n\n" + summaryWithin(r.summary(), limit/2) + warnings
	groups := r.groups()
	sections, cut := sectionsWithin(groups, r.fold, limit-len(head))
	var end string
	if len(cut) > 0 {
		// The list of what is cut needs room too.
		reserved := max(limit/10, len(cutHeading(groups, limit))+100)
		sections, cut = sectionsWithin(groups, r.fold, limit-len(head)-reserved)
		end = cutHeading(cut, limit)
		names, _ := blockWithin("text", printed(func(to *screen) {
			for _, g := range cut {
				to.printf("%s\n", to.clip(0, g.forecast().HelmRelease+g.others()+": "+headline(g.forecast())))
			}
		}), limit-len(head)-len(sections)-len(end))
		end += names
	}
	to.printf("%s%s%s", head, sections, end)
}

func cutHeading(cut []group, limit int) string {
	count := 0
	for _, g := range cut {
		count += len(g)
	}
	return fmt.Sprintf("### Cut to stay within %d bytes: all or part of %s\n\nThe least risky went first. `--max-bytes 0` shows everything.\n\n", limit, plural(count, "HelmRelease"))
}

// summaryWithin shortens all lists alike until they fit. Their titles have the full counts.
func summaryWithin(lists []summaryList, room int) string {
	longest := 0
	for _, list := range lists {
		longest = max(longest, len(list.lines))
	}
	first := func(most int) string {
		return codeBlock("text", printed(func(to *screen) { printSummary(to, lists, most) }))
	}
	return first(max(0, sort.Search(longest+1, func(most int) bool { return len(first(most)) > room })-1))
}

// sectionsWithin returns the groups that it has not shown in full.
func sectionsWithin(groups []group, fold bool, room int) (_ string, cut []group) {
	var text strings.Builder
	diffs := newDiffPrinter(fold)
	for i, g := range groups {
		f := g.forecast()
		heading := fmt.Sprintf("### `%s`%s: %s\n\n", notInName.ReplaceAllString(f.HelmRelease, "?"), g.others(), headline(f))
		details := printed(func(to *screen) {
			printRemarks(to, g)
			for _, change := range view.ByRisk(&f.Plan) {
				diffs.print(to, f, change)
			}
		})
		block, isWhole := blockWithin("diff", details, room-text.Len()-len(heading))
		if isWhole || block != "" {
			text.WriteString(heading + block)
		}
		if !isWhole {
			return text.String(), groups[i:]
		}
	}
	return text.String(), nil
}
