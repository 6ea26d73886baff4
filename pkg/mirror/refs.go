package mirror

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/helmoperator/helm-operator/internal/version"
)

// Ref says which commit to follow.
type Ref struct {
	// Name is a branch, a tag, a full ref such as refs/tags/v1, or a commit,
	// whole or abbreviated.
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

var commitPrefix = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)

// target is where a ref leads: to an advertised object, or to a commit that
// has to be looked for in the history.
type target struct {
	name   string
	hash   plumbing.Hash
	commit string
}

// locate finds a ref among those that the server advertises.
func locate(ref Ref, advertised *packp.AdvRefs, remote string) (target, error) {
	if ref.Semver != "" {
		return highestTag(ref.Semver, advertised, remote)
	}
	if len(ref.Name) == hashLength && commitPrefix.MatchString(ref.Name) {
		return target{commit: strings.ToLower(ref.Name)}, nil
	}
	candidates := []string{branchPrefix + ref.Name, tagPrefix + ref.Name}
	if strings.HasPrefix(ref.Name, "refs/") {
		candidates = []string{ref.Name}
	}
	var found []target
	for _, name := range candidates {
		if hash, ok := advertised.References[name]; ok {
			found = append(found, target{name: name, hash: hash})
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return target{}, fmt.Errorf("ref %q is both a branch and a tag in %s: write %s or %s",
			ref.Name, remote, found[0].name, found[1].name)
	case (ref.OrHead || ref.Name == "HEAD") && advertised.Head != nil:
		return target{name: "HEAD", hash: *advertised.Head}, nil
	case commitPrefix.MatchString(ref.Name):
		return target{commit: strings.ToLower(ref.Name)}, nil
	}
	return target{}, fmt.Errorf("ref %q not found in %s (%s)", ref.Name, remote, describeRefs(advertised))
}

func highestTag(versions string, advertised *packp.AdvRefs, remote string) (target, error) {
	tag, err := version.HighestTag(namesUnder(advertised, tagPrefix), versions)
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

// allTips returns the tip of every branch and tag.
func allTips(advertised *packp.AdvRefs) []plumbing.Hash {
	var tips []plumbing.Hash
	for name, hash := range advertised.References {
		if strings.HasPrefix(name, branchPrefix) || strings.HasPrefix(name, tagPrefix) {
			tips = append(tips, hash)
		}
	}
	return tips
}
