package worker

import (
	"context"
	"errors"
	"fmt"
)

// ErrInterrupted is the cause of a wait that was ended because its result no
// longer matters: the inputs changed, or the operator is stopping.
var ErrInterrupted = errors.New("interrupted")

// ErrSuperseded is an ErrInterrupted whose cause is a change of the spec, chart or values.
var ErrSuperseded = fmt.Errorf("%w by a change", ErrInterrupted)

// Slot is one reconciliation's right to compute. Its holder must not run two Waits at
// the same time, because each would release the slot.
type Slot struct {
	pool      *Pool
	namespace string
	// granted receives a value each time that the pool gives the slot to its holder.
	granted     chan struct{}
	interrupted context.Context
	interrupt   context.CancelCauseFunc
}

// Release gives the slot up for good.
func (s *Slot) Release() {
	s.Interrupt()
	s.pool.release()
}

// MoveTo gives the slot up, and blocks until the holder has one of another pool in its place.
// Work that may hang outside a Wait thus holds up only that pool. No Wait may be running.
func (s *Slot) MoveTo(pool *Pool) {
	s.pool.release()
	s.pool = pool
	pool.takeBack(s)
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

// Detach returns a context in which Wait finds neither slot nor reservation. It is for another goroutine than their holder's.
func Detach(ctx context.Context) context.Context {
	return context.WithValue((*Slot)(nil).Attach(ctx), reservationKey{}, (*reservation)(nil))
}

// Wait runs fn, which mostly sleeps or waits on a network, without occupying the caller's
// slot or what it has reserved. Outside a pool it just runs fn.
func Wait(ctx context.Context, fn func(context.Context) error) error {
	reserved := reservationIn(ctx)
	return WaitKeepingMemory(ctx, func(ctx context.Context) error {
		reserved.lend()
		defer reserved.takeBack()
		return fn(ctx)
	})
}

// WaitKeepingMemory is Wait for work that another process does with the memory that the caller has reserved.
func WaitKeepingMemory(ctx context.Context, fn func(context.Context) error) error {
	slot, _ := ctx.Value(slotKey{}).(*Slot)
	// A wait inside this one has nothing to give up.
	ctx = Detach(ctx)
	if slot == nil {
		return fn(ctx)
	}
	slot.pool.release()
	defer slot.pool.takeBack(slot)

	waiting, cancel := context.WithCancel(ctx)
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
