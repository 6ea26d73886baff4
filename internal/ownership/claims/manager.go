package claims

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// maxRounds bounds how often one call starts over after losing a race.
const maxRounds = 8

// Cache is a copy of the cluster that may lag. It can refuse a claim, or
// confirm one that is known to be held, but never grants a new one.
type Cache interface {
	Lease(name string) *Lease
	Leases() []*Lease
	LeasesOf(holder types.NamespacedName) []*Lease
	// HelmRelease returns nil for one that is absent or not watched.
	HelmRelease(key types.NamespacedName) *v1.HelmRelease
	Covers(namespace string) bool
}

// Conflict says that another HelmRelease has what was asked for.
type Conflict struct {
	Key    Key
	Holder types.NamespacedName
	// Detail is a further sentence for the user, or empty.
	Detail string
}

func (c *Conflict) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s is claimed by HelmRelease %s: %s", c.Key.What, c.Holder, c.Detail), ": ")
}

// Manager takes and gives up claims. Calls for one HelmRelease must not overlap.
type Manager struct {
	Policy
	// Shard must be set before the first call.
	Shard Shard

	leases  coordinationclient.LeaseInterface
	clients *cluster.Clients
	cache   Cache

	mu sync.Mutex
	// held is what this process knows each HelmRelease to hold. The cache alone
	// could still show a Lease that was given up and has gone to someone else.
	held map[types.NamespacedName]map[string]*Lease
}

// NewManager returns a Manager. The cache must be current at this moment.
func NewManager(policy Policy, clients *cluster.Clients, namespace string, cache Cache) *Manager {
	m := &Manager{
		Policy: policy, clients: clients, cache: cache,
		leases: clients.Core.CoordinationV1().Leases(namespace),
		held:   map[types.NamespacedName]map[string]*Lease{},
	}
	for _, lease := range cache.Leases() {
		if cache.Covers(HolderOf(lease).Namespace) {
			m.remember(lease)
		}
	}
	return m
}

// Holds reports, without a request, whether the claim is in hr's name.
func (m *Manager) Holds(hr *v1.HelmRelease, key Key) bool {
	cached := m.cache.Lease(key.Lease)
	return cached != nil && HolderOf(cached) == hr.Key() && m.remembered(hr.Key(), key.Lease) != nil
}

// Refusal returns, without a request, the conflict that Acquire would meet. It
// is nil if the cache knows of none.
func (m *Manager) Refusal(hr *v1.HelmRelease, key Key) *Conflict {
	lease := m.cache.Lease(key.Lease)
	if lease == nil || HolderOf(lease) == hr.Key() {
		return nil
	}
	if holder := m.cache.HelmRelease(HolderOf(lease)); holder != nil && !m.stale(lease, holder) {
		return &Conflict{Key: key, Holder: holder.Key()}
	}
	return nil
}

// Probe is Refusal, but asks the API server about a holder that the cache cannot
// vouch for. It writes nothing.
func (m *Manager) Probe(ctx context.Context, hr *v1.HelmRelease, key Key) error {
	if conflict := m.Refusal(hr, key); conflict != nil {
		return conflict
	}
	return m.checkTakeover(ctx, hr, key, m.cache.Lease(key.Lease))
}

// checkTakeover fails with a *Conflict if the Lease is another's live claim.
func (m *Manager) checkTakeover(ctx context.Context, hr *v1.HelmRelease, key Key, lease *Lease) error {
	if lease == nil || HolderOf(lease) == hr.Key() {
		return nil
	}
	if stale, err := m.confirmStale(ctx, lease); stale || err != nil {
		return err
	}
	return &Conflict{Key: key, Holder: HolderOf(lease)}
}

// Acquire makes sure that hr holds the claim and that the Lease bears its
// present generation. It fails with a *Conflict if another holds it.
func (m *Manager) Acquire(ctx context.Context, hr *v1.HelmRelease, key Key) error {
	known := m.remembered(hr.Key(), key.Lease)
	if cached := m.cache.Lease(key.Lease); m.settled(known, hr) && m.settled(cached, hr) && known.UID == cached.UID {
		if known != cached && known.ResourceVersion == cached.ResourceVersion {
			// One copy in memory is enough.
			m.remember(cached)
		}
		return nil
	}
	if conflict := m.Refusal(hr, key); conflict != nil {
		return conflict
	}
	for range maxRounds {
		lease, err := m.write(ctx, hr, key, known)
		if err == nil {
			m.remember(lease)
			return nil
		}
		if !lostRace(err) {
			return err
		}
		m.forget(hr.Key(), key.Lease)
		if known, err = m.read(ctx, key.Lease); err != nil {
			return err
		}
		if m.settled(known, hr) {
			m.remember(known)
			return nil
		}
	}
	return fmt.Errorf("the Lease %s keeps changing while %s is claimed", key.Lease, key.What)
}

func (m *Manager) settled(lease *Lease, hr *v1.HelmRelease) bool {
	return bearsStamp(lease, hr) && m.acts(lease)
}

