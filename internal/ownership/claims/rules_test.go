package claims

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/model"
)

func releaseNamed(name string) model.ReleaseID {
	if name == "" {
		return model.ReleaseID{}
	}
	return model.ReleaseID{Namespace: "a", Name: name}
}

// defOf is a HelmRelease of the chart "redis", whose status is about its present spec.
func defOf(name, wanted, installed string, changes ...func(*model.Def)) *model.Def {
	def := &model.Def{
		Ref: model.Ref{Namespace: "a", Name: name}, Generation: 2, HasFinalizer: true,
		Release: releaseNamed(wanted), Installed: releaseNamed(installed),
		Chart:    model.ChartSource{Name: model.ChartName{Repository: "example.com/charts", Chart: "redis"}},
		Reported: model.Reported{ObservedGeneration: 2, Ready: model.Condition{Reason: model.ReasonSucceeded}},
	}
	for _, change := range changes {
		change(def)
	}
	return def
}

func edited(def *model.Def)     { def.Generation++ }
func deleted(def *model.Def)    { def.Deleting = true }
func finalized(def *model.Def)  { def.Deleting, def.HasFinalizer = true, false }
func failing(def *model.Def)    { def.Reported.Ready.Reason = "ChartFetchFailed" }
func refused(def *model.Def)    { def.Reported.Ready.Reason = model.ReasonChartClaimConflict }
func otherChart(def *model.Def) { def.Chart.Name.Chart = "other" }

var exclusive = Policy{scope: ScopeCluster}

func redisKey(t *testing.T) Key {
	key, err := exclusive.SourceKey(defOf("any", "any", ""))
	require.NoError(t, err)
	return key
}

func TestWhetherAClaimStands(t *testing.T) {
	web, redis := ReleaseKey(releaseNamed("web")), redisKey(t)
	always, never := []moment{now, afterPasses, afterDeletions}, []moment(nil)
	for name, row := range map[string]struct {
		key    Key
		holder *model.Def
		stands []moment
	}{
		"gone":                              {web, nil, never},
		"asks for it":                       {web, defOf("holder", "web", ""), always},
		"still has it installed":            {web, defOf("holder", "other", "web"), always},
		"has moved on":                      {web, defOf("holder", "other", "other"), never},
		"may still act on the older spec":   {web, defOf("holder", "other", "", edited), []moment{now}},
		"is being torn down":                {web, defOf("holder", "web", "web", deleted), []moment{now, afterPasses}},
		"waits only for others' finalizers": {web, defOf("holder", "web", "web", finalized), never},
		"runs the source":                   {redis, defOf("holder", "web", "web"), always},
		"runs another source":               {redis, defOf("holder", "web", "web", otherChart), never},
		"failed to move to another source":  {redis, defOf("holder", "web", "web", otherChart, failing), always},
		"never ran the source":              {redis, defOf("holder", "web", "", otherChart, failing), never},
	} {
		for _, at := range always {
			require.Equal(t, slices.Contains(row.stands, at), exclusive.stands(row.key.Lease, row.holder, at), "%s, at moment %d", name, at)
		}
	}
}

// fakeCluster has HelmReleases by name, and the owner of the release "web" in Helm's records.
type fakeCluster struct {
	defs  map[string]*model.Def
	err   error
	owner Owner
}

func clusterWith(defs ...*model.Def) *fakeCluster {
	c := &fakeCluster{defs: map[string]*model.Def{}}
	for _, def := range defs {
		c.defs[def.Ref.Name] = def
	}
	return c
}

func (c *fakeCluster) Fetch(_ context.Context, ref model.Ref) (*model.Def, error) {
	return c.defs[ref.Name], c.err
}

func (c *fakeCluster) FetchAll(context.Context, string) ([]*model.Def, error) {
	return slices.Collect(maps.Values(c.defs)), c.err
}

func (c *fakeCluster) OwnedBy(release model.ReleaseID, ref model.Ref) bool {
	return release.Name == "web" && c.owner != nil && c.owner.IsRef(ref)
}

func (c *fakeCluster) OwnerOf(context.Context, *model.Def, model.ReleaseID) (Owner, error) {
	return c.owner, nil
}

type recordedOwner struct {
	name      string
	shortened bool
}

func (o recordedOwner) IsRef(ref model.Ref) bool { return ref.Name == o.name }

