package chartsync

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/model"
)

var web, dependant = model.Ref{Name: "web"}, model.Ref{Name: "dependant"}

// newTriggers must be called under synctest.
func newTriggers(t *testing.T) *triggers {
	made := &triggers{
		scope: scope{shard: labels.SelectorFromSet(labels.Set{"shard": "a"})}, queue: newQueue(Config{}), subscriptions: newSubscriptions(),
		requests: &firstSeen[userRequest]{clock: clock.RealClock{}}, convergence: &convergence{clock: clock.RealClock{}}, running: &runningPasses{},
		stages: canaries{},
	}
	t.Cleanup(made.queue.shutDown)
	return made
}

// canaries has a later stage wait for the HelmReleases with that label.
type canaries struct{}

func (canaries) isEarlierStage(def *model.Def) bool { return def.Labels["stage"] == "canary" }

func (canaries) members(model.EarlierStage) []*model.Def { return nil }

// takeDue empties the queue of what is due now.
func takeDue(q *queue) (due []model.Ref) {
	synctest.Wait()
	for range q.length() {
		ref, _ := q.next()
		q.done(ref)
		due = append(due, ref)
	}
	return due
}

func TestWhichChangesOfAHelmReleaseQueueWhom(t *testing.T) {
	both := []model.Ref{web, dependant}
	for name, row := range map[string]struct {
		change func(*model.Def)
		queued []model.Ref
	}{
		"the spec":                {func(d *model.Def) { d.Generation++ }, both},
		"a request to sync":       {func(d *model.Def) { d.RequestedAt = "now" }, both},
		"an approval":             {func(d *model.Def) { d.ApprovedPlan = "ab" }, both},
		"approval by annotation":  {func(d *model.Def) { d.ManualApproval = true }, both},
		"windows by annotation":   {func(d *model.Def) { d.Windows = []model.Window{{Duration: "1h"}} }, both},
		"a malformed annotation":  {func(d *model.Def) { d.Invalid = &model.Failure{} }, both},
		"a deletion":              {func(d *model.Def) { d.Deleting = true }, both},
		"a finalizer":             {func(d *model.Def) { d.Finalizers = []string{"other"} }, both},
		"the label of the shard":  {func(d *model.Def) { d.Labels = labels.Set{"shard": "a"} }, both},
		"another label":           {func(d *model.Def) { d.Labels = labels.Set{"team": "a"} }, nil},
		"the label of a stage":    {func(d *model.Def) { d.Labels = labels.Set{"stage": "canary"} }, []model.Ref{web}},
		"its health":              {func(d *model.Def) { d.Reported.Health.Status = metav1.ConditionFalse }, []model.Ref{dependant}},
		"a step towards Ready":    {func(d *model.Def) { d.Reported.Ready.Status = metav1.ConditionUnknown }, nil},
		"its own report of Ready": {func(d *model.Def) { d.Reported.Ready.Status = metav1.ConditionTrue }, []model.Ref{dependant}},
	} {
		synctest.Test(t, func(t *testing.T) {
			triggers := newTriggers(t)
			triggers.subscriptions.add(dependant, helmReleaseInput(web))
			before, after := model.Def{Ref: web}, model.Def{Ref: web}
			row.change(&after)
			triggers.helmReleaseChanged(&before, &after)
			require.ElementsMatch(t, row.queued, takeDue(triggers.queue), name)
		})
	}
}

func TestOwnWritesDoNotCutABackOffShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		triggers, lease := newTriggers(t), leaseInput("shared")
		failing, healthy := model.Ref{Name: "failing"}, model.Ref{Name: "healthy"}
		triggers.queue.retry(failing)
		require.Empty(t, takeDue(triggers.queue))
		triggers.subscriptions.add(failing, lease)
		triggers.subscriptions.add(healthy, lease)

		triggers.ownWriteSeen(lease)
		require.Equal(t, []model.Ref{healthy}, takeDue(triggers.queue))
		triggers.inputChanged(lease)
		require.ElementsMatch(t, []model.Ref{failing, healthy}, takeDue(triggers.queue), "a new input does")
	})
}

func TestAPassKeepsOnlyTheSubscriptionsThatItRenews(t *testing.T) {
	s := &scheduler{subscriptions: newSubscriptions()}
	old, current := crdInput("old"), crdInput("current")
	s.nextPass(web).onChangeOf(old)
	next := s.nextPass(web)
	next.onChangeOf(current)
	require.Equal(t, []model.Ref{web}, s.subscriptions.of(old), "it may yet read that")
	next.dropOldSubscriptions()
	require.Empty(t, s.subscriptions.of(old))
	require.Equal(t, []model.Ref{web}, s.subscriptions.of(current))

	s.subscriptions.keepOnly(web, nil)
	require.Equal(t, newSubscriptions(), s.subscriptions, "nothing stays in memory")
}

// convergences is a recorder of nothing else.
type convergences struct {
	recorder
	took []time.Duration
}

func (c *convergences) Converged(took time.Duration) { c.took = append(c.took, took) }

func TestTimeToReadyCountsRetriesButNoWaitForAPerson(t *testing.T) {
	ready := model.Reported{Ready: model.Condition{Status: metav1.ConditionTrue, Reason: model.ReasonSucceeded}}
	for want, firstPass := range map[time.Duration]model.Reported{
		time.Hour + time.Second: {Ready: model.Condition{Status: metav1.ConditionFalse}},
		time.Second:             {Plan: &model.HeldPlan{ID: "ab"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			recorded := &convergences{}
			timer, def := &convergence{clock: clock.RealClock{}, metrics: recorded}, &model.Def{Ref: web}
			timer.changed(web)
			timer.passBegan(web)
			timer.passEnded(def, firstPass)
			time.Sleep(time.Hour)
			timer.changed(web)
			timer.passBegan(web)
			time.Sleep(time.Second)
			timer.passEnded(def, ready)
			require.Equal(t, []time.Duration{want}, recorded.took)
		})
	}
}

func TestACommitToOneChartIsNotHeldUpByTheOthersOfItsRepository(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		triggers := newTriggers(t)
		triggers.subscriptions.add(web, chartInput("own"))
		for i := range 100 {
			triggers.subscriptions.add(model.Ref{Name: strconv.Itoa(i)}, chartInput("shared"))
		}
		triggers.chartChanged("shared", true)
		synctest.Wait()
		triggers.chartChanged("own", true)
		synctest.Wait()
		triggers.chartChanged("shared", false)
		due := takeDue(triggers.queue)
		require.Len(t, due, 101)
		require.Contains(t, due[:2], web)
	})
}
