package chartsync

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/release"
)

type emptyWatch struct{ watchedHelmReleases }

func (emptyWatch) Newest(model.Ref) *model.Def { return nil }

func TestNoReleaseBeginsOnceItsHelmReleaseIsGone(t *testing.T) {
	slot, err := worker.NewPool(1).Acquire(t.Context(), "shop")
	require.NoError(t, err)
	p := &pass{def: &model.Def{}, activity: &activity{recheck: newSignal()}}
	(&interrupter{api: emptyWatch{}}).check(t.Context(), p, slot, nil)
	require.ErrorIs(t, p.activity.beginReleasing(nil, release.Request{}), worker.ErrInterrupted)
}
