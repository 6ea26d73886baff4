package worker

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// SmallChart is the size up to which work on a chart reserves no memory. The number of workers bounds what those take.
const SmallChart = 1 << 20

// Budget is memory that large pieces of work take turns to use, first come first served. A nil Budget has no limit.
type Budget struct {
	total int64
	bytes *semaphore.Weighted
}

// NewBudget returns a Budget of so many bytes.
func NewBudget(total int64) *Budget {
	return &Budget{total: total, bytes: semaphore.NewWeighted(total)}
}

// reservation is what one piece of work holds of a Budget.
type reservation struct {
	budget *Budget
	bytes  int64
	// outer is that of the work which this one is a part of, if there is any.
	outer *reservation
}

type reservationKey struct{}

func reservationIn(ctx context.Context) *reservation {
	found, _ := ctx.Value(reservationKey{}).(*reservation)
	return found
}

// Begin returns a context in which Reserve draws on the Budget, until end is called. Only the
// calling goroutine may use it. Work on one Budget may contain work on another, but never the other way round too.
func (b *Budget) Begin(ctx context.Context) (_ context.Context, end func()) {
	r := &reservation{budget: b, outer: reservationIn(ctx)}
	return context.WithValue(ctx, reservationKey{}, r), r.drop
}

// Reserve waits until the caller holds so many bytes in all. Work that needs more than the
// whole Budget gets the whole. Outside Begin it does nothing.
func Reserve(ctx context.Context, bytes int64) error {
	r := reservationIn(ctx)
	if r == nil || r.budget == nil {
		return nil
	}
	bytes = min(bytes, r.budget.total)
	if bytes <= r.bytes {
		return nil
	}
	// Two that each held a part while they waited for more could wait for each other.
	r.drop()
	if r.budget.bytes.TryAcquire(bytes) {
		r.bytes = bytes
		return nil
	}
	return Wait(context.WithValue(ctx, reservationKey{}, r.outer), func(ctx context.Context) error {
		err := r.budget.bytes.Acquire(ctx, bytes)
		if err == nil {
			r.bytes = bytes
		}
		return err
	})
}

func (r *reservation) drop() {
	if r.bytes > 0 {
		r.budget.bytes.Release(r.bytes)
		r.bytes = 0
	}
}

func (r *reservation) lend() {
	for ; r != nil; r = r.outer {
		if r.bytes > 0 {
			r.budget.bytes.Release(r.bytes)
		}
	}
}

// takeBack cannot be cancelled, because the holder will release what it had.
func (r *reservation) takeBack() {
	for ; r != nil; r = r.outer {
		if r.bytes > 0 {
			_ = r.budget.bytes.Acquire(context.Background(), r.bytes) // It fails only with its context.
		}
	}
}
