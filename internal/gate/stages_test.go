package gate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmoperator/helm-operator/internal/model"
)

// member is a ready HelmRelease of the stage "canary", which has been healthy for a time.
func member(name string, healthyFor time.Duration, changes ...func(*model.Def)) *model.Def {
	def := &model.Def{Ref: model.Ref{Namespace: "shop", Name: name}, Labels: map[string]string{"stage": "canary"}}
	def.Reported.Ready.Status = metav1.ConditionTrue
	def.Reported.Health = model.Health{Status: metav1.ConditionTrue, Since: noon.Add(-healthyFor)}
	for _, change := range changes {
		change(def)
	}
	return def
}

func afterCanary(soak time.Duration) *model.Def {
	return member("production", 0, func(def *model.Def) {
		def.EarlierStages = []model.EarlierStage{{Ref: model.Ref{Namespace: "shop"}, Selector: labels.SelectorFromSet(def.Labels), Soak: soak}}
	})
}

func matcherOf(all ...*model.Def) Matcher {
	return func(stage model.EarlierStage) []*model.Def {
		return slices.DeleteFunc(slices.Clone(all), func(def *model.Def) bool { return !stage.Matches(def) })
	}
}

func TestAStageIsThroughOnceAllOfItHasSoaked(t *testing.T) {
	health := func(status metav1.ConditionStatus) func(*model.Def) {
		return func(def *model.Def) { def.Reported.Health.Status = status }
	}
	const day, nothing = 24 * time.Hour, "HelmReleases with the labels stage=canary in namespace shop, which do not exist: the selector matches nothing"
	for name, row := range map[string]struct {
		members []*model.Def
		reason  string
		awaited string
	}{
		"all have soaked":      {members: []*model.Def{member("a", day), member("b", time.Hour+time.Second)}},
		"only itself":          {nil, model.ReasonDependencyNotReady, nothing},
		"in another namespace": {[]*model.Def{member("a", day, func(def *model.Def) { def.Ref.Namespace = "blog" })}, model.ReasonDependencyNotReady, nothing},
		"the last soak counts": {[]*model.Def{member("a", 50*time.Minute), member("b", 0), member("c", day)}, model.ReasonSoaking, "HelmRelease shop/b, which soaks until 2026-01-05 13:00:01 UTC"},
		"a lost fraction":      {[]*model.Def{member("a", time.Hour)}, model.ReasonSoaking, "HelmRelease shop/a, which soaks until 2026-01-05 12:00:01 UTC"},
		"a failure outranks a soak": {
			[]*model.Def{member("a", 0), member("b", day, health(metav1.ConditionFalse))}, model.ReasonDependencyNotReady, "HelmRelease shop/b, which is not healthy",
		},
		"not judged yet": {[]*model.Def{member("a", day, health(""))}, model.ReasonDependencyNotReady, "HelmRelease shop/a, which is not known to be healthy yet"},
		"opted out": {
			[]*model.Def{member("a", day, func(def *model.Def) { def.WatchHealth = new(false) })}, model.ReasonDependencyNotReady, "HelmRelease shop/a, which has its health turned off",
		},
		"rolled back": {[]*model.Def{member("a", day, func(def *model.Def) { def.RollbackTo = 3 })}, model.ReasonDependencyNotReady, "HelmRelease shop/a, which is rolled back"},
		"edited since": {
			[]*model.Def{member("a", day, func(def *model.Def) { def.Generation++ })}, model.ReasonDependencyNotReady, "HelmRelease shop/a, which " + NotReadyYet,
		},
	} {
		later := afterCanary(time.Hour)
		unready := UnreadyStage([]*model.Def{later}, matcherOf(append(row.members, later)...), noon)
		if row.reason == "" {
			require.Nil(t, unready, name)
			continue
		}
		require.NotNil(t, unready, name)
		verdict := unready.verdict()
		require.Equal(t, []string{row.reason, "waiting for " + row.awaited}, []string{verdict.Reason, verdict.Message}, name)
	}
}

// The loop sleeps until the time that it is given, so at that time the stage must be through, and not before.
func TestASoakEndsWhenItSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		soak := time.Duration(1+random.IntN(3600)) * time.Second
		members := []*model.Def{member("young", time.Duration(random.Int64N(int64(soak))))}
		for i := range random.IntN(5) {
			members = append(members, member(fmt.Sprint(i), time.Duration(random.IntN(7200))*time.Second))
		}
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		at := func(now time.Time) *Dependency {
			return UnreadyStage([]*model.Def{afterCanary(soak)}, matcherOf(members...), now)
		}
		end := at(noon).Until
		require.NotNil(t, at(end.Add(-time.Nanosecond)))
		require.Nil(t, at(end))
		for _, each := range members {
			require.Greater(t, end.Sub(each.Reported.Health.Since), soak)
		}
	}
}

func TestOnlyAChangeWithStagesWaitsForTheirEdits(t *testing.T) {
	require.Equal(t, noon.Add(editGrace), AwaitEdits(afterCanary(0), noon, noon.Add(time.Second)).Until)
	require.Nil(t, AwaitEdits(afterCanary(0), noon, noon.Add(editGrace)))
	require.Nil(t, AwaitEdits(member("a", 0), noon, noon))
}
