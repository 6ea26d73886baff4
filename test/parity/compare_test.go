package parity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// outcome is what one step did to one twin.
type outcome struct {
	before, after state
	writes        []write
	// failure is empty if the step succeeded.
	failure string
}

// comparison is one step in both twins. They were equal before it.
type comparison struct {
	version        helmVersion
	step           step
	helm, operator outcome
	// refusedPrunes holds the objects that an earlier upgrade was not allowed to delete.
	refusedPrunes sets.Set[objectID]
	// outsiders holds the UIDs of the objects that were no part of the release before this step, or before an earlier one.
	outsiders sets.Set[types.UID]
}

type aspect string

const (
	aspectResult   aspect = "result"
	aspectHooks    aspect = "hooks that ran"
	aspectPresence aspect = "presence"
	aspectUID      aspect = "UID"
	aspectField    aspect = "field"
	aspectOrder    aspect = "order of"
	aspectManagers aspect = "managers of"
	aspectRecord   aspect = "record"
)

// difference is one thing that the twins disagree on. An empty value is absent.
type difference struct {
	aspect aspect
	// id is set for an object, and revision for a record. path is a field of either.
	id             objectID
	revision       int
	path           string
	helm, operator string
}

const (
	succeeded, failed = "succeeded", "failed"
	present           = "present"
	kept, replaced    = "kept", "replaced"
)

func (d difference) String() string {
	subject := string(d.aspect)
	if d.id != (objectID{}) {
		subject = d.id.String() + ": " + subject
	} else if d.revision > 0 {
		subject += fmt.Sprint(" ", d.revision)
	}
	return fmt.Sprintf("%s: Helm: %s; operator: %s", strings.TrimSpace(subject+" "+d.path), cmp.Or(d.helm, "absent"), cmp.Or(d.operator, "absent"))
}

func (c *comparison) differences() []difference {
	all := []difference{
		{aspect: aspectResult, helm: c.helm.result(), operator: c.operator.result()},
		{aspect: aspectHooks, helm: fmt.Sprint(c.helm.hooksRun()), operator: fmt.Sprint(c.operator.hooksRun())},
	}
	for _, id := range slices.SortedFunc(maps.Keys(keysOf(c.helm.after.objects, c.operator.after.objects)), compareIDs) {
		all = append(all, c.compareObject(id)...)
	}
	all = append(all, compareRecords(c.helm.after.records, c.operator.after.records)...)
	return slices.DeleteFunc(all, func(d difference) bool { return d.helm == d.operator })
}

func keysOf[K comparable, V any](a, b map[K]V) sets.Set[K] {
	return sets.KeySet(a).Union(sets.KeySet(b))
}

func (o outcome) result() string {
	if o.failure != "" {
		return failed
	}
	return succeeded
}

// hooksRun returns the hooks in the order in which they were created, or applied.
func (o outcome) hooksRun() []objectID {
	var ids []objectID
	made := o.newRecords()
	for _, w := range o.writes {
		// Helm's move of a former hook's fields to its applying manager looks like an apply of that hook.
		isFormerHook := len(made) > 0 && made[0].stated(w.id) != nil && !slices.ContainsFunc(made, func(r *record) bool { return r.hook(w.id) != nil })
		if w.hook && (w.operation == admissionv1.Create || (w.appliesHook && !isFormerHook)) {
			ids = append(ids, w.id)
		}
	}
	return ids
}

// compareObject, like compareRecords, also returns what is equal.
func (c *comparison) compareObject(id objectID) []difference {
	helm, operator := c.helm.after.objects[id], c.operator.after.objects[id]
	if helm == nil {
		return []difference{{aspect: aspectPresence, id: id, operator: present}}
	} else if operator == nil {
		return []difference{{aspect: aspectPresence, id: id, helm: present}}
	}
	all := []difference{{aspect: aspectUID, id: id, helm: c.helm.fateOf(id), operator: c.operator.fateOf(id)}}
	for _, path := range sets.List(keysOf(helm.fields, operator.fields)) {
		all = append(all, difference{aspect: aspectField, id: id, path: path, helm: helm.fields[path], operator: operator.fields[path]})
	}
	for _, path := range sets.List(sets.KeySet(helm.lists)) {
		// An item that only one twin has is already a difference of fields.
		first, second := helm.lists[path], operator.lists[path]
		all = append(all, difference{aspect: aspectOrder, id: id, path: path, helm: fmt.Sprint(among(first, second)), operator: fmt.Sprint(among(second, first))})
	}
	// Where the fields differ their managers do too, which says nothing new.
	differs := func(d difference) bool { return d.helm != d.operator && d.aspect != aspectUID && !isOperatorMark(d) }
	if c.version == helm4 && !slices.ContainsFunc(all, differs) {
		all = append(all, compareManagers(id, helm, operator)...)
	}
	return all
}

// among returns the items that the other list has too.
func among(items, other []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !slices.Contains(other, item) })
}

// fateOf tells whether an object that is there after the step is the one that was there before.
func (o outcome) fateOf(id objectID) string {
	switch before := o.before.objects[id]; {
	case before == nil:
		return "new"
	case before.uid == o.after.objects[id].uid:
		return kept
	}
	return replaced
}

func compareRecords(helm, operator records) (all []difference) {
	versions := sets.New[int]()
	for _, r := range slices.Concat(helm, operator) {
		versions.Insert(r.Version)
	}
	for _, version := range sets.List(versions) {
		first, second := helm.find(version).fields(), operator.find(version).fields()
		paths := sets.List(sets.KeySet(first).Intersection(sets.KeySet(second)))
		if first == nil || second == nil {
			paths = []string{"status"}
		}
		for _, path := range paths {
			all = append(all, difference{aspect: aspectRecord, revision: version, path: path, helm: first[path], operator: second[path]})
		}
	}
	return all
}
