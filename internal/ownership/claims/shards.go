package claims

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/model"
)

// shardAnnotation, on a release's Lease, names the election whose leader may act
// on the release.
const shardAnnotation = "helm.fluxcd.io/shard"

// Shard is the operator that a Manager works for, among others that share its
// claims. The zero value is an operator without an election.
type Shard struct {
	// Name is that of its election.
	Name string
	// Partial is set if HelmReleases can move between it and others.
	Partial bool
	// Vacancy reports whether an election has no leader, and its Lease's version.
	Vacancy func(ctx context.Context, election string) (version string, vacant bool, err error)
}

// OtherShardError says that another shard has not handed the HelmRelease over. Any write
// to a release's Lease can find that out, and the pass must then end without a status.
type OtherShardError struct{ Shard string }

func (e *OtherShardError) Error() string {
	return fmt.Sprintf("the operator %s has yet to hand this HelmRelease over", cmp.Or(e.Shard, "that had it"))
}

// ShardOf returns the shard that a Lease names, or "".
func ShardOf(lease *Lease) string { return lease.Annotations[shardAnnotation] }

// mayAct reports whether the Lease lets this shard act.
func (m *Manager) mayAct(lease *Lease) bool {
	return !isRelease(lease) || ShardOf(lease) == m.shard.Name
}

// withShard returns a copy of the Lease that names the shard, or none.
func withShard(lease *Lease, shard string) *Lease {
	lease = lease.DeepCopy()
	delete(lease.Annotations, shardAnnotation)
	if shard != "" && isRelease(lease) {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, shardAnnotation, shard)
	}
	return lease
}

// AssignToShard makes this the one shard that acts on a HelmRelease, or fails with an
// *OtherShardError. If moved is set the HelmRelease has come from another shard, and
// whatever is cached of it may be older than that shard's work.
func (m *Manager) AssignToShard(ctx context.Context, def *model.Def) (moved bool, err error) {
	for _, name := range m.releaseLeasesOf(def) {
		cached, known := m.cache.Lease(name), m.held.get(def.Ref, name)
		if known != nil && m.mayAct(known) && (cached == nil || m.mayAct(cached)) {
			continue
		}
		if known == nil && names(cached, def.Ref) && !m.mayAct(cached) {
			// Look at the election first. That answer is shared, so that waiting for a shard
			// that is at work costs no request for each of its releases.
			if _, err := m.requireVacant(ctx, ShardOf(cached)); err != nil {
				return moved, err
			}
		}
		took, err := m.assignLease(ctx, def.Ref, name)
		moved = moved || took
		if err != nil {
			return moved, err
		}
	}
	return moved, nil
}

func (m *Manager) releaseLeasesOf(def *model.Def) []string {
	leases := sets.New[string]()
	for _, lease := range m.leasesOf(def.Ref) {
		if isRelease(lease) {
			leases.Insert(lease.Name)
		}
	}
	if m.shard.Partial {
		// Another shard's Lease may be too new for the cache.
		leases.Insert(ReleaseKey(def.Release).Lease)
		if !def.Installed.IsZero() {
			leases.Insert(ReleaseKey(def.Installed).Lease)
		}
	}
	return sets.List(leases)
}

func (m *Manager) assignLease(ctx context.Context, holder model.Ref, name string) (moved bool, err error) {
	lease, err := m.read(ctx, name)
	if err != nil {
		return false, err
	}
	known := m.held.get(holder, name)
	m.held.forget(holder, name)
	if !names(lease, holder) {
		return false, nil
	}
	if m.mayAct(lease) {
		// An earlier move may have gone through without its reply.
		m.held.remember(lease)
		return known == nil || known.ResourceVersion != lease.ResourceVersion, nil
	}
	err = m.takeFromVacantShard(ctx, lease)
	return err == nil, err
}

// takeFromVacantShard assigns a Lease to this shard if the shard that it names has no leader.
func (m *Manager) takeFromVacantShard(ctx context.Context, lease *Lease) error {
	former := ShardOf(lease)
	before, err := m.requireVacant(ctx, former)
	if err != nil {
		return err
	}
	taken, err := m.leases.Update(ctx, withShard(lease, m.shard.Name), metav1.UpdateOptions{})
	if apierrors.IsConflict(err) {
		return &OtherShardError{former}
	}
	if err != nil {
		return fmt.Errorf("taking over from another shard: %w", err)
	}
	// A leader that was elected meanwhile may have read the Lease while it still named
	// its shard, and be acting. It then gets the Lease back.
	after, err := m.requireVacant(ctx, former)
	if err != nil || after != before {
		_, undoErr := m.leases.Update(ctx, withShard(taken, former), metav1.UpdateOptions{})
		return cmp.Or(undoErr, err, error(&OtherShardError{former}))
	}
	m.held.remember(taken)
	return nil
}

// requireVacant fails with an *OtherShardError while the shard has a leader. Otherwise it
// returns the version of the shard's election.
func (m *Manager) requireVacant(ctx context.Context, shard string) (version string, err error) {
	if shard == "" {
		return "", nil
	}
	version, vacant, err := m.shard.Vacancy(ctx, shard)
	if err == nil && !vacant {
		err = &OtherShardError{shard}
	}
	return version, err
}

// ConfirmShard is for the moment before each write of a pass, since only the release's Lease keeps
// the next shard waiting. It makes a deleted Lease again, and fails with an *OtherShardError if
// another shard was quicker. It makes no request while the cache shows the Lease.
func (m *Manager) ConfirmShard(ctx context.Context, holder model.Ref) error {
	if !m.shard.Partial {
		return nil
	}
	held := map[string]*Lease{}
	m.held.copyInto(held, holder)
	for name, known := range held {
		if cached := m.cache.Lease(name); !isRelease(known) || (cached != nil && cached.UID == known.UID) {
			continue
		}
		stored, err := m.readOrRestore(ctx, known)
		switch {
		case err != nil:
			return fmt.Errorf("confirming the claim on %s: %w", known.Annotations[whatAnnotation], err)
		case !names(stored, holder):
			// Which HelmRelease has the release is for Attempt to settle.
		case m.mayAct(stored):
			m.held.remember(stored)
		default:
			return &OtherShardError{ShardOf(stored)}
		}
	}
	return nil
}

// readOrRestore returns a Lease from the API server. If it is gone, it is first created as it was known.
func (m *Manager) readOrRestore(ctx context.Context, known *Lease) (stored *Lease, err error) {
	err = retry.OnError(raceRetries, lostRace, func() (err error) {
		if stored, err = m.read(ctx, known.Name); stored != nil || err != nil {
			return err
		}
		again := &Lease{ObjectMeta: metav1.ObjectMeta{Name: known.Name, Labels: known.Labels, Annotations: known.Annotations}, Spec: known.Spec}
		stored, err = m.leases.Create(ctx, again, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	stored.ManagedFields = nil // It is kept in memory.
	return stored, nil
}

// HandOver lets another shard act on a HelmRelease. Its claims stay its own.
func (m *Manager) HandOver(ctx context.Context, holder model.Ref) error {
	unassign := func(ctx context.Context, lease *Lease) error {
		if !isRelease(lease) || !m.mayAct(lease) {
			return nil
		}
		_, err := m.leases.Update(ctx, withShard(lease, ""), metav1.UpdateOptions{})
		return err
	}
	for _, lease := range m.leasesOf(holder) {
		if err := m.changeWhileHeld(ctx, holder, lease, unassign); err != nil {
			return fmt.Errorf("handing %s over to another shard: %w", lease.Annotations[whatAnnotation], err)
		}
		m.held.forget(holder, lease.Name)
	}
	return nil
}
