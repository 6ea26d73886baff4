package version

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Exact reports whether wanted names one version and not a range.
func Exact(wanted string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(wanted, "v"))
	return err == nil
}

// LooksLikeOne reports whether wanted can be read as one version, as "1.5" can,
// even if it can be read as a range as well.
func LooksLikeOne(wanted string) bool {
	_, err := semver.NewVersion(wanted)
	return err == nil
}

// Highest returns the version in an index that is written exactly as wanted, or
// else the highest in that range. An empty range is any version but a pre-release.
func Highest(available []string, wanted string) (string, error) {
	return highest(available, wanted, sortAsHelm)
}

// HighestTag is Highest among the tags of a registry that are whole versions.
func HighestTag(tags []string, wanted string) (string, error) {
	return highest(wholeVersions(tags), wanted, sortAsHelm)
}

// HighestGitTag is Highest among the tags of a git repository that are whole
// versions. Of 1.0.0+a and 1.0.0+b it takes the one that comes last as text.
func HighestGitTag(tags []string, wanted string) (string, error) {
	return highest(wholeVersions(tags), wanted, func(versions []*semver.Version) {
		slices.SortFunc(versions, func(a, b *semver.Version) int {
			return cmp.Or(b.Compare(a), strings.Compare(b.Original(), a.Original()))
		})
	})
}

// wholeVersions leaves out tags such as a date, or a commit made of digits, which
// would pass for very high versions.
func wholeVersions(tags []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !Exact(tag) })
}

// sortAsHelm puts the highest version first. Versions that differ only in their
// build metadata are equal, so their order follows from the order of the listing
// and from the algorithm, which is not stable. It must be the very one Helm calls.
func sortAsHelm(versions []*semver.Version) { sort.Sort(sort.Reverse(semver.Collection(versions))) }

func highest(available []string, wanted string, sortDescending func([]*semver.Version)) (string, error) {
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
	sortDescending(versions)
	// Semantic versioning ignores build metadata, but a user who names a build wants that build.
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
