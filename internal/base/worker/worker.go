package worker

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"
)

// ErrInterrupted is the cause of a wait that was ended because its result no
// longer matters: the inputs changed, or the operator is stopping.
var ErrInterrupted = errors.New("interrupted")

// ErrSuperseded is an ErrInterrupted whose cause is a change of the spec, chart or values.
var ErrSuperseded = fmt.Errorf("%w by a change", ErrInterrupted)

// Pool hands out a fixed number of slots, first come first served.
type Pool struct{ slots *semaphore.Weighted }

// NewPool returns a pool of the given size.
func NewPool(size int) *Pool { return &Pool{slots: semaphore.NewWeighted(int64(size))} }

// Slot is one reconciliation's right to compute. Its holder must not run two Waits at
// the same time, because each would release the slot.
type Slot struct {
	pool        *Pool
	interrupted context.Context
	interrupt   context.CancelCauseFunc
}

// Acquire blocks until a slot is free.
func (p *Pool) Acquire(ctx context.Context) (*Slot, error) {
	if err := p.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	interrupted, interrupt := context.WithCancelCause(context.Background())
	return &Slot{pool: p, interrupted: interrupted, interrupt: interrupt}, nil
}

// Release gives the slot up for good.
func (s *Slot) Release() {
	s.Interrupt()
	s.pool.slots.Release(1)
}

// MoveTo gives the slot up, and blocks until the holder has one of another pool in its place.
// Work that may hang outside a Wait thus holds up only that pool. No Wait may be running.
func (s *Slot) MoveTo(pool *Pool) {
	s.pool.slots.Release(1)
	s.pool = pool
	_ = pool.slots.Acquire(context.Background(), 1) // It fails only with its context.
}

// Interrupt ends the holder's present and future waits. Its other work goes
// on, so a set of objects is never left half applied for this reason.
func (s *Slot) Interrupt() { s.interrupt(ErrInterrupted) }

// Supersede is Interrupt, with ErrSuperseded.
func (s *Slot) Supersede() { s.interrupt(ErrSuperseded) }

type slotKey struct{}

// Attach returns a context through which Wait finds the slot.
func (s *Slot) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, slotKey{}, s)
}

// Wait runs fn, which mostly sleeps or waits on a network, without occupying
// the caller's slot. Outside a pool it just runs fn.
func Wait(ctx context.Context, fn func(context.Context) error) error {
	slot, _ := ctx.Value(slotKey{}).(*Slot)
	if slot == nil {
		return fn(ctx)
	}
	slot.pool.slots.Release(1)
	// Taking the slot back cannot be cancelled, because the holder will release it. That is
	// safe: others hold a slot only while they compute.
	defer func() { _ = slot.pool.slots.Acquire(context.Background(), 1) }()

	// A wait inside this one has no slot to give up.
	waiting, cancel := context.WithCancel(context.WithValue(ctx, slotKey{}, (*Slot)(nil)))
	defer cancel()
	defer context.AfterFunc(slot.interrupted, cancel)()

	err := fn(waiting)
	if err != nil && slot.interrupted.Err() != nil {
		return context.Cause(slot.interrupted)
	}
	return err
}

// Receive is Wait for the next value of a channel.
func Receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	err = Wait(ctx, func(ctx context.Context) error {
		select {
		case value = <-from:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return value, err
}
