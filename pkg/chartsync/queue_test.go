package chartsync

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

// turnsUntil runs passes until that of one HelmRelease, and returns how many came before it.
func turnsUntil(q *queue, wanted model.Ref) int {
	synctest.Wait()
	for turns := 0; ; turns++ {
		ref, _ := q.next()
		q.done(ref)
		if ref == wanted {
			return turns
		}
	}
}

func TestBacklogHoldsUpNoOtherWork(t *testing.T) {
	bulk := func(i int) model.Ref { return model.Ref{Namespace: "shop", Name: fmt.Sprint(i)} }
	lone, elsewhere := model.Ref{Namespace: "shop", Name: "lone"}, model.Ref{Namespace: "wiki", Name: "web"}
	for name, row := range map[string]struct {
		ref    model.Ref
		queue  func(*queue, model.Ref)
		buried bool
		turns  int
	}{
		"an edit":                    {lone, func(q *queue, ref model.Ref) { q.add(ref, newSpec, 0) }, true, 0},
		"an edit of one that waits":  {bulk(500), func(q *queue, ref model.Ref) { q.add(ref, newSpec, 0) }, true, 0},
		"a commit":                   {lone, func(q *queue, ref model.Ref) { q.add(ref, newInput, 0) }, false, 1},
		"a commit to one that waits": {bulk(500), func(q *queue, ref model.Ref) { q.add(ref, newInput, 0) }, false, 1},
		"another namespace":          {elsewhere, func(q *queue, ref model.Ref) { q.add(ref, newInput, 0) }, true, 2},
		"a routine check":            {lone, func(q *queue, ref model.Ref) { q.add(ref, routine, 0) }, true, 1},
		"a retry":                    {lone, (*queue).retry, true, 1},
		"a window": {lone, func(q *queue, ref model.Ref) {
			(&scheduler{queue: q, clock: clock.RealClock{}}).nextPass(ref).at(time.Unix(1, 0))
		}, true, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			q := newQueue(Config{})
			defer q.shutDown()
			addBacklog := func(from int) {
				for i := range 1000 {
					q.add(bulk(from+i), newInput, 0)
				}
				// This lets any pause run out, on the test's own clock.
				time.Sleep(time.Hour)
			}
			addBacklog(0)
			row.queue(q, row.ref)
			if row.buried {
				addBacklog(1000)
			}
			require.Equal(t, row.turns, turnsUntil(q, row.ref), name)
		})
	}
}

func TestOnePassServesAllThatCameBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(Config{})
		defer q.shutDown()
		for _, cause := range []int{routine, newSpec, newInput} {
			q.add(web, cause, 0)
			synctest.Wait()
		}
		require.Equal(t, 1, q.length())
		running, _ := q.next()
		q.add(dependant, routine, 0)
		require.Equal(t, []model.Ref{dependant}, takeDue(q))

		q.add(web, newSpec, 0)
		synctest.Wait()
		require.Zero(t, q.waiting[newSpec].Len(), "a HelmRelease has one pass at a time")
		q.done(running)
		require.Equal(t, []model.Ref{web}, takeDue(q))
		require.Empty(t, takeDue(q))
	})
}
