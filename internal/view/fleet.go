package view

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

const (
	// rightsReused is how long the API server's word on a user's rights is relied on. It keeps
	// pages that follow a busy fleet from asking at each change.
	rightsReused = time.Second
	// firstListing is how long a Snapshot waits for a watch that has just begun.
	firstListing = 3 * time.Second
)

// FleetOptions say where a Fleet looks for HelmReleases.
type FleetOptions struct {
	APIs []API
	// Namespace is empty for all namespaces.
	Namespace string
	// Namespaces names those to try one by one for a user who may not list HelmReleases in all.
	Namespaces func(context.Context) ([]string, error)
	Clock      clock.PassiveClock
}

// Fleet is the HelmReleases that one user may list, kept current by watches that are made as that
// user. It makes no request while nothing changes and nobody asks for a Snapshot.
//
// A watch goes on after the right to it is withdrawn, so each Snapshot asks for the rights again.
type Fleet struct {
	options           FleetOptions
	clients, watching *cluster.Clients
	// ctx ends all watches.
	ctx context.Context

	// checking is held while the rights are asked for, and guards the three fields below.
	checking sync.Mutex
	stores   map[fleetScope]*fleetStore
	// checkedAt is when the rights were last asked for. Before searchAfter, only those at hand are.
	checkedAt, searchAfter time.Time

	mu sync.Mutex
	// changed is closed, and replaced, at each change in a store.
	changed chan struct{}
}

// fleetScope is what one watch covers. The empty namespace is all of them.
type fleetScope struct{ api, namespace string }

// NewFleet starts no watch before the first Snapshot. All end with ctx.
func NewFleet(ctx context.Context, clients *cluster.Clients, options FleetOptions) (*Fleet, error) {
	watching, err := clients.WithoutTimeout()
	return &Fleet{options: options, clients: clients, watching: watching, ctx: ctx, stores: map[fleetScope]*fleetStore{}, changed: make(chan struct{})}, err
}

// Snapshot is a Fleet at one moment.
type Snapshot struct {
	// HelmReleases are in the order of their namespaces and names. They are shared, and must not be changed.
	HelmReleases []*HelmRelease
	// Forbidden is set if the cluster has no HelmRelease CRD, or the user may list HelmReleases nowhere.
	Forbidden bool
	// Loading is set if some are yet to be listed, and Interrupted if some may be out of date.
	Loading, Interrupted bool
	// Version is equal for equal snapshots, also of two processes.
	Version string
	// Changed is closed when a later Snapshot may differ.
	Changed <-chan struct{}
}

// Snapshot returns what the user may see now. With search it also looks for rights that the user has gained.
func (f *Fleet) Snapshot(ctx context.Context, search bool) (*Snapshot, error) {
	stores, err := f.allowedStores(ctx, search)
	if err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, firstListing)
	defer cancel()
	for _, store := range stores {
		select {
		case <-store.listed:
		case <-patience.Done():
		}
	}

	f.mu.Lock()
	snapshot := &Snapshot{Forbidden: len(stores) == 0, Changed: f.changed}
	f.mu.Unlock()
	for _, store := range stores {
		store.addTo(snapshot)
	}
	slices.SortFunc(snapshot.HelmReleases, func(a, b *HelmRelease) int {
		return cmp.Or(cmp.Compare(a.Ref.Namespace, b.Ref.Namespace), cmp.Compare(a.Ref.Name, b.Ref.Name), cmp.Compare(a.Ref.API, b.Ref.API))
	})
	digest := fnv.New64a()
	fmt.Fprint(digest, snapshot.Forbidden, snapshot.Loading, snapshot.Interrupted)
	for _, hr := range snapshot.HelmReleases {
		fmt.Fprint(digest, hr.UID, hr.ResourceVersion)
	}
	snapshot.Version = hex.EncodeToString(digest.Sum(nil))
	return snapshot, nil
}

func (f *Fleet) announceChange() {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.changed)
	f.changed = make(chan struct{})
}

// allowedStores starts and stops watches to fit the user's rights.
func (f *Fleet) allowedStores(ctx context.Context, search bool) ([]*fleetStore, error) {
	f.checking.Lock()
	defer f.checking.Unlock()
	now := f.options.Clock.Now()
	search = f.checkedAt.IsZero() || (search && now.After(f.searchAfter))
	if !search && now.Sub(f.checkedAt) < rightsReused {
		return slices.Collect(maps.Values(f.stores)), nil
	}

	allowed := map[fleetScope]API{}
	for _, api := range f.options.APIs {
		namespaces, err := f.allowedNamespaces(ctx, api, search)
		if err != nil {
			return nil, err
		}
		for _, namespace := range namespaces {
			allowed[fleetScope{api.Name, namespace}] = api
		}
	}
	f.checkedAt = f.options.Clock.Now()
	if search {
		// A search asks about each namespace, so in a large cluster it has to be rare.
		f.searchAfter = f.checkedAt.Add(20 * f.checkedAt.Sub(now))
	}
	f.watchOnly(allowed)
	return slices.Collect(maps.Values(f.stores)), nil
}

// allowedNamespaces returns those in which the user may list an API's HelmReleases. Without search
// it asks only about those that are watched, unless one of them has been lost.
func (f *Fleet) allowedNamespaces(ctx context.Context, api API, search bool) ([]string, error) {
	if !search {
		var watched []string
		for scope := range f.stores {
			if scope.api == api.Name {
				watched = append(watched, scope.namespace)
			}
		}
		allowed, err := f.listable(ctx, api, watched...)
		if err != nil || len(allowed) == len(watched) {
			return allowed, err
		}
	}
	if !api.isServed(ctx, f.clients) {
		return nil, nil
	}
	allowed, err := f.listable(ctx, api, f.options.Namespace)
	if err != nil || len(allowed) > 0 || f.options.Namespace != "" {
		return allowed, err
	}
	candidates, err := f.options.Namespaces(ctx)
	if err != nil {
		return nil, err
	}
	return f.listable(ctx, api, candidates...)
}

func (f *Fleet) listable(ctx context.Context, api API, namespaces ...string) (allowed []string, _ error) {
	answers := make([]bool, len(namespaces))
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(readsAtOnce)
	for i, namespace := range namespaces {
		asking.Go(func() (err error) {
			answers[i], err = api.allows(ctx, f.clients, "list", types.NamespacedName{Namespace: namespace})
			return err
		})
	}
	err := asking.Wait()
	for i, namespace := range namespaces {
		if answers[i] {
			allowed = append(allowed, namespace)
		}
	}
	return allowed, err
}

func (f *Fleet) watchOnly(allowed map[fleetScope]API) {
	for scope, store := range f.stores {
		if _, isAllowed := allowed[scope]; !isAllowed {
			store.stop()
			delete(f.stores, scope)
			f.announceChange()
		}
	}
	for scope, api := range allowed {
		if f.stores[scope] == nil {
			ctx, stop := context.WithCancel(f.ctx)
			f.stores[scope] = &fleetStore{describe: api.describe, onChange: f.announceChange, stop: stop, listed: make(chan struct{})}
			go api.keepCurrent(ctx, f.watching, scope.namespace, f.stores[scope])
		}
	}
}
