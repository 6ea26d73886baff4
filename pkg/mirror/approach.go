package mirror

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// approach is one way to ask a server for what a ref needs.
type approach struct {
	from startingPoint
	// depth is how many commits of history are asked for, counting the first.
	depth int
}

// startingPoint says which objects a request names as wanted.
type startingPoint int

const (
	// fromTip wants the object that the server advertises for the ref.
	fromTip startingPoint = iota
	// fromHash wants a commit that the server does not advertise.
	fromHash
	// fromBranches wants every branch, and fromAllTips every tag too.
	fromBranches
	fromAllTips
)

// unlimited is the depth of a whole history.
const unlimited = math.MaxInt

var (
	allHistory = approach{fromAllTips, unlimited}
	// searchDepths are how far the branches are deepened in turn, in search of a commit.
	searchDepths = []int{16, 256, 4096}
)

func cheaperFirst(a, b approach) int {
	return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.depth, b.depth))
}

// approachesTo lists the ways to get a target, the cheapest first. hasAllHistory says that
// the whole history has been fetched before, so that little is needed to bring it up to date.
func approachesTo(found target, advertised *packp.AdvRefs, hasAllHistory bool) []approach {
	canLimit, depth := advertised.Capabilities.Supports(capability.Shallow), len(found.parents)+1
	switch {
	case found.commit == "" && canLimit:
		return []approach{{fromTip, depth}}
	case found.commit == "":
		return []approach{{fromTip, unlimited}}
	case found.isAbbreviated() || !canLimit:
		// Only the whole history shows that no other commit has the same first digits.
		return []approach{allHistory}
	}
	var approaches []approach
	if _, isTip := tipAt(advertised, plumbing.NewHash(found.commit)); isTip {
		approaches = append(approaches, approach{fromTip, depth})
	} else if advertised.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
		approaches = append(approaches, approach{fromHash, depth})
	}
	if !hasAllHistory {
		for _, depth := range searchDepths {
			approaches = append(approaches, approach{fromBranches, depth})
		}
	}
	return append(approaches, allHistory)
}

// wants returns the objects to name in a request for the targets.
func (a approach) wants(targets []target, advertised *packp.AdvRefs) []plumbing.Hash {
	var wants []plumbing.Hash
	switch a.from {
	case fromAllTips:
		wants = slices.Concat(tipsUnder(advertised, branchPrefix), tipsUnder(advertised, tagPrefix))
	case fromBranches:
		wants = tipsUnder(advertised, branchPrefix)
	case fromHash:
		for _, found := range targets {
			wants = append(wants, plumbing.NewHash(found.commit))
		}
	case fromTip:
		for _, found := range targets {
			if found.commit != "" {
				found.hash, _ = tipAt(advertised, plumbing.NewHash(found.commit))
			}
			wants = append(wants, found.hash)
		}
	}
	plumbing.HashesSort(wants)
	return slices.Compact(wants)
}

// tipAt returns what the server advertises for a branch or tag that points at the commit.
// For an annotated tag that is the tag's own object.
func tipAt(advertised *packp.AdvRefs, commit plumbing.Hash) (plumbing.Hash, bool) {
	for name, tip := range advertised.References {
		isBranchOrTag := strings.HasPrefix(name, branchPrefix) || strings.HasPrefix(name, tagPrefix)
		if isBranchOrTag && cmp.Or(advertised.Peeled[name], tip) == commit {
			return tip, true
		}
	}
	return plumbing.ZeroHash, false
}
