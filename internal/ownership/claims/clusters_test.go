package claims

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

// installedIn gives a HelmRelease a kubeconfig, and a status that names the cluster.
func installedIn(cluster string) func(*model.Def) {
	return func(def *model.Def) {
		def.KubeConfig = &model.KubeConfig{Secret: "any"}
		if !def.Installed.IsZero() {
			def.Installed.Cluster = cluster
		}
	}
}

func webIn(cluster string) model.ReleaseID {
	return model.ReleaseID{Cluster: cluster, Namespace: "a", Name: "web"}
}

func TestEachClusterHasLeasesOfItsOwn(t *testing.T) {
	local := ReleaseKey(webIn("")).Lease
	require.Equal(t, local+"-at-12ab", ReleaseKey(webIn("at-12ab")).Lease)
	require.Equal(t, local, withoutCluster(local+"-at-12ab"))

	source, err := exclusive.SourceKey(defOf("any", "web", "", installedIn("")).InCluster("x"))
	require.NoError(t, err)
	require.Equal(t, Key{Kind: Chart, Lease: redisKey(t).Lease + "-x", What: "chart example.com/charts/redis in cluster x", Contested: true}, source)
}

func TestWhetherAClaimInAClusterStands(t *testing.T) {
	for name, row := range map[string]struct {
		holder *model.Def
		stands bool
	}{
		"it is installed there":                 {defOf("holder", "web", "web", installedIn("x")), true},
		"it has yet to be installed":            {defOf("holder", "web", "", installedIn("")), true},
		"its Secret may have come to lead here": {defOf("holder", "web", "web", installedIn("y")), true},
		"it has another name by now":            {defOf("holder", "other", "other", installedIn("x")), false},
		"it is local by now":                    {defOf("holder", "web", "web"), false},
	} {
		require.Equal(t, row.stands, exclusive.stands(ReleaseKey(webIn("x")).Lease, row.holder, now), name)
	}
}

func TestWhetherTheOwnerInARecordKeepsItsRelease(t *testing.T) {
	for name, row := range map[string]struct {
		owner   *model.Def
		foundIn string
		keeps   bool
	}{
		"the same id":                   {defOf("owner", "web", "web", installedIn("x")), "x", true},
		"the claimant has an address":   {defOf("owner", "web", "web", installedIn("x")), "at-1", true},
		"the owner has an address":      {defOf("owner", "web", "web", installedIn("at-1")), "", true},
		"a local owner, and an address": {defOf("owner", "web", "web"), "at-1", true},
		"its status names no cluster":   {defOf("owner", "web", "", installedIn("")), "x", true},
		"it has gone to another":        {defOf("owner", "web", "web", installedIn("y")), "x", false},
		"it has left the local one":     {defOf("owner", "web", "web", installedIn("y")), "", false},
		"it has come home":              {defOf("owner", "web", "web"), "x", false},
	} {
		require.Equal(t, row.keeps, keepsRelease(row.owner, webIn(row.foundIn)), name)
	}
}

func TestWhoGetsAReleaseWhoseRecordsNameNobody(t *testing.T) {
	snapshots := func(def *model.Def) { def.KeepsSnapshots = true }
	storedApart := func(def *model.Def) {
		def.TargetNamespace, def.InstalledNamespace = "a", "a"
		def.Release.Namespace, def.Installed.Namespace = "records", "records"
	}
	newcomer := defOf("new", "web", "")
	for name, row := range map[string]struct {
		claimant, rival *model.Def
		winner          string
	}{
		"a history names it":              {newcomer, defOf("rival", "web", "web", snapshots), "rival"},
		"its objects have that name":      {newcomer, defOf("rival", "web", "web", snapshots, storedApart), "rival"},
		"both histories name it":          {defOf("new", "web", "web", snapshots), defOf("rival", "web", "web", snapshots), ""},
		"a status of Flux v1 names it":    {newcomer, defOf("rival", "web", "web"), ""},
		"the rival was refused":           {newcomer, defOf("rival", "web", "web", snapshots, refused), ""},
		"the rival may be in any cluster": {newcomer, defOf("rival", "web", "web", snapshots, installedIn("")), ""},
	} {
		conflict := statusConflict(clusterWith(), row.claimant, ReleaseKey(webIn("")), []*model.Def{row.rival})
		require.Equal(t, row.winner, winnerOf(conflict), name)
	}
}
