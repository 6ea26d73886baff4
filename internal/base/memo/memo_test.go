package memo

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	testclock "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/base/worker"
)

// A fetch that had the slot of the caller which started it would give that slot up a
// second time when it waits, and queue for one when it is done.
func TestSharedFetchHasNoWorkerSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table[string, string]
		pool, answer, results := worker.NewPool(1), make(chan string), make(chan string)
		fetch := func(ctx context.Context, _ string) (string, error) { return worker.Receive(ctx, answer) }
		var slots []*worker.Slot
		for range 2 {
			slot, err := pool.Acquire(t.Context(), "")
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

func TestFailureIsSharedBrieflyAndKeepsTheLastGoodValue(t *testing.T) {
	now := testclock.NewFakeClock(time.Unix(1e9, 0))
	table, fetches, down := Table[string, int]{Clock: now}, 0, errors.New("down")
	get := func(notBefore time.Time, outcome error) (int, error) {
		return table.Get(t.Context(), "key", notBefore, func(context.Context, int) (int, error) {
			fetches++
			return fetches, outcome
		})
	}
	for _, step := range []struct {
		after, maxAge    time.Duration
		outcome, wantErr error
		want, fetches    int
	}{
		{0, 0, nil, nil, 1, 1},
		{time.Minute, time.Minute, nil, nil, 1, 1},
		{time.Second, time.Minute, down, down, 1, 2},
		{errorLifetime / 2, time.Minute, nil, down, 1, 2},
		{errorLifetime / 2, time.Minute, nil, nil, 3, 3},
	} {
		now.Step(step.after)
		got, err := get(now.Now().Add(-step.maxAge), step.outcome)
		require.Equal(t, []any{step.want, step.wantErr, step.fetches}, []any{got, err, fetches}, step)
	}
}
