package chartsync

import (
	"cmp"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/helmoperator/helm-operator/internal/base/fair"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Why a HelmRelease is queued. Each cause has a queue of its own, and those take turns, so
// that thousands of upgrades after one commit hold up neither an edit nor a retry. A
// HelmRelease with several causes waits under the last of them in this list.
const (
	// routine is a check that nothing has changed.
	routine = iota
	// urgent is work that has fallen due, such as a retry, a repair or a window that opens.
	urgent
	// newInput is a change to something that its last pass read, such as its chart.
	newInput
	// newSpec is a change to the HelmRelease itself, also one that only asks for a sync.
	newSpec
	causes
)

// queue holds the HelmReleases that are due for a pass. It never hands out one whose
// last pass is still running.
type queue struct {
	// scheduled has each HelmRelease until it is due and its last pass has ended. It then moves to
	// waiting, and scheduled counts it as running from then on.
	scheduled priorityqueue.PriorityQueue[model.Ref]
	// The pause after a failed pass doubles from the first of these to the second.
	firstErrorPause, longestErrorPause time.Duration

	mu      sync.Mutex
	changed sync.Cond
	waiting [causes]fair.Queue[model.Ref]
	// turn is the cause that was served last.
	turn       int
	isShutDown bool
}

func newQueue(config Config) *queue {
	q := &queue{firstErrorPause: cmp.Or(config.MinRetryDelay, DefaultMinRetryDelay), longestErrorPause: cmp.Or(config.MaxRetryDelay, DefaultMaxRetryDelay)}
	q.changed.L = &q.mu
	q.scheduled = priorityqueue.New("", func(o *priorityqueue.Opts[model.Ref]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[model.Ref](q.firstErrorPause, q.longestErrorPause)
	})
	go q.moveWhatIsDue()
	return q
}

func (q *queue) moveWhatIsDue() {
	for shutDown := false; !shutDown; q.changed.Broadcast() {
		var ref model.Ref
		var cause int
		ref, cause, shutDown = q.scheduled.GetWithPriority()
		q.mu.Lock()
		q.isShutDown = shutDown
		if !shutDown {
			q.waiting[cause].Add(ref, ref.Namespace)
		}
		q.mu.Unlock()
	}
}

// next blocks until a HelmRelease is due. Call done when its pass has ended.
func (q *queue) next() (_ model.Ref, shutDown bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; !q.isShutDown; q.changed.Wait() {
		for range causes {
			q.turn = (q.turn + causes - 1) % causes
			if q.waiting[q.turn].Len() > 0 {
				return q.waiting[q.turn].Next(), false
			}
		}
	}
	return model.Ref{}, true
}

func (q *queue) done(ref model.Ref) { q.scheduled.Done(ref) }

func (q *queue) shutDown() { q.scheduled.ShutDown() }

// length counts the HelmReleases that are due.
func (q *queue) length() int {
	total := q.scheduled.Len()
	q.mu.Lock()
	defer q.mu.Unlock()
	for cause := range causes {
		total += q.waiting[cause].Len()
	}
	return total
}

func (q *queue) add(ref model.Ref, cause int, after time.Duration) {
	if !q.joinWaiting(ref, cause) {
		q.scheduled.AddWithOpts(priorityqueue.AddOpts{Priority: &cause, After: after}, ref)
	}
}

// joinWaiting reports whether the HelmRelease is waiting for a pass already, which then serves the new cause too.
func (q *queue) joinWaiting(ref model.Ref, cause int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for present := range causes {
		if !q.waiting[present].Has(ref) {
			continue
		}
		if cause > present {
			q.waiting[present].Remove(ref)
		}
		if cause >= present {
			q.waiting[cause].Add(ref, ref.Namespace)
		}
		return true
	}
	return false
}

// addUrgent queues a HelmRelease that has work to do.
func (q *queue) addUrgent(ref model.Ref) { q.add(ref, urgent, 0) }

// addUrgentAfterBackoff is addUrgent, but a HelmRelease that is failing keeps its pause.
func (q *queue) addUrgentAfterBackoff(ref model.Ref) {
	var pause time.Duration
	if failures := q.scheduled.NumRequeues(ref); failures > 0 {
		pause = min(q.firstErrorPause<<min(failures, 16), q.longestErrorPause)
	}
	q.add(ref, urgent, pause)
}

// retry queues a HelmRelease whose pass has failed, after its pause.
func (q *queue) retry(ref model.Ref) {
	q.scheduled.AddWithOpts(priorityqueue.AddOpts{Priority: new(urgent), RateLimited: true}, ref)
}

// forgetFailures ends the back-off of a HelmRelease.
func (q *queue) forgetFailures(ref model.Ref) { q.scheduled.Forget(ref) }

func (q *queue) isFailing(ref model.Ref) bool { return q.scheduled.NumRequeues(ref) > 0 }
