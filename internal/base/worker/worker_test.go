package worker

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWaitLendsTheSlotAndCanBeInterrupted(t *testing.T) {
	pool := NewPool(1)
	slot, err := pool.Acquire(t.Context())
	require.NoError(t, err)
	require.False(t, pool.slots.TryAcquire(1))

	ctx := slot.Attach(t.Context())
	err = Wait(ctx, func(ctx context.Context) error {
		return Wait(ctx, func(ctx context.Context) error {
			other, err := pool.Acquire(ctx)
			require.NoError(t, err)
			require.False(t, pool.slots.TryAcquire(1), "a wait within a wait frees nothing more")
			other.Release()
			slot.Interrupt()
			<-ctx.Done()
			return ctx.Err()
		})
	})
	require.ErrorIs(t, err, ErrInterrupted)
	require.NoError(t, ctx.Err(), "only waits end")
	require.False(t, pool.slots.TryAcquire(1))
	slot.Release()
	require.True(t, pool.slots.TryAcquire(1))
}
