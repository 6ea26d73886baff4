package fluxv2

import (
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestNothingIsDoneWhileALeaseOfHelmControllerIsLive(t *testing.T) {
	clock, told, resumed := clocktesting.NewFakePassiveClock(time.Now()), 0, 0
	watch := &controllerWatch{
		clock: clock, logger: log.NewNopLogger(), expiries: map[string]time.Time{}, waiting: sets.New[model.Ref](),
		tell: func(*HelmRelease, string) { told++ }, resume: func(model.Ref) { resumed++ },
	}
	lease := func(name, holder string, age time.Duration) *coordinationv1.Lease {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, LeaseDurationSeconds: new(int32(3600)), RenewTime: &metav1.MicroTime{Time: clock.Now().Add(-age)},
		}}
	}
	hr := objectWith(t, "", "", "")
	watch.leaseChanged(nil, lease("source-controller-leader-election", "pod", 0))
	behind := lease(controllerLease+"-0a1b2c3d", "pod", 3*time.Hour)
	watch.leaseChanged(nil, behind)
	require.NoError(t, watch.mayAct(hr))

	renewed := lease(behind.Name, "pod", 2*time.Hour)
	watch.leaseChanged(behind, renewed)
	require.ErrorIs(t, watch.mayAct(hr), worker.ErrInterrupted, "a shard whose clock is behind has renewed its Lease")
	require.ErrorIs(t, watch.mayAct(hr), worker.ErrInterrupted)
	require.Equal(t, []int{1, 0}, []int{told, resumed})

	watch.leaseChanged(renewed, lease(behind.Name, "", 0))
	require.NoError(t, watch.mayAct(hr))
	require.Equal(t, 1, resumed)

	watch.leaseChanged(nil, lease(controllerLease, "pod", 0))
	require.ErrorIs(t, watch.mayAct(hr), worker.ErrInterrupted)
	clock.SetTime(clock.Now().Add(time.Hour))
	watch.resumeIfVacant()
	require.Equal(t, []int{2, 2}, []int{told, resumed})
}
