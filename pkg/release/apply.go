package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/resource"
)

var webhookKinds = sets.New(
	schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
	schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
)

// pairing is an object of the manifest, and what the cluster has under its name.
type pairing struct {
	info *resource.Info
	// live is nil if the cluster has nothing.
	live *unstructured.Unstructured
}

// converge makes the cluster hold a manifest's objects and none of the release's
// others. It changes nothing unless all of them are its to change.
//
// Like Helm, it goes on past an object that the API server refuses: a later
// object, such as a webhook's configuration, may be what lifts the refusal. It
// then prunes nothing, since the old objects may still be doing the work.
func (s *session) converge(infos kube.ResourceList, force bool) (*kube.Result, error) {
	result := &kube.Result{}
	pairings, err := s.pair(infos)
	if err != nil {
		return result, err
	}
	var refused refusals
	written := sets.New[objectID]()
	for _, each := range inWriteOrder(pairings) {
		id := objectOf(each.info).id()
		err := s.apply(each, written.Has(id), force, result)
		written.Insert(id)
		if s.isRefusal(err) {
			refused = append(refused, refusal{id, err})
		} else if err != nil {
			return result, err
		}
	}
	if len(refused) > 0 {
		return result, refused
	}
	if err := s.awaitServed(); err != nil {
		return result, err
	}
	return result, s.prune(infos)
}

// pair reads the live objects, and fails on the first that is someone else's.
func (s *session) pair(infos kube.ResourceList) ([]pairing, error) {
	pairings := make([]pairing, len(infos))
	for i, info := range infos {
		o := objectOf(info)
		pairings[i].info = info
		if s.absent.Has(o.id()) {
			// If it has appeared since, its create will say so.
			continue
		}
		live, err := s.live(s.ctx, o)
		if err != nil {
			return nil, err
		}
		pairings[i].live = live
		if live == nil || s.action == Rollback {
			continue
		}
		if conflict := s.conflict(o.id(), live); conflict != nil {
			return nil, conflict
		}
	}
	return pairings, nil
}

// inWriteOrder keeps Helm's order, but for two kinds of object that would hold up
// the rest. A new webhook has no running pod behind it yet, and would refuse the
// chart's own objects. And an object that is being deleted has to be waited for.
func inWriteOrder(pairings []pairing) []pairing {
	rank := func(p pairing) int {
		kind := objectOf(p.info).id().kind
		switch {
		case p.live == nil && webhookKinds.Has(kind):
			return 2
		case p.live != nil && p.live.GetDeletionTimestamp() != nil && kind != namespaceKind:
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(pairings), func(a, b pairing) int { return rank(a) - rank(b) })
}

// apply writes one object of the manifest, and leaves the server's form of it in
// its info. repeated is set if the manifest has named it before; the later one wins.
func (s *session) apply(each pairing, repeated, force bool, result *kube.Result) (err error) {
	o, live := objectOf(each.info), each.live
	if live == nil && !repeated {
		err = s.create(each.info)
		if !apierrors.IsAlreadyExists(err) {
			result.Created.Append(each.info)
			return err
		}
	}
	if live == nil || repeated {
		if live, err = s.live(s.ctx, o); err != nil {
			return err
		}
	}
	if live == nil {
		return s.create(each.info)
	}
	switch conflict := s.conflict(o.id(), live); {
	case conflict != nil && s.action == Rollback:
		// It has moved to another release since the revision being restored.
		return nil
	case conflict != nil:
		return conflict
	case live.GetDeletionTimestamp() != nil:
		// A patch would succeed, and the object would vanish from a release that is Ready.
		if err := s.awaitGone(o, live.GetUID(), s.timeout()); err != nil {
			return err
		}
		return s.create(each.info)
	}
	result.Updated.Append(each.info)
	return s.update(each.info, live, force)
}

// isRefusal reports whether an error is about one object, and is no reason to
// leave the others unwritten.
func (s *session) isRefusal(err error) bool {
	_, conflict := errors.AsType[*ConflictError](err)
	return err != nil && !conflict && !s.isOutage(err)
}

type refusal struct {
	object objectID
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
