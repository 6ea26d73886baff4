package fair

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTurns(t *testing.T) {
	var q Queue[string]
	for _, item := range []string{"a1", "a2", "a3", "a4", "a5", "b1", "c1", "b2", "a6", "a3"} {
		q.Add(item, item[:1])
	}
	q.Remove("a5")
	var order []string
	for q.Len() > 0 {
		order = append(order, q.Next())
	}
	require.Equal(t, []string{"a1", "a3", "b1", "a6", "c1", "b2", "a2", "a4"}, order)
	require.Empty(t, q.namespaces)
}

func TestNoItemWaitsForLongerThanItsPlaceAllows(t *testing.T) {
	const namespaces = 5
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var q Queue[int]
		// deadlines has the last turn at which each waiting item may be handed out.
		deadlines, waiting := map[int]int{}, make([][]int, namespaces)
		for turn := range 500 {
			for range 1 + random.IntN(3) {
				item := random.IntN(300)
				// Most of the work is that of one namespace.
				in := max(0, item%20-(20-namespaces))
				if !q.Has(item) {
					waiting[in] = append(waiting[in], item)
					deadlines[item] = turn + 2*namespaces*len(waiting[in])
				}
				q.Add(item, fmt.Sprint(in))
			}
			next := q.Next()
			require.Contains(t, deadlines, next)
			delete(deadlines, next)
			for in := range waiting {
				waiting[in] = slices.DeleteFunc(waiting[in], func(item int) bool { return item == next })
			}
			require.Len(t, deadlines, q.Len())
			for item, deadline := range deadlines {
				if turn >= deadline {
					t.Fatalf("seed %d: item %d still waits at turn %d", seed, item, turn)
				}
			}
		}
	}
}
