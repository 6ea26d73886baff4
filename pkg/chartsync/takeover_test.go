package chartsync

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestOnlyWhatWouldStallTheOperatorIsARefusal(t *testing.T) {
	cause := errors.New("cause")
	for err, want := range map[error]Verdict{
		cause:                                   Unknown,
		chartFailure(cause):                     Unknown,
		stalled(model.ReasonInvalidSpec, cause): Refused,
		&model.SourceError{Reason: model.ReasonSourceNotReady, Err: cause}:        Unknown,
		fmt.Errorf("fetching: %w", &model.SourceError{Stalled: true, Err: cause}): Refused,
	} {
		takeover := takeoverAfter(err)
		require.Equal(t, want, takeover.Verdict, "%#v", err)
		require.Contains(t, takeover.Why, "cause")
	}
}

func TestTakeoverOfADeletedHelmRelease(t *testing.T) {
	def := &model.Def{Deleting: true, HasFinalizer: true, Installed: model.ReleaseID{Name: "web"}, DeletionPolicy: model.DeletionUninstall}
	require.Equal(t, model.Uninstall, takeoverOfDeleted(def).Action)
	def.PartlyRead, def.Invalid = true, &model.Failure{}
	require.Equal(t, Refused, takeoverOfDeleted(def).Verdict)
	def.DeletionPolicy = model.DeletionOrphan
	require.Equal(t, Untouched, takeoverOfDeleted(def).Verdict)
}
