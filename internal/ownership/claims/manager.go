package claims

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/model"
)

// raceRetries bounds how often one call starts over after losing a race. It needs no
// pause, since each try begins with the Lease as the winner left it.
var raceRetries = wait.Backoff{Steps: 8}

func lostRace(err error) bool { return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) }

// Options are what a Manager works with.
type Options struct {
	Policy Policy
	Shard  Shard
	// Leases is the client for the namespace that holds the claims.
	Leases  coordinationclient.LeaseInterface
	Cache   Cache
	Reader  Reader
	Records Records
	// PeekOwner returns the owner that the latest record of a Def's release names, or nil. It
	// makes no request where the records are watched.
	PeekOwner func(context.Context, *model.Def) (Owner, error)
}

// Manager takes and gives up claims. Calls for one HelmRelease must not overlap.
type Manager struct {
	Policy
	shard   Shard
	leases  coordinationclient.LeaseInterface
	cache   Cache
	reader  Reader
	records Records
	held    heldLeases

	peekOwner func(context.Context, *model.Def) (Owner, error)
}

// NewManager returns a Manager that knows of no claim yet.
func NewManager(options Options) *Manager {
	return &Manager{
		Policy: options.Policy, shard: options.Shard, leases: options.Leases, cache: options.Cache, reader: options.Reader, records: options.Records,
		held: heldLeases{byHolder: map[model.Ref]map[string]*Lease{}}, peekOwner: options.PeekOwner,
	}
}

// Resume takes the claims in the cache to be held, so that a restart needs no request for
// them. Call it once, before all else, at a moment when the cache is current.
func (m *Manager) Resume() {
	for _, lease := range m.cache.Leases() {
		if m.cache.Covers(HolderOf(lease).Namespace) {
			m.held.remember(lease)
		}
	}
}

// Holds reports, without a request, whether the claim is in the HelmRelease's name.
func (m *Manager) Holds(holder model.Ref, key Key) bool {
	return names(m.cache.Lease(key.Lease), holder) && m.held.get(holder, key.Lease) != nil
}

// cachedConflict returns, without a request, the conflict that Acquire would meet. It is
// nil if the cache knows of none.
func (m *Manager) cachedConflict(claimant model.Ref, key Key) *Conflict {
	lease := m.cache.Lease(key.Lease)
	if lease == nil || HolderOf(lease) == claimant || !m.stands(key.Lease, m.cache.HelmRelease(HolderOf(lease)), now) {
		return nil
	}
	return &Conflict{Key: key, Holder: HolderOf(lease), claimant: claimant}
}

// checkTakeover fails with a *Conflict if the Lease is another's, and the API server
// shows that this claim still stands.
func (m *Manager) checkTakeover(ctx context.Context, claimant model.Ref, key Key, lease *Lease) error {
	if lease == nil {
		return nil
	}
	conflict, err := m.holderConflict(ctx, m.reader, claimant, key, HolderOf(lease), now)
	if conflict != nil {
		return conflict
	}
	return err
}

// Acquire makes sure that def holds the claim, and that the Lease names its present
// generation. It fails with a *Conflict if another holds it.
func (m *Manager) Acquire(ctx context.Context, def *model.Def, key Key) error {
	known, cached := m.held.get(def.Ref, key.Lease), m.cache.Lease(key.Lease)
	if m.needsNoWrite(known, def) && m.needsNoWrite(cached, def) && known.UID == cached.UID {
		if known != cached && known.ResourceVersion == cached.ResourceVersion {
			// One copy in memory is enough.
			m.held.remember(cached)
		}
		return nil
	}
	if conflict := m.cachedConflict(def.Ref, key); conflict != nil {
		return conflict
	}
	err := retry.OnError(raceRetries, lostRace, func() error {
		written, writeErr := m.write(ctx, def, key, known)
		if writeErr == nil {
			m.held.remember(written)
		}
		if !lostRace(writeErr) {
			return writeErr
		}
		m.held.forget(def.Ref, key.Lease)
		stored, err := m.read(ctx, key.Lease)
		if err != nil {
			return err
		}
		if m.needsNoWrite(stored, def) {
			// An earlier write went through without its reply.
			m.held.remember(stored)
			return nil
		}
		known = stored
		return writeErr
	})
	if lostRace(err) {
		return fmt.Errorf("the Lease %s keeps changing while %s is claimed", key.Lease, key.What)
	}
	return err
}

