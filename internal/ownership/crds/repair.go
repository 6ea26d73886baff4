package crds

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

const ownerIndex = "owner"

// ReleaseOf parses an owner.
func ReleaseOf(owner string) types.NamespacedName { return manifest.ParseRelease(owner) }

// Bound returns what a release's status.boundResources should say. earlier is
// what it was known to own: those stay while they exist and name no other owner,
// whatever its chart ships today.
func (t *Table) Bound(ctx context.Context, release types.NamespacedName, earlier []string) []string {
	var bound []string
	for _, crd := range t.crds.ByIndex(ownerIndex, release.String()) {
		bound = append(bound, crd.Name)
	}
	for _, name := range earlier {
		crd := t.crds.Get("", name)
		var err error
		if crd == nil || (OwnerOf(crd) != release.String() && OwnerOf(crd) != Outsider) {
			// The watch may not have seen the release's own write yet.
			crd, err = t.clients.Metadata.Resource(cluster.CRDs).Get(ctx, name, metav1.GetOptions{})
		}
		if !apierrors.IsNotFound(err) && (err != nil || OwnerOf(crd) == release.String() || OwnerOf(crd) == Outsider) {
			bound = append(bound, name)
		}
	}
	slices.Sort(bound)
	return slices.Compact(bound)
}

// Repair rebuilds a record that is lost, corrupt or out of date, from the CRDs
// and the statuses. It makes no request while the watches show nothing amiss.
func (t *Table) Repair(ctx context.Context) error {
	if !t.crds.Running() {
		return nil
	}
	cached, intact := t.cached()
	repaired := cached.reconcile(t.owners(), t.beyondSight, t.clock.Now())
	if intact && sameOwners(cached, repaired) {
		return nil
	}
	if len(repaired.encode(t.clock.Now())) > maxSize {
		return ErrFull
	}
	return t.update(ctx, func(record Record, now time.Time) (Record, error) {
		return record.reconcile(t.owners(), func(name string, entry Entry) bool {
			return t.beyondSight(name, entry) || (t.crds.Get("", name) == nil && t.mayExist(ctx, name))
		}, now), nil
	})
}

func sameOwners(a, b Record) bool {
	return maps.EqualFunc(a, b, func(x, y Entry) bool { return x.Owner == y.Owner })
}

// owners returns the CRDs that belong to a release which some HelmRelease has.
func (t *Table) owners() map[string]string {
	owners := map[string]string{}
	for _, def := range t.helmReleases() {
		for _, name := range def.BoundCRDs {
			if !def.Installed.IsZero() && def.Installed.Cluster == t.cluster && t.crds.Get("", name) != nil {
				owners[name] = def.InstalledMarked().String()
			}
		}
	}
	for _, crd := range t.crds.List() {
		if owner := OwnerOf(crd); owner != Outsider {
			owners[crd.Name] = owner
		}
	}
	maps.DeleteFunc(owners, func(_, owner string) bool { return !t.seemsClaimed(owner) })
	return owners
}

func (t *Table) seemsClaimed(owner string) bool {
	return t.watches.Leases.Get(t.namespace, t.releaseKey(ReleaseOf(owner)).Lease) != nil
}

// beyondSight keeps an entry that rests on a status which only another
// namespace's operator can see.
func (t *Table) beyondSight(name string, entry Entry) bool {
	lease := t.watches.Leases.Get(t.namespace, t.releaseKey(ReleaseOf(entry.Owner)).Lease)
	return lease != nil && !t.watches.Covers(claims.HolderOf(lease).Namespace) && t.crds.Get("", name) != nil
}

// mayExist is false only if an uncached read finds no CRD.
func (t *Table) mayExist(ctx context.Context, name string) bool {
	_, err := t.clients.Metadata.Resource(cluster.CRDs).Get(ctx, name, metav1.GetOptions{})
	return !apierrors.IsNotFound(err)
}