func (o recordedOwner) Ref() (model.Ref, bool) {
	if o.shortened {
		return model.Ref{Namespace: "a", Name: "a_hash"}, false
	}
	return model.Ref{Namespace: "a", Name: o.name}, true
}

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))

func TestAnInstalledReleaseIsItsOwnersWithoutALease(t *testing.T) {
	others := clusterWith(defOf("keeps", "web", "web"), defOf("moved", "other", "other"))
	for name, row := range map[string]struct {
		owner  Owner
		err    error
		winner string
	}{
		"no owner":                      {},
		"the claimant itself":           {owner: recordedOwner{name: "new"}},
		"one that is gone":              {owner: recordedOwner{name: "gone"}},
		"one that has moved on":         {owner: recordedOwner{name: "moved"}},
		"one that wants it":             {owner: recordedOwner{name: "keeps"}, winner: "keeps"},
		"one whose name was shortened":  {owner: recordedOwner{name: "keeps", shortened: true}, winner: "keeps"},
		"one that may not be looked at": {owner: recordedOwner{name: "gone"}, err: errForbidden, winner: "gone"},
	} {
		others.owner, others.err = row.owner, row.err
		conflict, err := exclusive.ownerConflict(t.Context(), others, others, defOf("new", "web", ""))
		require.NoError(t, err, name)
		require.Equal(t, row.winner, winnerOf(conflict), name)
	}
}

func winnerOf(conflict *Conflict) string {
	if conflict == nil {
		return ""
	}
	return conflict.Holder.Name
}

func TestWhoGetsASourceThatNobodyHolds(t *testing.T) {
	newcomer, installed := defOf("claimant", "mine", ""), defOf("claimant", "mine", "mine")
	for name, row := range map[string]struct {
		claimant, rival *model.Def
		loses           bool
	}{
		"two newcomers race":                    {newcomer, defOf("rival", "theirs", ""), false},
		"an installed one goes first":           {newcomer, defOf("rival", "theirs", "theirs"), true},
		"also if only Helm's record says so":    {newcomer, defOf("rival", "web", ""), true},
		"but not with another chart":            {newcomer, defOf("rival", "theirs", "theirs", otherChart), false},
		"nor if it was refused":                 {newcomer, defOf("rival", "theirs", "theirs", refused), false},
		"two installed ones race":               {installed, defOf("rival", "theirs", "theirs"), false},
		"one that was just edited comes second": {defOf("claimant", "mine", "mine", edited), defOf("rival", "theirs", "theirs"), true},
	} {
		records := &fakeCluster{owner: recordedOwner{name: "rival"}}
		conflict := exclusive.precedenceConflict(records, row.claimant, redisKey(t), []*model.Def{row.claimant, row.rival})
		require.Equal(t, row.loses, conflict != nil, name)
	}
}

func TestForecastOfHelmReleasesThatAreAppliedTogether(t *testing.T) {
	holder := defOf("holder", "web", "web")
	live := clusterWith(holder)
	forecast := &Forecast{holders: map[string]model.Ref{redisKey(t).Lease: holder.Ref}, expected: map[model.Ref]*model.Def{}}
	winners := func(def *model.Def) (winners []string) {
		// The operator's scope is not known here, and the Lease shows it.
		conflicts, err := forecast.Claim(t.Context(), Policy{scope: ScopeRelease}, live, live, def)
		require.NoError(t, err)
		for _, conflict := range conflicts {
			winners = append(winners, winnerOf(conflict))
		}
		return winners
	}
	first, second := defOf("first", "new", ""), defOf("second", "new", "")
	forecast.Expect(first)
	require.Equal(t, []string{"holder"}, winners(first))
	forecast.Expect(defOf("holder", "web", "", otherChart))
	require.Empty(t, winners(first), "the same change points the holder elsewhere")
	require.Equal(t, []string{"first"}, winners(second))
}

func TestALeaseNamesAnAPIOnlyIfThatIsNotFluxV1(t *testing.T) {
	key, v1, other := ReleaseKey(releaseNamed("web")), defOf("web", "web", ""), defOf("web", "web", "")
	other.Ref.API = "example.com/v2"
	lease := withHolder(&Lease{}, key, other)
	require.Equal(t, other.Ref, HolderOf(lease))
	require.False(t, names(lease, v1.Ref))

	lease = withHolder(lease, key, v1)
	require.Equal(t, v1.Ref, HolderOf(lease))
	require.NotContains(t, lease.Annotations, apiAnnotation)
}
