package fluxv2

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	// controllerLease is the name of helm-controller's leader Lease. That of a shard begins with it.
	controllerLease = "helm-controller-leader-election"
	// EventControllerLeads is the reason of the Event which says that helm-controller is still at work.
	EventControllerLeads = "HelmControllerLeads"
)

// LeaseExpiry returns until when a Lease shows that helm-controller, or one of its shards, leads.
// It is zero for any other Lease, and for one that has been given up.
func LeaseExpiry(lease *coordinationv1.Lease) time.Time {
	if !strings.HasPrefix(lease.Name, controllerLease) || ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil {
		return time.Time{}
	}
	return lease.Spec.RenewTime.Add(leaseDuration(lease))
}

func leaseDuration(lease *coordinationv1.Lease) time.Duration {
	return time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
}

// controllerWatch keeps the operator off Flux's HelmReleases while helm-controller leads. The
// two would fail each other's pending revisions, and upgrade over each other.
//
// The name of a shard's Lease does not tell which objects the shard has, so any Lease stops all work.
type controllerWatch struct {
	clock  clock.PassiveClock
	logger log.Logger
	// tell says why nothing happens to a HelmRelease, and resume queues a pass over it.
	tell   func(hr *HelmRelease, message string)
	resume func(model.Ref)

	mu sync.Mutex
	// expiries has the end of each Lease that is held, by its namespace and name.
	expiries map[string]time.Time
	// waiting has the HelmReleases that were refused a pass, and timer ends their wait.
	waiting sets.Set[model.Ref]
	timer   *time.Timer
}

// leaseChanged takes each change of a Lease in helm-controller's namespace.
func (c *controllerWatch) leaseChanged(before, after *coordinationv1.Lease) {
	c.mu.Lock()
	if before != nil {
		delete(c.expiries, before.Namespace+"/"+before.Name)
	}
	if after != nil && !LeaseExpiry(after).IsZero() {
		expiry := LeaseExpiry(after)
		if before != nil && !before.Spec.RenewTime.Equal(after.Spec.RenewTime) {
			// A renewal that was seen counts from now, whatever the holder's clock says.
			expiry = c.clock.Now().Add(leaseDuration(after))
		}
		c.expiries[after.Namespace+"/"+after.Name] = expiry
	}
	c.mu.Unlock()
	c.resumeIfVacant()
}

// liveLease returns the Lease that lasts longest, and how long. The name is empty if none is live.
func (c *controllerWatch) liveLease() (name string, left time.Duration) {
	for each, expiry := range c.expiries {
		if until := expiry.Sub(c.clock.Now()); until > left {
			name, left = each, until
		}
	}
	return name, left
}

// mayAct fails with worker.ErrInterrupted while helm-controller leads. The HelmRelease then
// gets a pass when that ends.
func (c *controllerWatch) mayAct(hr *HelmRelease) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	lease, left := c.liveLease()
	if lease == "" {
		return nil
	}
	if ref := RefOf(hr.Key()); !c.waiting.Has(ref) {
		c.waiting.Insert(ref)
		c.tell(hr, fmt.Sprintf("helm-operator leaves this HelmRelease alone while helm-controller holds the Lease %s: stop helm-controller to hand it over", lease))
	}
	c.lookAgainIn(left)
	return worker.ErrInterrupted
}

func (c *controllerWatch) lookAgainIn(delay time.Duration) {
	if c.timer == nil {
		c.timer = time.AfterFunc(delay, c.resumeIfVacant)
	} else {
		c.timer.Reset(delay)
	}
}

func (c *controllerWatch) resumeIfVacant() {
	c.mu.Lock()
	lease, left := c.liveLease()
	if lease != "" || c.waiting.Len() == 0 {
		if c.waiting.Len() > 0 {
			c.lookAgainIn(left)
		}
		c.mu.Unlock()
		return
	}
	waiting := c.waiting
	c.waiting = sets.New[model.Ref]()
	c.mu.Unlock()
	_ = level.Info(c.logger).Log("msg", "helm-controller no longer leads: taking its HelmReleases over", "count", waiting.Len())
	for ref := range waiting {
		c.resume(ref)
	}
}
