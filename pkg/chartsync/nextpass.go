package chartsync

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

// scheduler is what all passes use to arrange for their next one.
type scheduler struct {
	queue         *queue
	subscriptions *subscriptions
	clock         clock.PassiveClock
	// isWatched reports whether the watches see a namespace. What they do not see is
	// read again every pollInterval.
	isWatched    func(namespace string) bool
	pollInterval time.Duration
}

// nextPass is how one pass says when its HelmRelease needs another. It is safe for
// concurrent use.
type nextPass struct {
	scheduler *scheduler
	ref       model.Ref

	mu   sync.Mutex
	read sets.Set[input]
}

func (s *scheduler) nextPass(ref model.Ref) *nextPass {
	return &nextPass{scheduler: s, ref: ref, read: sets.New[input]()}
}

// onChangeOf subscribes to an input. Call it before reading the input, or a change in
// between would go unnoticed.
func (n *nextPass) onChangeOf(read input) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.read.Insert(read)
	n.scheduler.subscriptions.add(n.ref, read)
}

// dropOldSubscriptions ends those of earlier passes that this one has not renewed.
func (n *nextPass) dropOldSubscriptions() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.scheduler.subscriptions.keepOnly(n.ref, n.read)
}

// in asks for a routine pass, to look again.
func (n *nextPass) in(delay time.Duration) {
	n.scheduler.queue.add(n.ref, routine, max(delay, time.Millisecond))
}

// at is for work that falls due, such as a retry or a window that opens. It does nothing for the zero time.
func (n *nextPass) at(due time.Time) {
	if !due.IsZero() {
		n.scheduler.queue.add(n.ref, urgent, max(due.Sub(n.scheduler.clock.Now()), time.Millisecond))
	}
}

// poll is for something of which no watch will tell.
func (n *nextPass) poll() { n.in(n.scheduler.pollInterval) }

// pollUnlessRecordsWatched is for Helm's records in a namespace of any cluster.
func (n *nextPass) pollUnlessRecordsWatched(in *targetCluster, namespace string) {
	if !in.watches.Covers(namespace) {
		n.poll()
	}
}

func (n *nextPass) pollUnlessWatched(namespace string) {
	if !n.scheduler.isWatched(namespace) {
		n.poll()
	}
}
