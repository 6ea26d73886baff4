package objectcache

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

func TestNamesAnswerOnlyWhatTheWatchHasProved(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Unix(1000, 0))
	names := &Names{Clock: clock}
	var isStopped bool
	w := &nameWatch{mu: &names.mu, stop: func() { isStopped = true }}
	names.watches = map[schema.GroupVersionResource]*nameWatch{cluster.ConfigMaps: w}
	object := func(name, version string) *cluster.Metadata {
		return &cluster.Metadata{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
	}
	create := func(name, version string) { names.Created(cluster.ConfigMaps, object(name, version), clock.Now()) }
	began := clock.Now()
	absent := func(name string) bool {
		return names.WasAbsent(cluster.ConfigMaps, cache.ObjectName{Name: name}, began)
	}

	require.NoError(t, w.Replace([]any{object("old", "5")}, "10"))
	require.False(t, absent("free"), "a listing does not tell when it was made")
	create("own", "12")
	require.NoError(t, w.Add(object("theirs", "11")))
	require.False(t, absent("free"), "the watch is behind")
	require.NoError(t, w.Add(object("own", "12")))
	require.True(t, absent("free"))
	require.False(t, absent("old") || absent("own") || absent("theirs"))

	create("unseen", "14")
	require.False(t, absent("unseen"))
	require.NoError(t, w.Delete(object("old", "13")))
	require.True(t, absent("old"))

	clock.Step(time.Millisecond)
	began = clock.Now()
	require.NoError(t, w.Add(object("unseen", "14")))
	require.False(t, absent("free"), "that create was sent before the pass began")
	require.NoError(t, w.Add(object("early", "15")))
	create("early", "15")
	require.True(t, absent("free"), "the event may come before the answer")
	clock.Step(2 * oldestAnswer)
	require.False(t, absent("free"))

	create("opaque", "abc")
	require.NoError(t, w.Add(object("opaque", "abc")))
	require.False(t, absent("free"))

	for _, lose := range []func(){
		func() { w.Interrupted("") },
		func() {
			for i := range mostUnseen + 1 {
				create(fmt.Sprint(i), fmt.Sprint(100+i))
			}
		},
	} {
		require.NoError(t, w.Replace(nil, "20"))
		create("again", "20")
		require.True(t, absent("free"))
		require.False(t, isStopped)
		lose()
		require.False(t, absent("free"))
	}
	require.True(t, isStopped, "a watch that lags so far is of no use")
}
