package crds

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// renewEvery lets a renewal fail once before a reservation runs out.
const renewEvery = Lifetime / 3

// renewal keeps an action's reservations alive for as long as it runs.
type renewal struct {
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	pending []string
}

func (r *renewal) change(edit func([]string) []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = edit(r.pending)
	return slices.Clone(r.pending)
}

func (r *renewal) run(ctx context.Context, table *Table, owner string) {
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

// keepReserved renews the reservations of these CRDs until each is Written, or until Close.
func (b *Binder) keepReserved(ctx context.Context, names []string) {
	if len(names) == 0 {
		return
	}
	if b.renewal == nil {
		ctx, stop := context.WithCancel(ctx)
		r := &renewal{stop: stop}
		b.renewal = r
		r.running.Go(func() { r.run(ctx, b.Table, b.Rules.Release.String()) })
	}
	b.renewal.change(func(pending []string) []string { return append(pending, names...) })
}

// Written notes that a CRD exists now, so that its reservation is no longer needed.
func (b *Binder) Written(live *unstructured.Unstructured) {
	if OwnerOf(live) == b.Rules.Release.String() {
		b.Bound(live.GetName())
	}
	if b.renewal != nil {
		b.renewal.change(func(pending []string) []string {
			return slices.DeleteFunc(pending, func(name string) bool { return name == live.GetName() })
		})
	}
}

// Close stops the renewals. The reservation of a CRD that was never created then runs out.
func (b *Binder) Close() {
	if b.renewal != nil {
		b.renewal.stop()
		b.renewal.running.Wait()
	}
}
