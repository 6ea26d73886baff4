package gate

import (
	"fmt"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// gates are asked in this order. To add one, write its function in a file of its own
// and list it here.
//
// A new reason is declared in model/reported.go and in the API's status.go. The commands
// learn of it in view/state.go and view/advice.go, and the metrics in metrics/state.go. A
// new fact is a field of Change, which chartsync's gates.go and planner.go fill in.
var gates = []gate{
	{check: suspension},
	{check: manualRollback},
	// Dependencies come before approval, because a chart may not render without them,
	// and then has no plan to approve.
	{check: dependencies, skipForBegunMove: true},
	{check: approval},
	{check: window, skipForBegunMove: true},
}

type gate struct {
	// check returns a verdict for each thing that the change waits for.
	check func(Change) ([]model.GateVerdict, error)
	// skipForBegunMove exempts a move that was cut short after it had begun to
	// uninstall the old release. Holding it would leave neither release running.
	skipForBegunMove bool
}

// Change is an install or upgrade that is due, and what the gates may know about it.
type Change struct {
	Def *model.Def
	// PlanID is empty for a change that has not been worked out yet. No approval covers that.
	PlanID string
	// BegunMove is set if the change has already begun to uninstall the release that it replaces.
	BegunMove bool
	Now       time.Time
	// IgnoresWindows is set if someone has asked for this change to pass a closed window.
	IgnoresWindows bool

	// The facts below can cost requests or a render, so they are asked for only when a
	// gate needs them. A nil function stands for "none".

	// UnreadyDependencies returns dependencies that the change has to wait for.
	UnreadyDependencies func() ([]Dependency, error)
	// Danger says why a person has to approve the change whatever the Def says: it would
	// destroy data, or take over the release of another chart.
	Danger func() (string, error)
}

// First returns the verdict of the first gate that holds the change, and asks no gate
// after that one. The verdict is zero if the change may begin.
func First(change Change) (model.GateVerdict, error) {
	for _, each := range gates {
		verdicts, err := each.ask(change)
		if err != nil {
			return model.GateVerdict{}, err
		}
		if len(verdicts) > 0 {
			return verdicts[0], nil
		}
	}
	return model.GateVerdict{}, nil
}

// All returns a verdict for everything that the change waits for.
func All(change Change) ([]model.GateVerdict, error) {
	var all []model.GateVerdict
	for _, each := range gates {
		verdicts, err := each.ask(change)
		if err != nil {
			return nil, err
		}
		all = append(all, verdicts...)
	}
	return all, nil
}

func (g gate) ask(change Change) ([]model.GateVerdict, error) {
	if g.skipForBegunMove && change.BegunMove {
		return nil, nil
	}
	return g.check(change)
}

// WithPlan completes a verdict that has ShowsPlan set with what the change would do.
func WithPlan(verdict model.GateVerdict, plan model.HeldPlan) model.GateVerdict {
	verdict.Message = fmt.Sprintf("plan %s (%s) %s", plan.ID, plan.Summary, verdict.Message)
	verdict.Event = fmt.Sprintf("a change (%s) %s", plan.Summary, verdict.Summary)
	return verdict
}
