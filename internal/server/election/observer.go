package election

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
)

// Observer follows the elections of others. It trusts no clock but its own: a
// Lease has run out once it has been seen unchanged for its whole duration.
type Observer struct {
	Leases coordinationclient.LeaseInterface
	Clock  clock.PassiveClock

	mu   sync.Mutex
	seen map[string]observation
}

// observation is the version of an election's Lease that was last read, and when it was
// first and last seen.
type observation struct {
	version     string
	first, last time.Time
	vacant      bool
}

// Vacancy reports whether the election has no leader. version changes with its
// Lease. That there is a leader may be answered from the last second's read. A vacancy
// never is.
func (o *Observer) Vacancy(ctx context.Context, name string) (version string, vacant bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	known := o.seen[name]
	if !known.vacant && o.Clock.Since(known.last) < retryPeriod {
		return known.version, false, nil
	}
	asked := o.Clock.Now()
	lease, err := o.Leases.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// Its leader may be alive, and about to make it again.
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "absent"}, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("unknown"), LeaseDurationSeconds: new(int32(leaseDuration.Seconds())),
		}}
	} else if err != nil {
		return "", false, fmt.Errorf("reading the election %s: %w", name, err)
	}
	known.last = o.Clock.Now()
	if known.version != lease.ResourceVersion {
		known.version, known.first = lease.ResourceVersion, known.last
	}
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	known.vacant = ptr.Deref(lease.Spec.HolderIdentity, "") == "" || asked.Sub(known.first) > duration
	if o.seen == nil {
		o.seen = map[string]observation{}
	}
	o.seen[name] = known
	return known.version, known.vacant, nil
}
