package release

import (
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/kube"

	"github.com/helmoperator/helm-operator/internal/kube/drift"
)

// EventObjectsRestored is the reason of the warning that Helm's records were there
// and the release's objects were not.
const EventObjectsRestored = "ObjectsRestored"

// mayBeRestored reports whether the latest record, which says that the release is
// deployed, may have come from a backup without the objects that it describes.
func (r *run) mayBeRestored() bool {
	latest := r.history.latest()
	if latest.recordUID != "" {
		return latest.recordUID != latest.uid
	}
	// It was adopted, or written before records named their UID. A series covers the
	// UID of the HelmRelease, so the same one means that it was deployed right here.
	return latest.action == adopted || latest.series != r.want.series
}

// isCopy reports whether a record was written for another namespace than it is in.
func (t *target) isCopy(stored *record) bool {
	return stored.release.Namespace != "" && stored.release.Namespace != t.release.Namespace
}

// noticeCopy sets mismatch if the latest record is a copy. Its manifest may name the
// other namespace anywhere, so only a fresh render is of use.
func (r *run) noticeCopy(ctx context.Context) error {
	stored, err := r.load(ctx, r.history.latest().version)
	if err != nil {
		return &ActionError{Upgrade, err}
	}
	r.mismatch = r.mismatch || r.isCopy(stored)
	return nil
}

// checkObjects makes the objects what a restored record says, and marks the record as
// checked. They come from the stored manifest, with no revision and no hooks: a fresh
// render could give restored data a new random password.
func (r *run) checkObjects(ctx context.Context) error {
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return err
	}
	latest := r.history.latest()
	s := r.newSession(ctx, repairAction)
	defer s.end()
	if err := r.restoreObjects(s, latest); err != nil {
		return &ActionError{Install, fmt.Errorf("revision %d is recorded as deployed, but its objects are not as it says: %w", latest.version, err)}
	}
	latest.recordUID = latest.uid
	return r.restamp(ctx, latest.version, latest.stamp)
}

func (r *run) restoreObjects(s *session, latest revision) error {
	if latest.recordUID == "" {
		// That is no proof of a restore, so a release that runs is left as it is.
		if running, err := s.isRunning(latest); running || err != nil {
			return err
		}
	}
	loaded, err := r.desired.Chart.Load()
	if err != nil {
		return err
	}
	// Only with crds/ applied can the resources of those kinds be looked for.
	if err := r.prepare(s, loaded); err != nil {
		return err
	}
	objects, err := s.restorable(latest)
	if err != nil {
		return err
	}
	if err := s.bind(crdsAmong(objects, true)); err != nil {
		return err
	}
	var infos kube.ResourceList
	for _, o := range objects {
		s.mark(o)
		infos = append(infos, infoOf(o))
	}
	pairings, err := s.pair(infos)
	if err != nil {
		return err
	}
	var restored []*object
	for _, each := range inWriteOrder(pairings) {
		changed, err := s.restore(each)
		if err != nil {
			return err
		}
		if changed {
			restored = append(restored, objectOf(each.info))
		}
	}
	if len(restored) > 0 {
		s.warn(EventObjectsRestored, "the record of revision %d is new to this cluster, and these were missing or different and are now as it says: %s", latest.version, namesOf(restored))
	}
	return nil
}

// restore creates an object, or undoes what drift detection would report of it.
func (s *session) restore(each pairing) (changed bool, err error) {
	o := objectOf(each.info)
	if each.live == nil || each.live.GetDeletionTimestamp() != nil {
		return true, s.apply(each, false, false, &kube.Result{})
	}
	rules, _ := drift.ParseRules(s.hr.Drift.Ignore) // The spec has been checked.
	found, err := s.edited(&followedObject{id: o.id()}, enforced(o, each.live, rules.For(o.Unstructured)), each.live)
	if err != nil || found == nil {
		return false, err
	}
	return true, found.repair()
}

// restorable passes over Jobs, which may have been cleared away after their one run,
// and over the objects of APIs that the cluster has dropped.
func (s *session) restorable(of revision) ([]*object, error) {
	stored, err := s.load(s.ctx, of.version)
	if err != nil {
		return nil, err
	}
	objects, err := s.locate(s.ctx, stored.release.Manifest, shippedInCRDs)
	return slices.DeleteFunc(objects, func(o *object) bool {
		return o.id().kind == jobKind || o.GetName() == "" || o.GroupVersionKind() != o.resource.GroupVersionKind
	}), err
}

// isRunning reports whether any of a revision's objects exists. One outside all
// namespaces counts only if there are no others, since it may have outlived the rest.
func (s *session) isRunning(of revision) (bool, error) {
	objects, err := s.restorable(of)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(objects, func(o *object) bool { return o.GetNamespace() != "" }) {
		objects = slices.DeleteFunc(objects, func(o *object) bool { return o.GetNamespace() == "" })
	}
	for _, o := range objects {
		if live, err := s.live(s.ctx, o); live != nil || err != nil {
			return live != nil, err
		}
	}
	return false, nil
}