// AcquireToRemove is Acquire for a release that is about to be uninstalled. It also fails with
// a *Conflict if the release's objects may be those of another HelmRelease.
func (m *Manager) AcquireToRemove(ctx context.Context, def *model.Def, release model.ReleaseID) error {
	marked := def.Marked()
	if release == def.Installed {
		marked = def.InstalledMarked()
	}
	if marked != release {
		key := ReleaseKey(marked)
		if err := m.checkTakeover(ctx, def.Ref, key, m.cache.Lease(key.Lease)); err != nil {
			return err
		}
	}
	return m.Acquire(ctx, def, ReleaseKey(release))
}

func (m *Manager) needsNoWrite(lease *Lease, def *model.Def) bool {
	return namesGeneration(lease, def) && m.mayAct(lease)
}

// write creates the Lease, renews it for a new generation or takes it over, on the
// condition that it still is as given.
func (m *Manager) write(ctx context.Context, def *model.Def, key Key, lease *Lease) (written *Lease, err error) {
	// The holder is read after its Lease. If it turns back to this claim later than
	// that, it writes its new generation to the Lease, and the update below fails.
	if err := m.checkTakeover(ctx, def.Ref, key, lease); err != nil {
		return nil, err
	}
	switch {
	case lease == nil:
		written, err = m.leases.Create(ctx, withShard(withHolder(&Lease{}, key, def), m.shard.Name), metav1.CreateOptions{})
	case HolderOf(lease) == def.Ref && !m.mayAct(lease):
		return nil, &OtherShardError{ShardOf(lease)}
	default:
		written, err = m.leases.Update(ctx, withShard(withHolder(lease, key, def), m.shard.Name), metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("claiming %s: %w", key.What, err)
	}
	written.ManagedFields = nil // It is kept in memory.
	return written, nil
}

// read returns the Lease from the API server, or nil if there is none.
func (m *Manager) read(ctx context.Context, name string) (*Lease, error) {
	lease, err := m.leases.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return lease, err
}

// confirm reports whether a HelmRelease still holds a claim that it acquired a while ago.
// A claim that is lost is forgotten, so that the next Acquire starts afresh.
func (m *Manager) confirm(ctx context.Context, holder model.Ref, key Key, uncached bool) (held bool, err error) {
	if !uncached && names(m.cache.Lease(key.Lease), holder) {
		return true, nil
	}
	lease, err := m.read(ctx, key.Lease)
	if err != nil {
		return false, fmt.Errorf("confirming the claim on %s: %w", key.What, err)
	}
	if !names(lease, holder) {
		m.held.forget(holder, key.Lease)
		return false, nil
	}
	return true, nil
}

// formerSources returns the claims on chart sources that def has to keep beside the one
// in its spec, because its release may still come from one of them.
func (m *Manager) formerSources(def *model.Def) (keys []Key) {
	if !mayRunFormerSource(def) {
		return nil
	}
	for _, lease := range m.leasesOf(def.Ref) {
		if isChartLease(lease.Name) {
			keys = append(keys, Key{Kind: Chart, Lease: lease.Name})
		}
	}
	return keys
}

// Names reports, without a request, whether a claim is or has just been the HelmRelease's.
func (m *Manager) Names(holder model.Ref, key Key) bool {
	return names(m.cache.Lease(key.Lease), holder) || m.held.get(holder, key.Lease) != nil
}

// LocalReleasesOf returns the releases in the operator's own cluster that this very object has
// claimed, and not an earlier one of its name. Each comes with the time at which its Lease was made.
func (m *Manager) LocalReleasesOf(def *model.Def) map[model.ReleaseID]time.Time {
	claimed := map[model.ReleaseID]time.Time{}
	for _, lease := range m.leasesOf(def.Ref) {
		namespace, name, _ := strings.Cut(strings.TrimPrefix(lease.Annotations[whatAnnotation], "release "), "/")
		release := model.ReleaseID{Namespace: namespace, Name: name}
		if ReleaseKey(release).Lease == lease.Name && HolderUIDOf(lease) == def.UID {
			claimed[release] = lease.CreationTimestamp.Time
		}
	}
	return claimed
}

// ReleaseExcept gives up all of a HelmRelease's claims but the given ones.
func (m *Manager) ReleaseExcept(ctx context.Context, holder model.Ref, keep ...Key) error {
	for _, lease := range m.leasesOf(holder) {
		if hasLease(keep, lease.Name) {
			continue
		}
		m.held.forget(holder, lease.Name)
		if err := m.changeWhileHeld(ctx, holder, lease, m.delete); err != nil {
			return fmt.Errorf("giving up the claim on %s: %w", lease.Annotations[whatAnnotation], err)
		}
	}
	return nil
}

// changeWhileHeld calls change, which must fail with a conflict unless the Lease is as
// given. After a conflict it reads the Lease again, and goes on if the holder is the same.
func (m *Manager) changeWhileHeld(ctx context.Context, holder model.Ref, lease *Lease, change func(context.Context, *Lease) error) error {
	err := retry.RetryOnConflict(raceRetries, func() error {
		changeErr := change(ctx, lease)
		if !apierrors.IsConflict(changeErr) {
			return changeErr
		}
		stored, err := m.read(ctx, lease.Name)
		if err != nil || !names(stored, holder) {
			return err
		}
		lease = stored
		return changeErr
	})
	if apierrors.IsConflict(err) {
		return errors.New("its Lease keeps changing")
	}
	return err
}

// delete removes the Lease only if it is exactly as given.
func (m *Manager) delete(ctx context.Context, lease *Lease) error {
	err := m.leases.Delete(ctx, lease.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion},
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Sweep removes the stale claims of all watched namespaces. It makes no request
// unless the cache shows one.
func (m *Manager) Sweep(ctx context.Context) error { return m.sweep(ctx, m.cache.Leases()) }

// SweepHolder removes the claims of a HelmRelease that seems to be gone.
func (m *Manager) SweepHolder(ctx context.Context, holder model.Ref) error {
	return m.sweep(ctx, m.leasesOf(holder))
}

func (m *Manager) sweep(ctx context.Context, leases []*Lease) error {
	var failures []error
	for _, lease := range leases {
		holder := HolderOf(lease)
		if !m.cache.Covers(holder.Namespace) || m.stands(lease.Name, m.cache.HelmRelease(holder), now) {
			continue
		}
		stands, err := m.fetchStands(ctx, m.reader, lease.Name, holder, now)
		if !stands {
			m.held.forget(holder, lease.Name)
			err = m.delete(ctx, lease)
		}
		// A conflict means that someone has just made the claim live again.
		if err != nil && !apierrors.IsConflict(err) {
			failures = append(failures, fmt.Errorf("sweeping Lease %s: %w", lease.Name, err))
		}
	}
	return errors.Join(failures...)
}

// leasesOf joins what is remembered with what is cached. The first lacks a write whose
// reply was lost, and the second one that has only just happened.
func (m *Manager) leasesOf(holder model.Ref) []*Lease {
	leases := map[string]*Lease{}
	for _, lease := range m.cache.LeasesOf(holder) {
		leases[lease.Name] = lease
	}
	m.held.copyInto(leases, holder)
	return slices.SortedFunc(maps.Values(leases), func(a, b *Lease) int { return strings.Compare(a.Name, b.Name) })
}
