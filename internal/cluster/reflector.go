package cluster

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// outagePause, or up to twice that, lies between attempts while the API server is
	// away. It does not grow, as client-go's does to a minute: a refused connection
	// costs nothing, and the pause is how long the copies stay stale afterwards.
	outagePause = 500 * time.Millisecond
	// longestRefusalPause bounds the pause, doubling from outagePause, after a server
	// that is up has refused to list, or has ended a watch at once.
	longestRefusalPause = 30 * time.Second
	// healthyWatch is how long a watch has to last for that pause to start over.
	healthyWatch = 10 * time.Second
)

// ListWatcher is the client of one resource, whose list has the type L.
type ListWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Store is what KeepCurrent keeps current. Its calls never overlap.
type Store interface {
	cache.ReflectorStore
	// Interrupted says that changes may be missed until the next Replace. After a
	// restore of etcd, that one can even show an earlier state.
	Interrupted(lastResourceVersion string)
}

// KeepCurrent lists the objects that match a label selector into a store, and then
// watches them, until ctx ends. After any failure it lists the latest state afresh.
//
// Each round has a new Reflector. One that has listed before asks for the version
// that it last saw. With paging the server answers with exactly that old state, from
// which no watch can start, and after a restore of etcd the version means nothing.
func KeepCurrent[L runtime.Object](ctx context.Context, what string, client ListWatcher[L], selector string, example runtime.Object, store Store) {
	refusalPause, wasOutage := outagePause, false
	for {
		round := &watchRound[L]{client: client, selector: selector}
		source := &cache.ListWatch{ListWithContextFunc: round.list, WatchFuncWithContext: round.watch}
		reflector := cache.NewReflectorWithOptions(source, example, store, cache.ReflectorOptions{
			Name: what, Backoff: &wait.Backoff{Duration: outagePause, Jitter: 1},
		})
		started := time.Now()
		err := reflector.ListAndWatchWithContext(ctx)
		if ctx.Err() != nil {
			return
		}
		reached := reflector.LastSyncResourceVersion()
		store.Interrupted(reached)

		outage := reached == "" && IsReadOutage(err)
		if err != nil && !errors.Is(err, errListAgain) && (!outage || !wasOutage) {
			klog.FromContext(ctx).Error(err, "a watch failed, and is tried again", "watch", what)
		}
		if outage || time.Since(started) > healthyWatch {
			refusalPause = outagePause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(refusalPause, 1)):
		}
		refusalPause, wasOutage = min(2*refusalPause, longestRefusalPause), outage
	}
}

// errListAgain ends a round. A Reflector would answer the error behind it, such as a
// refused connection, by watching on from the same version.
var errListAgain = errors.New("the watch cannot carry on where it ended")

// watchRound is one listing, and the watches that carry on from it.
type watchRound[L runtime.Object] struct {
	client   ListWatcher[L]
	selector string
	// timesOut is when the server is to end the last watch, and zero before the first.
	timesOut time.Time
}

func (r *watchRound[L]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// The Reflector's "0" would let a lagging API server answer, and the operator
	// could start from a past that it has already acted on.
	options.LabelSelector, options.ResourceVersion = r.selector, ""
	r.timesOut = time.Time{}
	return r.client.List(ctx, options)
}

func (r *watchRound[L]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	// A watch with initial events stands in for the listing, where the server can do that.
	resumes := !r.timesOut.IsZero() && options.SendInitialEvents == nil
	endedOnTime := time.Since(r.timesOut).Abs() < 2*time.Second
	if resumes && !endedOnTime && !r.serverHasReached(ctx, options.ResourceVersion) {
		return nil, errListAgain
	}
	options.LabelSelector = r.selector
	r.timesOut = time.Now().Add(time.Duration(*options.TimeoutSeconds) * time.Second)
	watcher, err := r.client.Watch(ctx, options)
	if IsOutage(err) {
		return nil, errListAgain
	}
	return watcher, err
}

// serverHasReached is false if the server is away, or was restored to before that
// version. It would accept a watch from the future, and stay silent until then.
func (r *watchRound[L]) serverHasReached(ctx context.Context, version string) bool {
	// A server that is starting holds requests instead of refusing them. The store must
	// hear of that before any other watch can have listed again.
	ctx, cancel := context.WithTimeout(ctx, outagePause)
	defer cancel()
	list, err := r.client.List(ctx, metav1.ListOptions{Limit: 1})
	return err == nil && !Older(any(list).(metav1.ListInterface).GetResourceVersion(), version)
}

// Older compares two resourceVersions of one resource. It is false if either is empty.
func Older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
