package memo

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// A fetch that had the slot of the pass which started it would give that slot up a
// second time when it waits, and queue for one when it is done.
func TestSharedFetchHasNoWorkerSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table[string, string]
		pool, answer, results := worker.NewPool(1), make(chan string), make(chan string)
		fetch := func(ctx context.Context, _ string) (string, error) { return worker.Receive(ctx, answer) }
		var slots []*worker.Slot
		for range 2 {
			slot, err := pool.Acquire(t.Context())
			require.NoError(t, err)
			slots = append(slots, slot)
			go func() {
				value, err := table.Get(slot.Attach(t.Context()), "key", time.Time{}, fetch)
				slot.Release()
				if err != nil {
					value = err.Error()
				}
				results <- value
			}()
			synctest.Wait()
		}
		slots[0].Interrupt()
		require.Equal(t, "interrupted", <-results)
		answer <- "fetched"
		require.Equal(t, "fetched", <-results)
	})
}
