package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// objectWriter is how an applier reaches the cluster. A writer really writes, and a dryRun
// notes what would be written. create and update return the server's form of the object.
type objectWriter interface {
	// get returns nil for an object that does not exist.
	get(context.Context, *manifest.Object) (*unstructured.Unstructured, error)
	create(context.Context, *manifest.Object) (*unstructured.Unstructured, error)
	update(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// awaitGone waits for an object that is being deleted.
	awaitGone(ctx context.Context, o *manifest.Object, uid types.UID) error
	// conflict is told of an object that is someone else's. If it returns nil, the applier
	// leaves that object out and goes on.
	conflict(*objects.ConflictError) error
}

// applier writes the objects of one manifest.
type applier struct {
	writer objectWriter
	// conflictOver says whose a live object is, unless the release may write it.
	conflictOver func(context.Context, manifest.ID, metav1.Object) (*objects.ConflictError, error)
	// absent holds the objects that are known not to exist. If one has appeared since, its create says so.
	absent sets.Set[manifest.ID]
	// skipsOthers leaves out an object that is someone else's. It is for a rollback, whose
	// manifest may have objects that have moved to another release since.
	skipsOthers bool
}

// applied is a manifest's objects in the server's form, as far as they were written.
type applied struct {
	all []*manifest.Object
	// updated holds those that existed before, and created the others.
	updated, created []*manifest.Object
}

// pairing is an object of the manifest, and what the cluster has under its name.
type pairing struct {
	// index is the object's place in the manifest.
	index  int
	wanted *manifest.Object
	// live is nil if the cluster has nothing.
	live *unstructured.Unstructured
}

// apply changes nothing unless all of the objects are the release's to change.
//
// Like Helm, it goes on past an object that the API server refuses: a later object, such as a
// webhook's configuration, may be what lifts the refusal. It then fails, so that nothing is
// pruned: the old objects may still be doing the work.
func (a applier) apply(ctx context.Context, wanted []*manifest.Object) (applied, error) {
	result := applied{all: slices.Clone(wanted)}
	pairings, err := a.pair(ctx, wanted)
	if err != nil {
		return result, err
	}
	var refused refusals
	written := sets.New[manifest.ID]()
	for _, each := range pairings {
		id := each.wanted.ID()
		stored, existed, err := a.applyOne(ctx, each, written.Has(id))
		written.Insert(id)
		switch {
		case isRefusal(ctx, err):
			refused = append(refused, refusal{id, err})
		case err != nil:
			return result, err
		case stored != nil:
			result.all[each.index] = each.wanted.With(stored)
			if existed {
				result.updated = append(result.updated, result.all[each.index])
			} else {
				result.created = append(result.created, result.all[each.index])
			}
		}
	}
	if len(refused) > 0 {
		return result, refused
	}
	return result, nil
}

// pair reads the live objects, and returns the pairings in the order in which to write them.
func (a applier) pair(ctx context.Context, wanted []*manifest.Object) (pairings []pairing, err error) {
	for i, o := range wanted {
		each := pairing{index: i, wanted: o}
		if !a.absent.Has(o.ID()) {
			each.live, err = a.writer.get(ctx, o)
			if err != nil {
				return nil, err
			}
		}
		free, err := a.isFree(ctx, o, each.live)
		if err != nil {
			return nil, err
		}
		if free {
			pairings = append(pairings, each)
		}
	}
	slices.SortStableFunc(pairings, func(a, b pairing) int { return a.writeRank() - b.writeRank() })
	return pairings, nil
}

// isFree reports whether the release may write an object.
func (a applier) isFree(ctx context.Context, o *manifest.Object, live *unstructured.Unstructured) (bool, error) {
	if live == nil {
		return true, nil
	}
	conflict, err := a.conflictOver(ctx, o.ID(), live)
	if err != nil {
		return false, err
	}
	if conflict == nil || a.skipsOthers {
		return conflict == nil, nil
	}
	return false, a.writer.conflict(conflict)
}

// writeRank keeps Helm's order, but puts last two kinds of object that would hold up the
// rest. An object that is being deleted has to be waited for. And a new webhook has no running
// pod behind it yet, and would refuse the chart's own objects.
func (p pairing) writeRank() int {
	switch {
	case p.live == nil && manifest.WebhookKinds.Has(p.wanted.ID().Kind):
		return 2
	case p.live != nil && p.live.GetDeletionTimestamp() != nil && !p.wanted.Is(manifest.Namespace):
		return 1
	}
	return 0
}

// applyOne writes one object, and returns nil if it has left it out. repeated is set if the
// manifest has named the object before, in which case the later form wins.
func (a applier) applyOne(ctx context.Context, each pairing, repeated bool) (stored *unstructured.Unstructured, existed bool, err error) {
	o, live := each.wanted, each.live
	if live == nil && !repeated {
		stored, err = a.writer.create(ctx, o)
		if !apierrors.IsAlreadyExists(err) {
			return stored, false, err
		}
	}
	if live == nil || repeated {
		live, err = a.writer.get(ctx, o)
		if err != nil {
			return nil, false, err
		}
		if free, err := a.isFree(ctx, o, live); !free {
			return nil, false, err
		}
	}
	if live != nil && live.GetDeletionTimestamp() == nil {
		stored, err = a.writer.update(ctx, o, live)
		return stored, true, err
	}
	if live != nil {
		// A patch would succeed, and the object would then vanish from a release that is Ready.
		if err := a.writer.awaitGone(ctx, o, live.GetUID()); err != nil {
			return nil, false, err
		}
	}
	stored, err = a.writer.create(ctx, o)
	return stored, false, err
}

type refusal struct {
	object manifest.ID
	err    error
}

// refusals is the error of a manifest of which some objects were not written.
type refusals []refusal

// Error names all the objects first, because a long message is cut in the middle.
func (r refusals) Error() string {
	if len(r) == 1 {
		return r[0].err.Error()
	}
	var names, causes []string
	for _, each := range r {
		names, causes = append(names, each.object.String()), append(causes, each.err.Error())
	}
	return fmt.Sprintf("%d objects were refused (%s): %s", len(r), strings.Join(names, ", "), strings.Join(causes, "; "))
}

func (r refusals) Unwrap() (causes []error) {
	for _, each := range r {
		causes = append(causes, each.err)
	}
	return causes
}
