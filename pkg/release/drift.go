package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/drift"
	"github.com/helmoperator/helm-operator/internal/kube/objectcache"
	"github.com/helmoperator/helm-operator/internal/model"
)

// repairAction is no action of Helm's: it makes no revision and runs no hooks.
const repairAction Action = "repair"

// followed is the objects of one revision, under one spec.
type followed struct {
	record     types.UID
	account    types.NamespacedName
	generation int64
	objects    []*followedObject
}

type followedObject struct {
	id       objectID
	resource cluster.Resource
	// manifest is JSON, which takes a fraction of a decoded tree's memory.
	manifest []byte
	copy     *objectcache.Copy
	// clean is the version at which the copy last had no drift.
	clean int
	// harmless identifies a difference that is known to be no drift.
	harmless string
	struggle struggle
}

// IgnoreDrift stops watching the objects of a HelmRelease.
func (c *Manager) IgnoreDrift(helmRelease model.Ref) { c.setFollowed(helmRelease.Key(), nil) }

func (c *Manager) setFollowed(helmRelease types.NamespacedName, fresh *followed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.followed[helmRelease]; old != nil {
		old.close()
	}
	if c.followed[helmRelease] = fresh; fresh == nil {
		delete(c.followed, helmRelease)
	}
}

func (c *Manager) followedBy(helmRelease types.NamespacedName) *followed {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.followed[helmRelease]
}

func (f *followed) close() {
	for _, each := range f.objects {
		each.copy.Close()
	}
}

// CheckDrift looks for drift, and repairs it if the spec says so. From then on
// onChange runs when an object changes. With no drift, a repeat makes no request.
func (c *Manager) CheckDrift(ctx context.Context, hr *model.Def, id model.ReleaseID, onChange func()) (found Drift, err error) {
	release := id.Key()
	rules, err := drift.ParseRules(hr.Drift.Ignore)
	if err != nil {
		return found, err
	}
	t := c.newTarget(hr, release, nil)
	if t.history, err = c.observe(ctx, release); err != nil {
		return found, err
	}
	if latest := t.history.latest(); latest.status != helmrelease.StatusDeployed || latest.action == "" || !latest.owner.Is(hr.Ref.Key()) {
		c.IgnoreDrift(hr.Ref)
		return found, nil
	}
	s := t.newSession(ctx, repairAction)
	defer s.end()
	objects, err := s.follow(rules, onChange)
	for _, each := range objects {
		err = cmp.Or(err, s.checkObject(each, rules, &found))
	}
	found.Checked = true
	return found, err
}

// follow returns the objects of the latest revision, with a watch on each.
func (s *session) follow(rules drift.Rules, onChange func()) ([]*followedObject, error) {
	latest, known := s.history.latest(), s.client.followedBy(s.hr.Ref.Key())
	if known != nil && known.record == latest.uid && known.account == s.clients.Account && known.generation == s.hr.Generation {
		return known.objects, nil
	}
	stored, err := s.load(s.ctx, latest.version)
	if err != nil {
		return nil, err
	}
	objects, err := s.read(stored.release.Manifest, applied)
	if err != nil {
		return nil, err
	}
	fresh := &followed{record: latest.uid, account: s.clients.Account, generation: s.hr.Generation}
	for _, o := range watchable(objects, rules) {
		each := &followedObject{id: o.id(), resource: o.resource, manifest: encodeJSON(o.Object), clean: -1}
		name := types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
		if each.copy, err = s.client.objects.Follow(s.ctx, s.clients, o.resource.Resource, name, onChange); err != nil {
			fresh.close()
			return nil, fmt.Errorf("watching %s: %w", o.resource.Resource.GroupResource(), err)
		}
		fresh.objects = append(fresh.objects, each)
	}
	// Only now, so that the watches which both revisions need stay open.
	s.client.setFollowed(s.hr.Ref.Key(), fresh)
	return fresh.objects, nil
}

// watchable keeps the last form of each object that can be compared at all.
func watchable(objects []*object, rules drift.Rules) (kept []*object) {
	seen := sets.New[objectID]()
	for _, o := range slices.Backward(objects) {
		ignored := slices.ContainsFunc(rules.For(o.Unstructured), func(path drift.Path) bool { return len(path) == 0 })
		served := o.GroupVersionKind() == o.resource.GroupVersionKind && slices.Contains(o.resource.Verbs, "watch")
		if served && !ignored && o.GetName() != "" && !seen.Has(o.id()) {
			seen, kept = seen.Insert(o.id()), append(kept, o)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (s *session) checkObject(each *followedObject, rules drift.Rules, found *Drift) error {
	cached, version := each.copy.Cached()
	if each.clean == version {
		return nil
	}
	departure, err := s.examine(each, cached, rules)
	switch {
	case err != nil:
		return err
	case departure == nil:
		each.clean = version
	case s.hr.Drift.Repair && departure.repair != nil:
		return s.undo(&each.struggle, departure, found)
	default:
		found.Found = append(found.Found, departure.text)
	}
	return nil
}

// undo repairs an object, unless that has been tried too often of late.
func (s *session) undo(past *struggle, d *departure, found *Drift) error {
	backoff := s.client.options.RetryBackoff
	if now := time.Now(); past.allows(d.keys, now, backoff) {
		err := d.repair()
		if isUnanswered(err) {
			return err
		}
		if past.tried(d.keys, now, backoff, err); err == nil {
			found.Repaired = append(found.Repaired, d.text)
			return nil
		}
	}
	noteDrift(found, d.text, past)
	return nil
}

func noteDrift(d *Drift, text string, past *struggle) {
	if past.failure != nil {
		d.Failed, text = true, fmt.Sprintf("%s, and its repair failed: %v", text, past.failure)
	} else {
		d.Contested, text = true, text+" again after each repair"
	}
	if d.Found = append(d.Found, text); d.RetryAt.IsZero() || past.due.Before(d.RetryAt) {
		d.RetryAt = past.due
	}
}
