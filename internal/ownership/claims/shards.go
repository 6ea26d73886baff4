package claims

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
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

// Elsewhere says that another shard has not handed the HelmRelease over.
type Elsewhere struct{ Shard string }

func (e *Elsewhere) Error() string {
	return fmt.Sprintf("the operator %s has yet to hand this HelmRelease over", cmp.Or(e.Shard, "that had it"))
}

// ShardOf returns the shard that a Lease names, or "".
func ShardOf(lease *Lease) string { return lease.Annotations[shardAnnotation] }

func isRelease(lease *Lease) bool { return lease.Labels[KindLabel] == string(Release) }

// acts reports whether the Lease lets this shard act.
func (m *Manager) acts(lease *Lease) bool { return !isRelease(lease) || ShardOf(lease) == m.Shard.Name }

func assigned(lease *Lease, shard string) *Lease {
	lease = lease.DeepCopy()
	if delete(lease.Annotations, shardAnnotation); shard != "" && isRelease(lease) {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, shardAnnotation, shard)
	}
	return lease
}

// TakeTurn makes this the one shard that acts on hr, or fails with *Elsewhere.
// After a move, whatever is cached of hr may be older than another shard's work.
func (m *Manager) TakeTurn(ctx context.Context, hr *v1.HelmRelease) (moved bool, err error) {
	for _, name := range m.releaseLeasesOf(hr) {
		cached, known := m.cache.Lease(name), m.remembered(hr.Key(), name)
		if known != nil && m.acts(known) && (cached == nil || m.acts(cached)) {
			continue
		}
		if known == nil && cached != nil && HolderOf(cached) == hr.Key() && !m.acts(cached) {
			// While another shard is at work, waiting costs no request per release.
			if _, err := m.vacancy(ctx, ShardOf(cached)); err != nil {
				return moved, err
			}
		}
		took, err := m.takeTurnOn(ctx, hr.Key(), name)
		if moved = moved || took; err != nil {
			return moved, err
		}
	}
	return moved, nil
}

func (m *Manager) releaseLeasesOf(hr *v1.HelmRelease) []string {
	names := sets.New[string]()
	for _, lease := range m.leasesOf(hr.Key()) {
		if isRelease(lease) {
			names.Insert(lease.Name)
		}
	}
	if m.Shard.Partial {
		// Another shard's Lease may be too new for the cache.
		names.Insert(ReleaseKey(hr.WantedRelease()).Lease)
		if installed, ok := hr.InstalledRelease(); ok {
			names.Insert(ReleaseKey(installed).Lease)
		}
	}
	return sets.List(names)
}

func (m *Manager) takeTurnOn(ctx context.Context, holder types.NamespacedName, name string) (moved bool, err error) {
	lease, err := m.read(ctx, name)
	if err != nil {
		return false, err
	}
	known := m.remembered(holder, name)
	if m.forget(holder, name); lease == nil || HolderOf(lease) != holder {
		return false, nil
	}
	if m.acts(lease) {
		// An earlier move may have gone through without its reply.
		m.remember(lease)
		return known == nil || known.ResourceVersion != lease.ResourceVersion, nil
	}
	former := ShardOf(lease)
	before, err := m.vacancy(ctx, former)
	if err != nil {
		return false, err
	}
	if lease, err = m.leases.Update(ctx, assigned(lease, m.Shard.Name), metav1.UpdateOptions{}); apierrors.IsConflict(err) {
		return false, &Elsewhere{former}
	} else if err != nil {
		return false, fmt.Errorf("taking over from another shard: %w", err)
	}
	// A leader elected meanwhile may have read the Lease while it was still its own.
	if after, err := m.vacancy(ctx, former); err != nil || after != before {
		_, undo := m.leases.Update(ctx, assigned(lease, former), metav1.UpdateOptions{})
		return false, cmp.Or(undo, err, error(&Elsewhere{former}))
	}
	m.remember(lease)
	return true, nil
}

// vacancy fails with *Elsewhere while the shard has a leader.
func (m *Manager) vacancy(ctx context.Context, shard string) (version string, err error) {
	if shard == "" {
		return "", nil
	}
	version, vacant, err := m.Shard.Vacancy(ctx, shard)
	if err == nil && !vacant {
		err = &Elsewhere{shard}
	}
	return version, err
}

// HandOver lets another shard act on a HelmRelease. Its claims stay its own.
func (m *Manager) HandOver(ctx context.Context, holder types.NamespacedName) error {
	for _, lease := range m.leasesOf(holder) {
		if err := m.handOver(ctx, holder, lease); err != nil {
			return fmt.Errorf("handing %s over to another shard: %w", lease.Annotations[whatAnnotation], err)
		}
		m.forget(holder, lease.Name)
	}
	return nil
}

func (m *Manager) handOver(ctx context.Context, holder types.NamespacedName, lease *Lease) error {
	for range maxRounds {
		if lease == nil || HolderOf(lease) != holder || !isRelease(lease) || !m.acts(lease) {
			return nil
		}
		_, err := m.leases.Update(ctx, assigned(lease, ""), metav1.UpdateOptions{})
		if !apierrors.IsConflict(err) {
			return err
		}
		if lease, err = m.read(ctx, lease.Name); err != nil {
			return err
		}
	}
	return errors.New("its Lease keeps changing")
}
