package source

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// IsOutage reports whether an error from Checkout.Chart means that the source is
// down, and so could not say which chart is current: a failure of the network, DNS
// or TLS, a stall, or a 5xx or 429 while refs, an index or tags were listed.
//
// It is false where the source answered: it refuses the credentials, does not have
// the repository, ref, path or version, or names a chart that cannot be downloaded,
// verified or assembled. It is also false for a wait that was interrupted.
func IsOutage(err error) bool { return transport.IsOutage(err) }

// sharedSource is an open origin, which all releases with an equal source use.
type sharedSource struct {
	origin
	users int
	// lastGood is the source's last answer, if that was a chart.
	lastGood atomic.Pointer[Chart]
}

// chart falls back on the last good chart while the source is down, so that an
// outage of a git host keeps no changed value or rotated Secret from a release.
func (s *sharedSource) chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	chart, err := s.origin.chart(ctx, notBefore)
	switch last := s.lastGood.Load(); {
	case err == nil:
		s.lastGood.Store(&chart)
	case errors.Is(err, worker.ErrInterrupted) || ctx.Err() != nil:
	case !IsOutage(err):
		// The source has moved on from that chart, so it is no longer what is asked for.
		s.lastGood.Store(nil)
	case last != nil:
		chart = *last
		chart.Outage = err
		return chart, nil
	}
	return chart, err
}

// Checkout is one user's access to an open source.
type Checkout struct {
	origin origin
	close  func()
}

// Open starts to follow a source. Close the checkout when done with it.
func (r *Resolver) Open(source Source) *Checkout {
	r.mu.Lock()
	defer r.mu.Unlock()
	shared := r.open[source.ID]
	if shared == nil {
		shared = &sharedSource{origin: source.open(func(isLikely bool) { r.OnChange(source.ID, isLikely) })}
		if r.open == nil {
			r.open = map[string]*sharedSource{}
		}
		r.open[source.ID] = shared
	}
	shared.users++
	return &Checkout{origin: shared, close: sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		shared.users--
		if shared.users == 0 {
			delete(r.open, source.ID)
			shared.close()
		}
	})}
}

// Chart returns the chart as of a fetch that began no earlier than notBefore.
func (c *Checkout) Chart(ctx context.Context, notBefore time.Time) (Chart, error) {
	return c.origin.chart(ctx, notBefore)
}

// Close ends the access. The source is closed with its last checkout.
func (c *Checkout) Close() { c.close() }
