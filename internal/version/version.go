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
	if i := slices.IndexFunc(versions, constraint.Check); i >= 0 {
		return versions[i].Original(), nil
	}
	const shown = 5
	newest := make([]string, min(shown, len(versions)))
	for i := range newest {
		newest[i] = versions[i].Original()
	}
	return "", fmt.Errorf("no version matches %q (newest: %s)", wanted, cmp.Or(strings.Join(newest, ", "), "none"))
}
