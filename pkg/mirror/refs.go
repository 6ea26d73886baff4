package mirror

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/helmoperator/helm-operator/internal/source/version"
)

// Ref says which commit to follow.
type Ref struct {
	// Name is a branch, a tag or a commit in one of git's spellings, such as main,
	// tags/v1, refs/pull/7/head, origin/main, v1^{} or an abbreviated hash.
	Name string
	// OrHead falls back to the remote's HEAD if there is no ref of that name.
	OrHead bool
	// Semver, in place of Name, picks the highest tag in a range of versions.
	Semver string
}

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
	hashLength   = 40
)

var (
	commitPrefix = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)
	// described is what `git describe` prints, such as v1.2-3-g1a2b3c4.
	described = regexp.MustCompile(`-\d+-g([0-9a-f]{7,40})$`)
	// trackingBranch is how a clone names a branch of the repository it came from.
	trackingBranch = regexp.MustCompile(`^(?:(?:refs/)?remotes/)?origin/(.+)$`)
)

// target is where a ref leads: to an advertised object, or to a commit that
// has to be looked for in the history.
type target struct {
	name   string
	hash   plumbing.Hash
	commit string
	// parents is the way from there to an ancestor, in the form that cutAncestry returns.
	parents []int
}

func (t target) isAbbreviated() bool { return t.commit != "" && len(t.commit) < hashLength }

// locate finds a ref among those that the server advertises.
func locate(ref Ref, advertised *packp.AdvRefs, remote string) (target, error) {
	if ref.Semver != "" {
		return highestTag(ref.Semver, advertised, remote)
	}
	name, parents := cutAncestry(ref.Name)
	found := targetsNamed(name, advertised)
	switch {
	case len(found) > 1:
		return target{}, fmt.Errorf("ref %q is both a branch and a tag in %s: write %s or %s", name, remote, found[0].name, found[1].name)
	case len(found) == 1:
		found[0].parents = parents
		return found[0], nil
	case ref.OrHead && advertised.Head != nil:
		return target{name: "HEAD", hash: *advertised.Head}, nil
	case commitPrefix.MatchString(name):
		return target{commit: strings.ToLower(name), parents: parents}, nil
	case described.MatchString(name):
		return target{commit: described.FindStringSubmatch(name)[1], parents: parents}, nil
	}
	return target{}, fmt.Errorf("ref %q not found in %s (%s)", ref.Name, remote, describeRefs(advertised))
}

// targetsNamed returns what a name means in the first reading that finds anything.
// A branch that is really called "tags/v1" or "origin/main" comes before the rest.
func targetsNamed(name string, advertised *packp.AdvRefs) (found []target) {
	if len(name) == hashLength && commitPrefix.MatchString(name) {
		return []target{targetOfHash(strings.ToLower(name), advertised)}
	}
	readings := [][]string{{branchPrefix + name, tagPrefix + name}, {"refs/" + name}, {"refs/remotes/" + name}}
	if strings.HasPrefix(name, "refs/") {
		readings = [][]string{{name}}
	}
	if branch := trackingBranch.FindStringSubmatch(name); branch != nil {
		name = branch[1]
		readings = append(readings, []string{branchPrefix + name})
	}
	for _, candidates := range readings {
		for _, full := range candidates {
			if hash, ok := advertised.References[full]; ok {
				found = append(found, target{name: full, hash: hash})
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	if (name == "HEAD" || name == "@") && advertised.Head != nil {
		return []target{{name: "HEAD", hash: *advertised.Head}}
	}
	return nil
}

// targetOfHash takes a whole hash for that of a commit, unless it is an annotated tag's own,
// which is what `git rev-parse` prints for such a tag.
func targetOfHash(hash string, advertised *packp.AdvRefs) target {
	for _, tag := range slices.Sorted(maps.Keys(advertised.Peeled)) {
		if advertised.References[tag].String() == hash {
			return target{name: tag, hash: advertised.References[tag]}
		}
	}
	return target{commit: hash}
}

func highestTag(versions string, advertised *packp.AdvRefs, remote string) (target, error) {
	tag, err := version.HighestGitTag(namesUnder(advertised, tagPrefix), versions)
	if err != nil {
		return target{}, fmt.Errorf("the tags of %s: %w", remote, err)
	}
	return target{name: tagPrefix + tag, hash: advertised.References[tagPrefix+tag]}, nil
}

// describeRefs lists enough of the branches and tags to spot a misspelling.
func describeRefs(advertised *packp.AdvRefs) string {
	const shown = 10
	var parts []string
	for _, kind := range []struct{ label, prefix string }{{"branches", branchPrefix}, {"tags", tagPrefix}} {
		names := namesUnder(advertised, kind.prefix)
		if len(names) > shown {
			names = append(names[:shown], "...")
		}
		if len(names) > 0 {
			parts = append(parts, kind.label+": "+strings.Join(names, ", "))
		}
	}
	if len(parts) == 0 {
		return "it has no branches or tags"
	}
	return strings.Join(parts, "; ")
}

func namesUnder(advertised *packp.AdvRefs, prefix string) []string {
	var names []string
	for full := range advertised.References {
		if name, ok := strings.CutPrefix(full, prefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func tipsUnder(advertised *packp.AdvRefs, prefix string) []plumbing.Hash {
	var tips []plumbing.Hash
	for name, hash := range advertised.References {
		if strings.HasPrefix(name, prefix) {
			tips = append(tips, hash)
		}
	}
	return tips
}
