package worker

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWaitLendsTheSlotAndCanBeInterrupted(t *testing.T) {
	pool := NewPool(1)
	slot, err := pool.Acquire(t.Context(), "")
	require.NoError(t, err)
	require.Zero(t, pool.free)

	ctx := slot.Attach(t.Context())
	err = Wait(ctx, func(ctx context.Context) error {
		return Wait(ctx, func(ctx context.Context) error {
			other, err := pool.Acquire(ctx, "")
			require.NoError(t, err)
			require.Zero(t, pool.free, "a wait within a wait frees nothing more")
			other.Release()
			slot.Interrupt()
			<-ctx.Done()
			return ctx.Err()
		})
	})
	require.ErrorIs(t, err, ErrInterrupted)
	require.NoError(t, ctx.Err(), "only waits end")
	require.Zero(t, pool.free)
	slot.Release()
	require.Equal(t, 1, pool.free)
}

func TestNewWorkDoesNotWaitForAllThatReturnFromAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, downloaded := NewPool(1), make(chan struct{})
		var finished atomic.Int64
		var running sync.WaitGroup
		work := func(namespace string, ready <-chan struct{}) (finishedBefore *int64) {
			slot, err := pool.Acquire(t.Context(), namespace)
			require.NoError(t, err)
			finishedBefore = new(int64)
			running.Go(func() {
				defer slot.Release()
				_, _ = Receive(slot.Attach(t.Context()), ready)
				time.Sleep(time.Second)
				*finishedBefore = finished.Add(1) - 1
			})
			return finishedBefore
		}
		for range 100 {
			work("shop", downloaded)
		}
		close(downloaded)
		synctest.Wait()
		late := work("shop", downloaded)
		running.Wait()
		require.LessOrEqual(t, *late, int64(4))
	})
}

func TestAcquireThatIsGivenUpTakesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(1)
		held, err := pool.Acquire(t.Context(), "")
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = pool.Acquire(ctx, "")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		held.Release()
		require.Equal(t, 1, pool.free)
	})
}

// synctest fails the test if the work ever deadlocks.
func TestWorkStaysWithinItsSlotsAndBudgets(t *testing.T) {
	const slots, total = 3, 100
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			pool, budgets := NewPool(slots), [2]*Budget{NewBudget(total), NewBudget(total)}
			var computing atomic.Int64
			var used [2]atomic.Int64
			var run func(ctx context.Context, random *rand.Rand, level int)
			run = func(ctx context.Context, random *rand.Rand, level int) {
				ctx, end := budgets[level].Begin(ctx)
				defer end()
				var held int64
				for range 4 {
					switch wanted := random.Int64N(2 * total); random.IntN(3) {
					case 0:
						held = max(held, min(wanted, total))
						if Reserve(ctx, wanted) != nil {
							return
						}
					case 1:
						_, _ = Receive(ctx, time.After(time.Duration(wanted)))
					case 2:
						if level == 0 {
							run(ctx, random, 1)
						}
					}
					if computing.Add(1) > slots || used[level].Add(held) > total {
						t.Errorf("seed %d: too much work at once", seed)
					}
					time.Sleep(10 * time.Nanosecond)
					computing.Add(-1)
					used[level].Add(-held)
				}
			}
			var running sync.WaitGroup
			for i := range uint64(20) {
				slot, err := pool.Acquire(t.Context(), "")
				require.NoError(t, err)
				if i%5 == 0 {
					time.AfterFunc(15, slot.Interrupt)
				}
				running.Go(func() {
					defer slot.Release()
					run(slot.Attach(t.Context()), rand.New(rand.NewPCG(seed, i)), 0)
				})
			}
			running.Wait()
			require.Equal(t, slots, pool.free)
			require.True(t, budgets[0].bytes.TryAcquire(total) && budgets[1].bytes.TryAcquire(total), "all is given back")
		})
	}
}

func TestMemoryIsKeptOnlyWhileItIsInUse(t *testing.T) {
	budget := NewBudget(10)
	ctx, end := budget.Begin(t.Context())
	defer end()
	require.NoError(t, Reserve(ctx, 10))
	require.NoError(t, WaitKeepingMemory(ctx, func(context.Context) error {
		require.False(t, budget.bytes.TryAcquire(1))
		return nil
	}))
	require.NoError(t, Wait(ctx, func(context.Context) error {
		require.True(t, budget.bytes.TryAcquire(10))
		budget.bytes.Release(10)
		return nil
	}))
	require.False(t, budget.bytes.TryAcquire(1))
}
