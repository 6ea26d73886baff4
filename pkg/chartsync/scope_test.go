package chartsync

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestATenantDelaysNoOtherTenantsUninstall(t *testing.T) {
	dependant := &model.Def{Ref: model.Ref{Namespace: "shop", Name: "web"}, Conventions: model.Conventions{DependsAcrossNamespaces: true}}
	own, other := model.Ref{Namespace: "shop", Name: "db"}, model.Ref{Namespace: "wiki", Name: "db"}
	locked := scope{ownNamespaceOnly: true}
	require.True(t, locked.mayDepend(dependant, other))
	require.False(t, locked.mayDelay(dependant, other))
	require.True(t, locked.mayDelay(dependant, own))
	require.True(t, scope{}.mayDelay(dependant, other))
}
