package chartsync

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

func TestOwnWritesDoNotCutABackOffShort(t *testing.T) {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](time.Hour, time.Hour)
	l := &Loop{tracker: newTracker(), queue: priorityqueue.New("", func(o *priorityqueue.Opts[types.NamespacedName]) { o.RateLimiter = limiter })}
	defer l.queue.ShutDown()
	failing, healthy := types.NamespacedName{Name: "failing"}, types.NamespacedName{Name: "healthy"}
	for range 10 {
		limiter.When(failing)
	}
	for _, key := range []types.NamespacedName{failing, healthy} {
		l.tracker.read(key, key.Name)
		l.echo(key.Name)
	}
	first, _ := l.queue.Get()
	require.Equal(t, healthy, first)

	l.notify(failing.Name)
	second, _ := l.queue.Get()
	require.Equal(t, failing, second, "a new input does")
}
