package source

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

func TestAPassThatWaitsForASlotDoesNotHoldTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var busy downloadLock
		pool, locked := worker.NewPool(1), make(chan error, 1)
		require.NoError(t, busy.lock(t.Context()))
		waiter, err := pool.Acquire(t.Context(), "")
		require.NoError(t, err)
		go func() { locked <- busy.lock(waiter.Attach(t.Context())) }()
		later, err := pool.Acquire(t.Context(), "")
		require.NoError(t, err)

		busy.unlock()
		synctest.Wait()
		require.Nil(t, busy.unlocked, "the lock is free for the pass that has the slot")
		later.Release()
		require.NoError(t, <-locked)
		require.NotNil(t, busy.unlocked)
	})
}
