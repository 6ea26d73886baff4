package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// tally counts the forecasts by their outcome. It holds no text from a chart or a file.
func (r *report) tally() string {
	outcomes := []string{"to uninstall", "to upgrade", "to install", "that may change", "that would lose a claim", "that cannot be planned", "unchanged"}
	counts := map[string]int{}
	for _, f := range r.forecasts() {
		switch {
		case f.Error != "":
			counts["that cannot be planned"]++
		case len(f.LostClaims) > 0:
			counts["that would lose a claim"]++
		case f.Action != "":
			counts["to "+string(f.Action)]++
		case f.MayChange:
			counts["that may change"]++
		default:
			counts["unchanged"]++
		}
	}
	var parts []string
	for _, outcome := range outcomes {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	return strings.TrimSuffix(plural(len(r.planned), "HelmRelease")+": "+strings.Join(parts, ", "), ": ")
}

const titleRefused = "Refused or failed"

// summaryList is one list of the summary.
type summaryList struct {
	title  string
	colour colour
	lines  []string
}

// summary returns the lists that have something, the most urgent first.
func (r *report) summary() []summaryList {
	var (
		refused, data, others, unseen, restarts []string
		images                                  []release.ImageChange
		users                                   = map[release.ImageChange][]string{}
	)
	for _, f := range r.forecasts() {
		for _, text := range slices.Concat([]string{f.Error}, f.LostClaims, f.Conflicts, f.Refusals) {
			if text != "" {
				refused = append(refused, f.HelmRelease+": "+text)
			}
		}
		lostData, lost := deletionsOf(f)
		data, others = append(data, lostData...), append(others, lost...)
		if riskOf(f) == view.RiskUnseen || f.MayChange {
			unseen = append(unseen, f.HelmRelease)
		}
		restarts = append(restarts, f.Restarts...)
		for _, image := range f.Images {
			key := release.ImageChange{From: image.From, To: image.To}
			if users[key] == nil {
				images = append(images, key)
			}
			users[key] = append(users[key], image.Object)
		}
	}
	unseen = append(unseen, r.unseen...)
	var imageLines []string
	for _, image := range images {
		imageLines = append(imageLines, imageChange(image.From, image.To)+" in "+firstAndMore(users[image], 1))
	}
	return slices.DeleteFunc([]summaryList{
		{titleRefused, red, refused}, {"Deleted", red, append(data, others...)},
		{"Changes that cannot be seen from here", yellow, unseen}, {"Restarts pods", yellow, restarts}, {"Images", plain, imageLines},
	}, func(list summaryList) bool { return len(list.lines) == 0 })
}

// imageChange leaves out what would push the new tag off a terminal's line: the digests if the tags
// differ, and a registry and a path that stay. The diff has all of it.
func imageChange(from, to string) string {
	oldName, oldDigest, _ := strings.Cut(from, "@")
	newName, newDigest, _ := strings.Cut(to, "@")
	if oldName == newName {
		return fmt.Sprintf("%s@%.19s -> @%.19s", oldName, cmp.Or(oldDigest, "(none)"), cmp.Or(newDigest, "(none)"))
	}
	slash, colon := strings.LastIndex(newName, "/"), strings.LastIndex(newName, ":")
	if slash > 0 && colon > slash && strings.HasPrefix(oldName, newName[:colon+1]) {
		newName = newName[colon:]
	}
	return cmp.Or(oldName, "(none)") + " -> " + cmp.Or(newName, "(none)")
}

// deletionsOf names each object that holds data. The other objects of an uninstalled release share a line.
func deletionsOf(f *chartsync.Forecast) (data, others []string) {
	for _, change := range f.Objects {
		switch {
		case change.Verb == release.Recreate:
			others = append(others, change.String()+", and created anew")
		case change.Verb != release.Delete:
		case view.LosesData(change):
			data = append(data, change.String()+", with its data")
		default:
			others = append(others, change.String())
		}
	}
	if f.Action == release.Uninstall {
		others = []string{strings.TrimSuffix(fmt.Sprintf("release %s: %s", f.Release, firstAndMore(others, 3)), ": ")}
	}
	return data, others
}

func firstAndMore(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// printSummary prints up to so many lines of each list. A list that is harmless to shorten gets at most ten.
func printSummary(to *screen, lists []summaryList, most int) {
	for _, list := range lists {
		shown := min(len(list.lines), most)
		if list.colour != red {
			shown = min(shown, mostListed)
		}
		to.hang("", bold, fmt.Sprintf("%s (%d)", list.title, len(list.lines)))
		for _, line := range list.lines[:shown] {
			to.printf("  %s\n", to.paint(list.colour, to.clip(2, shortened(line))))
		}
		if shown < len(list.lines) {
			to.printf("  and %d more\n", len(list.lines)-shown)
		}
	}
}

// shortened keeps a long message to its start. The release's own section has all of it.
func shortened(line string) string {
	const longest = 240
	if letters := []rune(line); len(letters) > longest {
		return string(letters[:longest]) + "..."
	}
	return line
}
