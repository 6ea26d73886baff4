package chartsync

import (
	"cmp"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/helmoperator/helm-operator/internal/model"
)

// Priorities in the queue. A routine pass only checks that nothing has changed, and waits for as
// long as any urgent one is due. So all that has work to do is urgent, or a steady stream of
// changes to other HelmReleases would put it off for good.
const (
	routine = iota
	urgent
)

// queue holds the HelmReleases that are due for a pass. It never hands out one whose
// last pass is still running.
type queue struct {
	priorityqueue.PriorityQueue[model.Ref]
	// The pause after a failed pass doubles from the first of these to the second.
	firstErrorPause, longestErrorPause time.Duration
}

func newQueue(config Config) queue {
	first, longest := cmp.Or(config.MinRetryDelay, DefaultMinRetryDelay), cmp.Or(config.MaxRetryDelay, DefaultMaxRetryDelay)
	return queue{priorityqueue.New("", func(o *priorityqueue.Opts[model.Ref]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[model.Ref](first, longest)
	}), first, longest}
}

// addUrgent queues a HelmRelease ahead of those that the ticker has queued.
func (q queue) addUrgent(ref model.Ref) { q.add(ref, urgent, 0) }

// addUrgentAfterBackoff is addUrgent, but a HelmRelease that is failing keeps its pause.
func (q queue) addUrgentAfterBackoff(ref model.Ref) {
	var pause time.Duration
	if failures := q.NumRequeues(ref); failures > 0 {
		pause = min(q.firstErrorPause<<min(failures, 16), q.longestErrorPause)
	}
	q.add(ref, urgent, pause)
}

// retry queues a HelmRelease whose pass has failed, after its pause.
func (q queue) retry(ref model.Ref) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(urgent), RateLimited: true}, ref)
}

func (q queue) add(ref model.Ref, priority int, after time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: after}, ref)
}

func (q queue) isFailing(ref model.Ref) bool { return q.NumRequeues(ref) > 0 }
