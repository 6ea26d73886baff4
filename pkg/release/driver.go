package release

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// recordDriver is Helm's storage for one action on one release. It writes what
// Helm's Secret driver writes, stamped in the same request. Unlike that driver
// it never lists a namespace, and decodes only the revisions that Helm reads.
type recordDriver struct{ *session }

var _ driver.Driver = recordDriver{}

func (recordDriver) Name() string { return driver.SecretsDriverName }

func (recordDriver) List(func(*helmrelease.Release) bool) ([]*helmrelease.Release, error) {
	return nil, errors.New("this storage holds one release, and cannot list others")
}

func (d recordDriver) revisionOf(key string) (revision, bool) {
	version, _ := strconv.Atoi(key[strings.LastIndex(key, ".v")+len(".v"):])
	return d.history.find(version)
}

func (d recordDriver) Get(key string) (_ *helmrelease.Release, err error) {
	wanted, found := d.revisionOf(key)
	if !found {
		return nil, driver.ErrReleaseNotFound
	}
	return d.whole(wanted)
}

func (d recordDriver) whole(wanted revision) (_ *helmrelease.Release, err error) {
	defer d.note(&err)
	stored, err := d.load(d.ctx, wanted.version)
	if err != nil {
		return nil, err
	}
	release := stored.copy()
	// Helm would act on the namespace that a copied record was written for.
	release.Namespace = d.release.Namespace
	release.Manifest += d.alsoUninstall
	// An upgrade carries the user's own labels forward.
	release.Labels = maps.Clone(stored.meta.Labels)
	for _, label := range driver.GetSystemLabels() {
		delete(release.Labels, label)
	}
	return release, nil
}

// Query returns the latest and the deployed revisions whole. Of the others Helm
// reads only the number and the status.
func (d recordDriver) Query(labels map[string]string) ([]*helmrelease.Release, error) {
	var found []*helmrelease.Release
	for _, each := range d.history {
		if status, filtered := labels["status"]; filtered && status != string(each.status) {
			continue
		}
		release, err := d.outline(each), error(nil)
		if each.version == d.history.latest().version || each.status == helmrelease.StatusDeployed {
			if release, err = d.whole(each); err != nil {
				return nil, err
			}
		}
		found = append(found, release)
	}
	if len(found) == 0 {
		return nil, driver.ErrReleaseNotFound
	}
	return found, nil
}

func (d recordDriver) Create(_ string, release *helmrelease.Release) (err error) {
	defer d.note(&err)
	if err := d.completeStamp(release); err != nil {
		return err
	}
	secret, err := d.secretFor(release, metav1.ObjectMeta{Labels: release.Labels}, &d.stamp)
	if err != nil {
		return err
	}
	if err := d.bind(d.hookCRDs(release.Hooks)); err != nil {
		return err
	}
	d.logDiff(release)
	if err := d.starting(); err != nil {
		return err
	}
	if err := d.store(d.ctx, secret, release); err != nil {
		return err
	}
	d.version = release.Version
	return nil
}

// completeStamp adds what only the rendered release tells. It is the last point at
// which the action can be stopped with nothing stored.
func (d recordDriver) completeStamp(release *helmrelease.Release) (err error) {
	if d.action == Rollback {
		if d.manifest, err = d.read(release.Manifest, applied); err != nil {
			return err
		}
	}
	d.hooks = release.Hooks
	d.stamp.leftovers = d.leftoversBeside(d.manifest)
	if d.inherits && len(d.history.current()) == 0 {
		// Its records are gone, but a release is running here that someone else made.
		d.stamp.takeover = takeoverPending
	}
	return d.checkUnapproved()
}

func (d recordDriver) Update(_ string, release *helmrelease.Release) (err error) {
	defer d.note(&err)
	release.Info.Description = redact.From(d.ctx).Message(release.Info.Description)
	release = new(*release)
	release.Manifest = strings.TrimSuffix(release.Manifest, d.alsoUninstall)
	stored, _ := d.history.find(release.Version)
	switch status := release.Info.Status; {
	case release.Version == d.version:
		return d.rewrite(d.ctx, release, d.stampFor(status, release.Info.Description))
	case d.action == Test:
		return d.rewrite(d.ctx, release, nil)
	case status == helmrelease.StatusUninstalling:
		mark := stored.stamp
		mark.owner, mark.action, mark.outcome = ownerFor(d.hr.Ref.Key()), cmp.Or(mark.action, adopted), outcomeDeleting
		if slices.ContainsFunc(release.Hooks, runningPreDelete) {
			mark.outcome = outcomeRemoving
		}
		if status == stored.status && mark == stored.stamp {
			return nil
		}
		return d.rewrite(d.ctx, release, &mark)
	case status == stored.status:
		return nil
	case status == helmrelease.StatusSuperseded && !stored.succeeded():
		// It would then pass for a good revision to roll back to.
		return nil
	}
	return d.rewrite(d.ctx, release, nil)
}

func runningPreDelete(hook *helmrelease.Hook) bool {
	return hook.LastRun.Phase == helmrelease.HookPhaseRunning && slices.Contains(hook.Events, helmrelease.HookPreDelete)
}

// stampFor is the stamp of the action's own revision, given how it stands.
func (s *session) stampFor(status helmrelease.Status, description string) *stamp {
	mark := s.stamp
	if status == helmrelease.StatusDeployed {
		stored, _ := s.history.find(s.version)
		mark.recordUID = stored.uid
	}
	if status == helmrelease.StatusDeployed && s.action != Rollback {
		mark.takeover = ""
		if s.client.options.ProtectData && !s.unapproved {
			mark.approvals++
		}
	}
	if status != helmrelease.StatusFailed {
		return &mark
	}
	cause := description
	if s.failure != nil {
		// Helm's description wraps the same error in words that add nothing.
		cause = redact.From(s.ctx).Message(s.failure.Error())
	}
	switch {
	case s.outage:
		mark = mark.interrupted(cause)
		mark.superseded = errors.Is(s.failure, worker.ErrSuperseded)
	case s.action == Rollback:
		mark.rollbackCause = cause
	default:
		mark = mark.failedIn(s.action, cause)
		if _, conflict := errors.AsType[*ConflictError](s.failure); conflict {
			mark.outcome = outcomeConflict
		}
	}
	return &mark
}

func (d recordDriver) Delete(key string) (_ *helmrelease.Release, err error) {
	doomed, found := d.revisionOf(key)
	if !found {
		return nil, driver.ErrReleaseNotFound
	}
	defer d.note(&err)
	if d.outage {
		// Helm purges even after a post-delete hook was cut short. Without the
		// records it could never be run again.
		return nil, d.failure
	}
	return d.outline(doomed), d.deleteRecord(d.ctx, doomed)
}
