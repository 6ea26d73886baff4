package objects

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

// Previous is what a release may have in the cluster before an action: the objects of its last
// successful revision, of every attempt since, and their leftovers. The zero value is a release
// that does not exist. Revisions are added newest first.
type Previous struct {
	// All holds one entry for each object, in the order of the newest manifests.
	All []*manifest.Object
	// forms holds what each revision made of an object, newest first.
	forms map[manifest.ID][]*manifest.Object
	// deployed holds the objects of the successful revision, which was written at deployedAt.
	deployed   map[manifest.ID]bool
	deployedAt time.Time
	// knownToHelm holds the objects of the one manifest that Helm itself would prune or uninstall.
	knownToHelm map[manifest.ID]bool
	// hooks holds the hooks that may have left objects without the operator's mark, newest first.
	hooks []*hooks.Hook
	// attemptedHooks holds those of the operator's own failed attempts. They prove nothing:
	// an attempt may have failed precisely because a hook's name was someone else's.
	attemptedHooks []*hooks.Hook
	// origin is the release whose records these were, if they were copied from another namespace.
	origin types.NamespacedName
	// copied holds the objects that those records have in the release's own namespace.
	copied map[manifest.ID]bool
}

// Revision is what Previous needs to know of one of Helm's records.
type Revision struct {
	Objects []*manifest.Object
	Hooks   []*hooks.Hook
	// DeployedAt is zero unless the revision was applied in full.
	DeployedAt time.Time
	// IsOwnAttempt is set if the operator made the revision.
	IsOwnAttempt bool
	// IsHelmsBase is set for the revision whose objects Helm itself would prune or uninstall.
	IsHelmsBase bool
}

// Add takes in a revision that is older than those added before.
func (p *Previous) Add(revision Revision) {
	if p.forms == nil {
		p.forms, p.deployed, p.knownToHelm = map[manifest.ID][]*manifest.Object{}, map[manifest.ID]bool{}, map[manifest.ID]bool{}
	}
	wasDeployed := !revision.DeployedAt.IsZero()
	for _, o := range revision.Objects {
		id := o.ID()
		if p.forms[id] == nil {
			p.All = append(p.All, o)
		}
		p.forms[id] = append(p.forms[id], o)
		if wasDeployed {
			p.deployed[id] = true
		}
		if revision.IsHelmsBase {
			p.knownToHelm[id] = true
		}
	}
	if wasDeployed {
		p.deployedAt = revision.DeployedAt
	}
	if wasDeployed || !revision.IsOwnAttempt {
		p.hooks = append(p.hooks, revision.Hooks...)
	} else {
		p.attemptedHooks = append(p.attemptedHooks, revision.Hooks...)
	}
}

// AddLeftovers takes in objects that are known by name alone. It comes after the revisions.
func (p *Previous) AddLeftovers(leftovers []*manifest.Object) {
	p.Add(Revision{Objects: manifest.Filter(leftovers, func(o *manifest.Object) bool { return p.forms[o.ID()] == nil })})
}

// Relocate is for a record that was copied from another namespace. It returns those of its
// objects that were copied with it, in their new place. All others are still the original release's.
func (p *Previous) Relocate(objects []*manifest.Object, from string, release types.NamespacedName) (moved []*manifest.Object) {
	p.origin = types.NamespacedName{Namespace: from, Name: release.Name}
	if p.copied == nil {
		p.copied = map[manifest.ID]bool{}
	}
	for _, o := range objects {
		if namespace := o.GetNamespace(); namespace == from || namespace == release.Namespace {
			o = o.Copy()
			o.SetNamespace(release.Namespace)
			p.copied[o.ID()] = true
			moved = append(moved, o)
		}
	}
	return moved
}

// Has reports whether any of the revisions has the object, or lists it as a leftover.
func (p *Previous) Has(id manifest.ID) bool { return p.forms[id] != nil }

// FormsOf returns the object as each of the revisions has it.
func (p *Previous) FormsOf(id manifest.ID) []*manifest.Object { return slices.Clone(p.forms[id]) }

// IsDeployed reports whether the last successful revision has the object.
func (p *Previous) IsDeployed(id manifest.ID) bool { return p.deployed[id] }

// HasDeployed reports whether that revision has any object.
func (p *Previous) HasDeployed() bool { return len(p.deployed) > 0 }

// IsUnknownToHelm reports whether an object is the release's only by a revision that Helm would not look at.
func (p *Previous) IsUnknownToHelm(id manifest.ID) bool {
	return p.forms[id] != nil && !p.knownToHelm[id]
}

// DroppedBy returns the objects that a manifest lacks, in the order in which to delete them:
// the reverse of their creation, and namespaces last.
func (p *Previous) DroppedBy(wanted []*manifest.Object) []*manifest.Object {
	wantedIDs := sets.New[manifest.ID]()
	for _, o := range wanted {
		wantedIDs.Insert(o.ID())
	}
	var others, namespaces []*manifest.Object
	for _, o := range slices.Backward(p.All) {
		switch {
		case wantedIDs.Has(o.ID()):
		case o.Is(manifest.Namespace):
			namespaces = append(namespaces, o)
		default:
			others = append(others, o)
		}
	}
	return append(others, namespaces...)
}
