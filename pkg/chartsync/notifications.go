package chartsync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// notifier finds the changes of state in the passes that have stored their status.
type notifier struct {
	// send is nil if nobody listens.
	send  func(model.Notification)
	clock clock.PassiveClock
	told  table[toldState]
}

// toldState is what receivers take a release's state to be. A status cannot say that, since a failure
// gives way to each of its retries there. After a restart the status has to do.
type toldState struct {
	isKnown                                 bool
	failing, rolledBack, unhealthy, drifted bool
	// failedPlan is the change that is failing. It is empty if no change was under way, or if that is not known.
	failedPlan string
}

// passResult is what a pass has done and found.
type passResult struct {
	before, after        model.Reported
	outcome              *model.Outcome
	planID               string
	deployed, rolledBack bool
}

func (n *notifier) passEnded(p *pass, reported model.Reported) {
	if n.send == nil {
		return
	}
	told, planID := n.told.get(p.def.Ref), p.planID
	if p.def.RollbackTo != 0 {
		// A rollback on request is a change of its own, whose failure is news even if the release was failing.
		planID = fmt.Sprint("rollback to ", p.def.RollbackTo)
	}
	changes := told.advance(passResult{p.def.Reported, reported, p.outcome, planID, p.deployed, p.rolledBack})
	n.told.set(p.def.Ref, told)
	for _, change := range changes {
		change.HelmRelease, change.Labels, change.Release, change.Time = p.def.Ref, p.def.Labels, p.def.Release, n.clock.Now()
		if p.outcome.Chart != nil {
			change.Revision = p.outcome.Chart.Revision
		}
		n.send(change)
	}
}

// advance takes the state past a pass, and returns the kinds and the message of each change in it.
func (t *toldState) advance(pass passResult) (changes []model.Notification) {
	isFirst := !t.isKnown
	if isFirst {
		*t = toldStateOf(pass.before)
	}
	tell := func(message string, kinds ...model.NotificationKind) {
		if len(kinds) > 0 {
			changes = append(changes, model.Notification{Kinds: kinds, Message: redact.Presentable(message)})
		}
	}
	tell(pass.after.Ready.Message, t.advanceReady(pass, isFirst)...)
	if hold := pass.outcome.Hold; hold.Reason == model.ReasonAwaitingApproval && !ptr.Equal(pass.before.Plan, pass.after.Plan) {
		// Unlike the condition, the Event does not have the plan's id.
		tell(hold.Event, model.NotifyAwaitingApproval)
	}
	if drift := pass.outcome.Drift; drift.Checked {
		switch found := len(drift.Found) > 0; {
		case t.drifted:
			t.drifted = found || len(drift.Repaired) > 0
		case found:
			t.drifted = true
			tell(strings.Join(drift.Found, "; "), model.NotifyDrifted)
		case len(drift.Repaired) > 0:
			tell("repaired: "+strings.Join(drift.Repaired, "; "), model.NotifyDrifted)
		}
	}
	switch health := pass.outcome.Health; {
	case health.Status == metav1.ConditionFalse && !t.unhealthy:
		t.unhealthy = true
		tell(health.Message(), model.NotifyUnhealthy)
	case health.Status == metav1.ConditionTrue && t.unhealthy:
		t.unhealthy = false
		if len(changes) == 0 || changes[0].Kinds[0] != model.NotifyRecovered {
			tell(health.Message(), model.NotifyRecovered)
		}
	}
	return changes
}

// advanceReady returns the kinds of the one change that the condition Ready tells of, if any.
func (t *toldState) advanceReady(pass passResult, isFirst bool) (kinds []model.NotificationKind) {
	before, after, outcome := pass.before.Ready, pass.after.Ready, pass.outcome
	switch {
	case outcome.Suspended, outcome.Failure != nil && outcome.Failure.Awaited:
	case after.Reason == model.ReasonManualRollback:
		if before != after && before.Reason != model.ReasonSuspended || pass.rolledBack {
			kinds = append(kinds, model.NotifyRolledBack)
		}
		t.failedPlan = ""
	case pass.after.Succeeded():
		if t.failing {
			kinds = append(kinds, model.NotifyRecovered)
		}
		// A restart may have come between the release and the status that tells of it.
		if pass.deployed || isUnderWay(before) {
			kinds = append(kinds, model.NotifyReleased)
		}
		t.failing, t.rolledBack, t.failedPlan = false, false, ""
	case outcome.Hold.Holds() && !pass.rolledBack:
	case after.Status == metav1.ConditionFalse || pass.rolledBack:
		isOtherChange := pass.planID != "" && pass.planID != t.failedPlan && (t.failedPlan != "" || before != after)
		isNew := (!t.failing && (!isFirst || before != after)) || isOtherChange
		if pass.rolledBack && (isNew || !t.rolledBack) {
			kinds = append(kinds, model.NotifyRolledBack)
		}
		if isNew {
			kinds = append(kinds, model.NotifyFailed)
		}
		t.failing, t.rolledBack, t.failedPlan = true, pass.rolledBack || (t.rolledBack && !isNew), cmp.Or(pass.planID, t.failedPlan)
	}
	return kinds
}

func isUnderWay(ready model.Condition) bool {
	return ready.Status == metav1.ConditionUnknown && ready.Reason != model.ReasonSuspended && !slices.Contains(model.HoldReasons, ready.Reason)
}

// toldStateOf is the state that receivers will have been told of, going by a status.
func toldStateOf(reported model.Reported) toldState {
	// Between them, these are the conditions' types under both APIs.
	has := func(status metav1.ConditionStatus, types ...string) bool {
		return slices.ContainsFunc(reported.Conditions, func(c model.Condition) bool { return c.Status == status && slices.Contains(types, c.Type) })
	}
	ready := reported.Ready
	waits := ready.Reason == model.ReasonDependencyNotReady || ready.Reason == model.ReasonSourceNotReady
	return toldState{
		isKnown:    true,
		failing:    !reported.Succeeded() && ((ready.Status == metav1.ConditionFalse && !waits) || has(metav1.ConditionFalse, "Released")),
		rolledBack: has(metav1.ConditionTrue, "RolledBack", "Remediated"),
		unhealthy:  reported.Health.Status == metav1.ConditionFalse,
		drifted:    has(metav1.ConditionTrue, "Drifted"),
	}
}