// write creates the Lease, stamps it or takes it over, on the condition that
// it still is as given.
func (m *Manager) write(ctx context.Context, hr *v1.HelmRelease, key Key, lease *Lease) (written *Lease, err error) {
	// The holder is read after its Lease. If it turns back to this claim later
	// than that, it stamps the Lease and the update below fails.
	if err := m.checkTakeover(ctx, hr, key, lease); err != nil {
		return nil, err
	}
	switch {
	case lease == nil:
		written, err = m.leases.Create(ctx, assigned(stamped(&Lease{}, key, hr), m.Shard.Name), metav1.CreateOptions{})
	case HolderOf(lease) == hr.Key() && !m.acts(lease):
		return nil, &Elsewhere{ShardOf(lease)}
	default:
		written, err = m.leases.Update(ctx, assigned(stamped(lease, key, hr), m.Shard.Name), metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("claiming %s: %w", key.What, err)
	}
	written.ManagedFields = nil // It is kept in memory.
	return written, nil
}

func lostRace(err error) bool {
	return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err)
}

// read returns the Lease from the API server, or nil if there is none.
func (m *Manager) read(ctx context.Context, name string) (*Lease, error) {
	lease, err := m.leases.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return lease, err
}

// confirmStale asks the API server about a Lease's holder.
func (m *Manager) confirmStale(ctx context.Context, lease *Lease) (bool, error) {
	holder, err := m.clients.FindHelmRelease(ctx, HolderOf(lease))
	if apierrors.IsForbidden(err) {
		// It belongs to an operator for another namespace, which will sweep it.
		return false, nil
	}
	return err == nil && m.stale(lease, holder), err
}

// Confirm reports whether hr still holds a claim that it acquired a while ago. The
// cache may answer unless ask is set. A claim that is lost is forgotten, so that the
// next Acquire starts afresh.
func (m *Manager) Confirm(ctx context.Context, hr *v1.HelmRelease, key Key, ask bool) (held bool, err error) {
	lease := m.cache.Lease(key.Lease)
	if ask || lease == nil || HolderOf(lease) != hr.Key() {
		if lease, err = m.read(ctx, key.Lease); err != nil {
			return false, fmt.Errorf("confirming the claim on %s: %w", key.What, err)
		}
	}
	if lease == nil || HolderOf(lease) != hr.Key() {
		m.forget(hr.Key(), key.Lease)
		return false, nil
	}
	return true, nil
}

// FormerSources returns the claims on chart sources that hr has to keep beside the one
// in its spec, because its release may still come from one of them.
func (m *Manager) FormerSources(hr *v1.HelmRelease) (keys []Key) {
	if !mayRunFormerSource(hr) {
		return nil
	}
	for _, lease := range m.leasesOf(hr.Key()) {
		if isChartLease(lease.Name) {
			keys = append(keys, Key{Kind: Chart, Lease: lease.Name})
		}
	}
	return keys
}

// ReleaseExcept gives up all of a HelmRelease's claims but the given ones.
func (m *Manager) ReleaseExcept(ctx context.Context, holder types.NamespacedName, keep ...Key) error {
	for _, lease := range m.leasesOf(holder) {
		if slices.ContainsFunc(keep, func(key Key) bool { return key.Lease == lease.Name }) {
			continue
		}
		if err := m.release(ctx, holder, lease); err != nil {
			return fmt.Errorf("giving up the claim on %s: %w", lease.Annotations[whatAnnotation], err)
		}
	}
	return nil
}

func (m *Manager) release(ctx context.Context, holder types.NamespacedName, lease *Lease) error {
	m.forget(holder, lease.Name)
	for range maxRounds {
		err := m.delete(ctx, lease)
		if !apierrors.IsConflict(err) {
			return err
		}
		if lease, err = m.read(ctx, lease.Name); err != nil || lease == nil || HolderOf(lease) != holder {
			return err
		}
	}
	return errors.New("its Lease keeps changing")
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
func (m *Manager) SweepHolder(ctx context.Context, holder types.NamespacedName) error {
	return m.sweep(ctx, m.leasesOf(holder))
}

func (m *Manager) sweep(ctx context.Context, leases []*Lease) error {
	var failures []error
	for _, lease := range leases {
		holder := HolderOf(lease)
		if !m.cache.Covers(holder.Namespace) || !m.stale(lease, m.cache.HelmRelease(holder)) {
			continue
		}
		stale, err := m.confirmStale(ctx, lease)
		if stale {
			m.forget(holder, lease.Name)
			err = m.delete(ctx, lease)
		}
		// A conflict means that someone has just made the claim live again.
		if err != nil && !apierrors.IsConflict(err) {
			failures = append(failures, fmt.Errorf("sweeping Lease %s: %w", lease.Name, err))
		}
	}
	return errors.Join(failures...)
}

// leasesOf joins what is remembered with what is cached: the first lacks a
// write whose reply was lost, the second one that has only just happened.
func (m *Manager) leasesOf(holder types.NamespacedName) []*Lease {
	leases := map[string]*Lease{}
	for _, lease := range m.cache.LeasesOf(holder) {
		leases[lease.Name] = lease
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(leases, m.held[holder])
	return slices.SortedFunc(maps.Values(leases), func(a, b *Lease) int { return strings.Compare(a.Name, b.Name) })
}

func (m *Manager) remembered(holder types.NamespacedName, name string) *Lease {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held[holder][name]
}

func (m *Manager) remember(lease *Lease) {
	m.mu.Lock()
	defer m.mu.Unlock()
	holder := HolderOf(lease)
	if m.held[holder] == nil {
		m.held[holder] = map[string]*Lease{}
	}
	m.held[holder][lease.Name] = lease
}

func (m *Manager) forget(holder types.NamespacedName, name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.held[holder], name)
	if len(m.held[holder]) == 0 {
		delete(m.held, holder)
	}
}
