package kustomize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// This file compares the Flux Kustomizations of two commits. They decide whether an object that has left the files is deleted.

// Kustomizations has those of one commit by an ID that is the same in another.
type Kustomizations map[string]Kustomization

// Kustomization is what a comparison needs to know of one.
type Kustomization struct {
	name  string
	owner Owner
	// prunes is for the objects that leave its path, and deletesAll for when it is deleted itself.
	prunes, deletesAll bool
	// notFollowed says why its objects were not read. definition then has all that is known of them.
	notFollowed, definition string
}

// Owner says who applies an object.
type Owner struct {
	// id is that of a Kustomization. It is empty for an object right in the folder, which the user has named.
	id, folder string
	// forbidsPruning is set by a label or an annotation of the object.
	forbidsPruning bool
}

// String is the same in another commit.
func (o Owner) String() string { return cmp.Or(o.id, o.folder) }

// Removal says what becomes of an object that only the base has. With neither text, it is deleted.
type Removal struct {
	// Stays says why it is not deleted, and Unknown why it may be among the objects that were not read.
	Stays, Unknown string
}

// RemovalOf takes the owner of an object in the base.
func RemovalOf(owner Owner, base, head Kustomizations) Removal {
	old, wasApplied := base[owner.id]
	next, remains := head[owner.id]
	switch {
	case remains && next.notFollowed != "":
		return Removal{Unknown: fmt.Sprintf("%s is no longer followed: %s", next.name, next.notFollowed)}
	case owner.forbidsPruning:
		return Removal{Stays: "it tells Flux not to prune it"}
	case remains && !next.prunes:
		return Removal{Stays: next.name + " does not prune"}
	case remains, !wasApplied:
		return Removal{}
	}
	// The Kustomization has left the files too. Without it in the base, two that apply each other cannot make this endless.
	rest := maps.Clone(base)
	delete(rest, owner.id)
	removal := RemovalOf(old.owner, rest, head)
	switch {
	case removal.Stays != "":
		return Removal{Unknown: fmt.Sprintf("%s leaves the files but stays in the cluster, where it goes on applying its path", old.name)}
	case removal.Unknown == "" && !old.deletesAll:
		return Removal{Stays: old.name + " leaves its objects when it is deleted"}
	}
	return removal
}

// UnseenChanges tells of the Kustomizations that change, and whose objects were not read on one of the sides.
func UnseenChanges(base, head Kustomizations) (texts []string) {
	all := Kustomizations{}
	maps.Copy(all, base)
	maps.Copy(all, head)
	for id, latest := range all {
		switch old, next := base[id], head[id]; {
		case old.definition == next.definition:
		case next.notFollowed != "":
			texts = append(texts, fmt.Sprintf("%s or its source changes, and is not followed: %s", latest.name, next.notFollowed))
		default:
			texts = append(texts, fmt.Sprintf("%s changes, and what it applied before is not known: %s", latest.name, old.notFollowed))
		}
	}
	slices.Sort(texts)
	return texts
}

func forbidsPruning(labels, annotations map[string]string) bool {
	const prune, reconcile, disabled = "kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/reconcile", "disabled"
	return slices.Contains([]string{labels[prune], annotations[prune], labels[reconcile], annotations[reconcile]}, disabled)
}

func (o *object) kustomization() Kustomization {
	prunes, policy := o.Spec.Prune == nil || *o.Spec.Prune, o.Spec.DeletionPolicy
	return Kustomization{
		name: o.name().String(), owner: o.owner, prunes: prunes,
		deletesAll: !o.Spec.Suspend && (policy == "Delete" || policy == "WaitForTermination" || (prunes && policy != "Orphan")),
	}
}
