package release

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
)

// renewEvery lets a renewal fail once before a reservation runs out.
const renewEvery = bindings.Lifetime / 3

// renewal keeps an action's reservations alive for as long as it runs.
type renewal struct {
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	pending []string
}

func (s *session) keepReserved(names []string) {
	if len(names) == 0 {
		return
	}
	if s.renewal == nil {
		ctx, stop := context.WithCancel(s.ctx)
		r := &renewal{stop: stop}
		s.renewal = r
		r.running.Go(func() { r.run(ctx, s.client.options.Bindings, s.release.String()) })
	}
	s.renewal.change(func(pending []string) []string { return append(pending, names...) })
}

func (r *renewal) change(edit func([]string) []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = edit(r.pending)
	return slices.Clone(r.pending)
}

func (r *renewal) run(ctx context.Context, table *bindings.Table, owner string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(renewEvery):
		}
		// If it lapses and another takes the name, the create will say so.
		_ = table.Reserve(ctx, owner, r.change(func(pending []string) []string { return pending })...)
	}
}

// settled notes that a CRD exists now, so that its reservation has served.
func (s *session) settled(live *unstructured.Unstructured) {
	if bindings.OwnerOf(live) == s.release.String() {
		s.bound = append(s.bound, live.GetName())
	}
	if s.renewal != nil {
		s.renewal.change(func(pending []string) []string {
			return slices.DeleteFunc(pending, func(name string) bool { return name == live.GetName() })
		})
	}
}

// end stops the renewals. What was never created then frees itself.
func (s *session) end() {
	if s.renewal != nil {
		s.renewal.stop()
		s.renewal.running.Wait()
	}
}
