package chartsync

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

func TestAPassNeverTakesAnotherClustersReleaseForItsOwn(t *testing.T) {
	in := func(cluster string) model.ReleaseID {
		return model.ReleaseID{Cluster: cluster, Namespace: "a", Name: "web"}
	}
	for name, row := range map[string]struct {
		status               model.ReleaseID
		isLocal              bool
		leadsTo              string
		installed, elsewhere model.ReleaseID
	}{
		"nothing is installed":        {leadsTo: "x"},
		"the same cluster":            {status: in("x"), leadsTo: "x", installed: in("x")},
		"the operator's own":          {status: in(""), isLocal: true, installed: in("")},
		"helm-controller's status":    {status: in(""), leadsTo: "x", installed: in("x")},
		"from the operator's cluster": {status: in(""), isLocal: true, leadsTo: "x", elsewhere: in("")},
		"to the operator's cluster":   {status: in("x"), elsewhere: in("x")},
		"to another":                  {status: in("x"), leadsTo: "y", elsewhere: in("x")},
		"to what may be the same":     {status: in("x"), leadsTo: "at-1", elsewhere: in("x")},
	} {
		def := &model.Def{KubeConfig: &model.KubeConfig{Secret: "any"}, Release: in(""), Installed: row.status}
		located, elsewhere := locate(def, row.leadsTo, func(model.ReleaseID) bool { return row.isLocal })
		require.Equal(t, []model.ReleaseID{in(row.leadsTo), row.installed, row.elsewhere}, []model.ReleaseID{located.Release, located.Installed, elsewhere}, name)
		require.False(t, located.IsMoving(), name)
		require.Equal(t, []model.ReleaseID{in(""), row.status}, []model.ReleaseID{def.Release, def.Installed}, name)
	}
}

func TestWhoMayDependAcrossNamespacesUnderLockdown(t *testing.T) {
	locked, def := scope{ownNamespaceOnly: true}, &model.Def{DependsOn: []model.Ref{{Namespace: "other", Name: "db"}}}
	require.ErrorContains(t, locked.checkSpec(def), "--no-cross-namespace-refs")
	def.DependsAcrossNamespaces = true
	require.NoError(t, locked.checkSpec(def))
}
