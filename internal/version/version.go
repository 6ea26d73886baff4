// Package version picks one of a list of semantic versions.
package version

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Exact reports whether wanted names one version and not a range.
func Exact(wanted string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(wanted, "v"))
	return err == nil
}

// HighestTag is Highest among the tags that are whole versions. Others, such as
// a date or a commit made of digits, would pass for very high ones.
func HighestTag(tags []string, wanted string) (string, error) {
	return Highest(slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !Exact(tag) }), wanted)
}

// Highest returns the version that is written exactly as wanted, or else the
// highest in that range. An empty range is any version but a pre-release.
func Highest(available []string, wanted string) (string, error) {
	if slices.Contains(available, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", fmt.Errorf("%q is neither a version nor a range like \">=1.2 <2\"", wanted)
	}
	var versions []*semver.Version
	for _, text := range available {
		if parsed, err := semver.NewVersion(text); err == nil {
			versions = append(versions, parsed)
		}
	}
	// The text breaks ties, such as 1.0.0+a and 1.0.0+b, the same way each time.
	slices.SortFunc(versions, func(a, b *semver.Version) int {
		return cmp.Or(b.Compare(a), strings.Compare(b.Original(), a.Original()))
	})
	// A range ignores the build, but whoever names one means that one.
	_, build, _ := strings.Cut(wanted, "+")
	fits := func(v *semver.Version) bool {
		return constraint.Check(v) && (build == "" || !Exact(wanted) || v.Metadata() == build)
	}
	if i := slices.IndexFunc(versions, fits); i >= 0 {
		return versions[i].Original(), nil
	}
	const shown = 5
	newest := make([]string, min(shown, len(versions)))
	for i := range newest {
		newest[i] = versions[i].Original()
	}
	return "", fmt.Errorf("no version matches %q (newest: %s)", wanted, cmp.Or(strings.Join(newest, ", "), "none"))
}
