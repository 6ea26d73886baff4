package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

func reporting(reason, message string) *v1.HelmRelease {
	hr := &v1.HelmRelease{}
	hr.Status.Conditions = []v1.Condition{{Type: v1.ConditionReady, Status: metav1.ConditionUnknown, Reason: reason, Message: message}}
	return hr
}

func TestWaitStaysInSightAfterAnEdit(t *testing.T) {
	waiting, done := reporting("Upgrading", "waiting for Job shop/migrate"), reporting("Succeeded", "deployed")
	waiting.Generation, done.Generation = 1, 1
	require.Equal(t, state{metav1.ConditionUnknown, "Upgrading", "waiting for Job shop/migrate"}, stateOf(waiting))
	require.Equal(t, reasonPending, stateOf(done).reason)
}

func TestHoldNeedsApprovalWhateverTheSpecSays(t *testing.T) {
	require.True(t, needsApproval(reporting(v1.ReasonAwaitingApproval, "")))
	require.False(t, needsApproval(reporting(v1.ReasonOutsideWindow, "")))
	require.True(t, needsApproval(&v1.HelmRelease{Spec: v1.HelmReleaseSpec{Approval: v1.ApprovalManual}}))
}

func TestAgeOfATimeThatIsAhead(t *testing.T) {
	require.Equal(t, "0s", age(time.Now().Add(time.Minute)))
}
