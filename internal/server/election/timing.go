package election

import (
	"fmt"
	"time"

	"k8s.io/client-go/tools/leaderelection"
)

// A standby looks every 1 to 2.2 times retryPeriod. It therefore takes over at
// most 2.2 s after a clean stop, and 18.4 s after the last renewal.
const (
	retryPeriod   = time.Second
	leaseDuration = 14 * time.Second
	termLength    = 10 * time.Second
)

// Timing is the pace of an election. The zero value stands for the operator's own.
type Timing struct {
	// LeaseDuration is how long a standby waits after the last renewal.
	LeaseDuration time.Duration
	// RenewDeadline is the term that each renewal grants. The rest of LeaseDuration is
	// for writes that are on their way.
	RenewDeadline time.Duration
	// RetryPeriod is the time between renewals, and between a standby's looks.
	RetryPeriod time.Duration
	// KeepLease lets the Lease run out after a clean stop, where it is otherwise given up.
	KeepLease bool
}

func (t Timing) orDefault() Timing {
	if t == (Timing{}) {
		return Timing{LeaseDuration: leaseDuration, RenewDeadline: termLength, RetryPeriod: retryPeriod}
	}
	return t
}

// Check refuses a timing with which two could lead, or a leader could not renew its term.
func (t Timing) Check() error {
	t = t.orDefault()
	// A Lease holds its duration in whole seconds.
	if t.LeaseDuration.Truncate(time.Second) <= t.RenewDeadline {
		return fmt.Errorf("the lease duration (%s), in whole seconds, must be longer than the renew deadline (%s)", t.LeaseDuration, t.RenewDeadline)
	}
	if float64(t.RenewDeadline) <= leaderelection.JitterFactor*float64(t.RetryPeriod) {
		return fmt.Errorf("the renew deadline (%s) must be longer than %v times the retry period (%s)", t.RenewDeadline, leaderelection.JitterFactor, t.RetryPeriod)
	}
	return nil
}
