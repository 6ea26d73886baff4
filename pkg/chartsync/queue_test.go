package chartsync

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestWorkThatIsDueGoesBeforeLaterChanges(t *testing.T) {
	q := newQueue(Config{})
	defer q.ShutDown()
	named := func(name string) model.Ref { return model.Ref{Namespace: "shop", Name: name} }
	q.add(named("ticked"), routine, 0)
	(&scheduler{queue: q, clock: clock.RealClock{}}).nextPass(named("window")).at(time.Unix(1, 0))
	require.Eventually(t, func() bool { return q.Len() == 2 }, time.Minute, time.Millisecond)
	q.retry(named("failed"))
	require.Eventually(t, func() bool { return q.Len() == 3 }, time.Minute, time.Millisecond)
	q.addUrgent(named("edited"))
	for _, want := range []string{"window", "failed", "edited", "ticked"} {
		ref, _ := q.Get()
		require.Equal(t, want, ref.Name)
	}
}
