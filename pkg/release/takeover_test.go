package release

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestIsTakingOver(t *testing.T) {
	for text, want := range map[string]bool{
		"":                                                    false,
		"deployed foreign":                                    false,
		"failed install":                                      false,
		"deployed old,failed":                                 false,
		"superseded foreign,deployed":                         false,
		"superseded foreign,uninstalling":                     false,
		"superseded foreign,deployed,failed":                  false,
		"uninstalled foreign,failed install":                  false,
		"deployed foreign,failed takeover=flux":               false,
		"deployed foreign,failed":                             true,
		"deployed inherited,pending-upgrade":                  true,
		"failed foreign,failed,failed":                        true,
		"superseded foreign,failed,deployed rollback digest=": true,
		"deployed rollback digest= takeover=pending":          true,
		"failed install takeover=pending":                     true,
	} {
		require.Equal(t, want, isTakingOver(historyFrom(text), us), text)
	}
}

func TestARollbackToARevisionInTheStatusUndoesNoTakeover(t *testing.T) {
	want := fluxGoal(t, "releaseName: web")
	failed, good := rev(2, "deployed test=failed"), rev(1, "superseded foreign")
	require.Equal(t, storage.TakeoverPending, rollbackLabels(failed, good, want).Takeover)
	want.def.Reported.History = []model.Snapshot{{Name: "web", Version: 1}}
	require.Empty(t, rollbackLabels(failed, good, want).Takeover)
}
