package release

import (
	"fmt"
	"slices"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// past is what a release may have in the cluster: the objects of its last
// successful revision, of every attempt since, and their leftovers.
type past struct {
	// objects holds one entry per object, in the order of the newest manifests.
	objects []*object
	// versions holds each object's forms, newest first.
	versions map[objectID][]*object
	// deployed holds the objects of the successful revision.
	deployed   sets.Set[objectID]
	deployedAt time.Time
	// helmKnows holds the objects of the one manifest that Helm itself would prune or uninstall.
	helmKnows sets.Set[objectID]
	// hooks holds the hooks that may have left objects without the operator's mark, newest first.
	hooks []*helmrelease.Hook
	// attemptedHooks holds those of the operator's own failed attempts.
	attemptedHooks []*helmrelease.Hook
	// origin is the release whose records these were, if they were copied from another namespace.
	origin types.NamespacedName
	// copied holds the objects that those records have in the release's own namespace.
	copied sets.Set[objectID]
}

// unknownToHelm reports whether an object is the release's only by a revision that Helm would not look at.
func (p *past) unknownToHelm(id objectID) bool { return p.versions[id] != nil && !p.helmKnows.Has(id) }

// copiedFrom reports whether an object that names the given release was copied
// into this one's namespace along with that release's records.
func (p *past) copiedFrom(release types.NamespacedName, id objectID) bool {
	return release == p.origin && p.copied.Has(id)
}

// readPast must run before the action stores a revision of its own.
func (s *session) readPast() error {
	s.past = &past{versions: map[objectID][]*object{}, deployed: sets.New[objectID](), copied: sets.New[objectID](), helmKnows: sets.New[objectID]()}
	base := s.history.inService()
	if s.action == Rollback || s.action == Uninstall {
		base = s.history.latest()
	}
	var leftovers []*object
	for _, each := range slices.Backward(s.history.current()) {
		stored, err := s.load(s.ctx, each.version)
		if err != nil {
			return err
		}
		objects, err := s.read(stored.release.Manifest, applied)
		if err != nil {
			return fmt.Errorf("revision %d: %w", each.version, err)
		}
		if s.isCopy(stored) {
			objects = s.past.relocate(objects, stored.release.Namespace, s.release)
		}
		for _, o := range objects {
			if each.version == base.version {
				s.past.helmKnows.Insert(o.id())
			}
		}
		listed, err := s.leftoversOf(s.ctx, each)
		if err != nil {
			return fmt.Errorf("revision %d: %w", each.version, err)
		}
		leftovers = append(leftovers, listed...)
		// An uninstall replaces the status of the revision that it removes, and
		// only a deployed one is ever adopted.
		wasDeployed := each.succeeded() || (each.status == helmrelease.StatusUninstalling && each.action == adopted)
		s.past.add(objects, wasDeployed)
		if wasDeployed {
			s.past.deployedAt = each.writtenAt
		}
		// Our own failed attempt may name a hook precisely because it could not have it.
		if wasDeployed || each.action == "" {
			s.past.hooks = append(s.past.hooks, stored.release.Hooks...)
		} else {
			s.past.attemptedHooks = append(s.past.attemptedHooks, stored.release.Hooks...)
		}
		if each.succeeded() && !stored.unreadable {
			break
		}
	}
	s.past.add(slices.DeleteFunc(leftovers, func(o *object) bool { return s.past.versions[o.id()] != nil }), false)
	return nil
}

// relocate returns the objects of a record that was copied from another namespace, as
// far as they were copied with it. All others are still the original release's.
func (p *past) relocate(objects []*object, from string, release types.NamespacedName) (moved []*object) {
	p.origin = types.NamespacedName{Namespace: from, Name: release.Name}
	for _, o := range objects {
		if namespace := o.GetNamespace(); namespace == from || namespace == release.Namespace {
			o = &object{o.DeepCopy(), o.resource}
			o.SetNamespace(release.Namespace)
			p.copied.Insert(o.id())
			moved = append(moved, o)
		}
	}
	return moved
}

func (p *past) add(objects []*object, deployed bool) {
	for _, o := range objects {
		if p.versions[o.id()] == nil {
			p.objects = append(p.objects, o)
		}
		p.versions[o.id()] = append(p.versions[o.id()], o)
		if deployed {
			p.deployed.Insert(o.id())
		}
	}
}
