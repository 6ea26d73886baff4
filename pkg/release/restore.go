package release

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// checkObjects creates the objects that a restored record lacks, and marks the
// record as checked. They come from the stored manifest, with no revision and no
// hooks: a fresh render could give restored data a new random password.
func (r *run) checkObjects(ctx context.Context) error {
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return err
	}
	latest := r.history.latest()
	s := r.newSession(ctx, repairAction)
	defer s.end()
	if err := r.restoreObjects(s, latest); err != nil {
		return &ActionError{Install, fmt.Errorf("revision %d is recorded as deployed, but objects of it are missing: %w", latest.version, err)}
	}
	latest.recordUID = latest.uid
	return r.restamp(ctx, latest.version, latest.stamp)
}

func (r *run) restoreObjects(s *session, latest revision) error {
	missing, running, err := s.missingObjects(latest)
	if err != nil || running {
		return err
	}
	loaded, err := r.desired.Chart.Load()
	if err != nil {
		return err
	}
	if len(loaded.CRDObjects()) > 0 {
		// Only with crds/ applied can the resources of those kinds be looked for.
		if err := r.prepare(s, loaded); err != nil {
			return err
		}
		if missing, _, err = s.missingObjects(latest); err != nil {
			return err
		}
	}
	if err := s.bind(crdsAmong(missing, true)); err != nil || len(missing) == 0 {
		return err
	}
	var pairings []pairing
	for _, o := range missing {
		info := infoOf(o)
		s.mark(objectOf(info))
		pairings = append(pairings, pairing{info: info})
	}
	for _, each := range inWriteOrder(pairings) {
		if err := s.create(each.info); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	s.warn(EventObjectsRestored, "the record of revision %d is new to this cluster, and these were missing and have been created from it: %s", latest.version, namesOf(missing))
	return nil
}

// missingObjects passes over Jobs, which may have been cleared away after their one
// run. A record that never named its UID is no proof of a restore: with one of its
// namespaced objects in place the release counts as running, and is left as it is.
func (s *session) missingObjects(of revision) (missing []*object, running bool, err error) {
	stored, err := s.load(s.ctx, of.version)
	if err != nil {
		return nil, false, err
	}
	objects, err := s.locate(s.ctx, stored.release.Manifest, shippedInCRDs)
	if err != nil {
		return nil, false, err
	}
	for _, o := range objects {
		if o.id().kind == jobKind || o.GetName() == "" || o.GroupVersionKind() != o.resource.GroupVersionKind {
			continue
		}
		live, err := s.live(s.ctx, o)
		switch {
		case err != nil:
			return nil, false, err
		case live == nil:
			missing = append(missing, o)
		case o.GetNamespace() != "" && of.recordUID == "":
			return nil, true, nil
		}
	}
	return missing, false, nil
}
