package crds

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

const (
	// LeaseName is the Lease that carries the annotation. That of a remote cluster adds its id.
	LeaseName = "helm-resource-bindings"
	// maxRounds bounds how often a write starts over after another process's.
	maxRounds = 20
)

// disabled is set by the linker, and only to measure what bindings cost.
var disabled string

// Table reads and writes the Record of one cluster. Its Lease is in the operator's own.
type Table struct {
	// cluster is the id of the cluster that clients and crds read.
	cluster string
	clients *cluster.Clients
	crds    *cluster.Watch[*cluster.Metadata]

	watches   *cluster.Watches
	leases    coordinationclient.LeaseInterface
	namespace string
	clock     clock.PassiveClock
	// helmReleases lists the watched HelmReleases.
	helmReleases func() []*model.Def
	// mu keeps this process's own writes from conflicting with each other.
	mu sync.Mutex
}

// NewTable returns the table in a namespace. The watches must not have started.
func NewTable(clients *cluster.Clients, watches *cluster.Watches, namespace string, helmReleases func() []*model.Def, clock clock.PassiveClock) *Table {
	local := &Table{watches: watches, namespace: namespace, helmReleases: helmReleases, clock: clock, leases: clients.Core.CoordinationV1().Leases(namespace)}
	return local.In("", clients, watches)
}

// In returns the table of the cluster with that id. Its watches must not have started.
func (t *Table) In(id string, clients *cluster.Clients, watches *cluster.Watches) *Table {
	watches.CRDs.Index(ownerIndex, func(crd *cluster.Metadata) []string { return []string{OwnerOf(crd)} })
	return &Table{
		cluster: id, clients: clients, crds: watches.CRDs,
		watches: t.watches, leases: t.leases, namespace: t.namespace, clock: t.clock, helmReleases: t.helmReleases,
	}
}

func (t *Table) leaseName() string { return strings.TrimSuffix(LeaseName+"-"+t.cluster, "-") }

// Reserve enters or renews all of the names for the owner, or fails with a
// *Refusal and enters none. The caller must have found, by an uncached read,
// that each has no CRD, or one whose owner is gone.
func (t *Table) Reserve(ctx context.Context, owner string, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	return t.update(ctx, func(record Record, now time.Time) (Record, error) {
		reserved, refusal := record.reserve(owner, names, now)
		if refusal != nil {
			return nil, refusal
		}
		if len(reserved.encode(now)) > maxSize {
			return nil, fmt.Errorf("%w: it has %d entries, and %d more would pass its limit of %d KiB; delete CRDs that are not in use, or set crds: Skip in the spec",
				ErrFull, len(record), len(reserved)-len(record), maxSize>>10)
		}
		return reserved, nil
	})
}

// ErrFull is the failure of an entry for which there is no room.
var ErrFull = errors.New("the annotation " + Annotation + " is full")

// Probe is Reserve without the write.
func (t *Table) Probe(ctx context.Context, owner string, names ...string) error {
	return t.update(ctx, func(record Record, now time.Time) (Record, error) {
		if _, refusal := record.reserve(owner, names, now); refusal != nil {
			return nil, refusal
		}
		return nil, nil
	})
}

// ProbeOwn is Probe for an owner that should have the reservation. It makes no
// request unless the watch says otherwise.
func (t *Table) ProbeOwn(ctx context.Context, owner string, names ...string) error {
	cached, _ := t.cached()
	if _, refusal := cached.reserve(owner, names, t.clock.Now()); refusal == nil {
		return nil
	}
	return t.Probe(ctx, owner, names...)
}

// GiveUp removes a release's entries. For one that has none it makes no request.
func (t *Table) GiveUp(ctx context.Context, release types.NamespacedName) error {
	without := func(record Record, _ time.Time) (Record, error) {
		rest := maps.Clone(record)
		maps.DeleteFunc(rest, func(_ string, entry Entry) bool { return entry.Owner == release.String() })
		if len(rest) == len(record) {
			return nil, nil
		}
		return rest, nil
	}
	cached, _ := t.cached()
	if changed, _ := without(cached, time.Time{}); changed == nil {
		return nil
	}
	return t.update(ctx, without)
}

func (t *Table) cached() (record Record, intact bool) {
	if lease := t.watches.Leases.Get(t.namespace, t.leaseName()); lease != nil {
		return decode(lease.Annotations[Annotation])
	}
	return Record{}, true
}

// update writes what change makes of the stored record, unless that is nil.
func (t *Table) update(ctx context.Context, change func(Record, time.Time) (Record, error)) error {
	if disabled != "" {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for range maxRounds {
		lease, err := t.leases.Get(ctx, t.leaseName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			lease = &claims.Lease{ObjectMeta: metav1.ObjectMeta{Name: t.leaseName()}}
		} else if err != nil {
			return fmt.Errorf("reading the CRD bindings: %w", err)
		}
		now := t.clock.Now()
		record, _ := decode(lease.Annotations[Annotation])
		changed, err := change(record, now)
		if changed == nil {
			return err
		}
		if err := t.write(ctx, lease, changed.encode(now)); !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return errors.New("the CRD bindings keep changing")
}

// write succeeds only if the Lease still is as it was read.
func (t *Table) write(ctx context.Context, lease *claims.Lease, encoded string) (err error) {
	metav1.SetMetaDataLabel(&lease.ObjectMeta, claims.KindLabel, string(claims.Bindings))
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, Annotation, encoded)
	switch {
	case lease.ResourceVersion == "":
		_, err = t.leases.Create(ctx, lease, metav1.CreateOptions{})
	case t.cluster != "" && encoded == "{}":
		// Clusters come and go, and nothing else would remove the Lease of one that is gone.
		err = t.leases.Delete(ctx, lease.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &lease.ResourceVersion}})
	default:
		_, err = t.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("writing the CRD bindings: %w", err)
	}
	return nil
}

// Claimant asks the API server which HelmRelease has the claim on a release. It
// is zero if none has.
func (t *Table) Claimant(ctx context.Context, release types.NamespacedName) (types.NamespacedName, error) {
	holder, err := t.Holder(ctx, release)
	return holder.Key(), err
}

// Holder is Claimant, with the HelmRelease's API.
func (t *Table) Holder(ctx context.Context, release types.NamespacedName) (model.Ref, error) {
	return claims.Holder(ctx, t.leases, t.releaseKey(release))
}

func (t *Table) releaseKey(release types.NamespacedName) claims.Key {
	return claims.ReleaseKey(model.ReleaseID{Cluster: t.cluster, Namespace: release.Namespace, Name: release.Name})
}
