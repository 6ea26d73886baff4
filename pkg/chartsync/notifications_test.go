package chartsync

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

// passOf reads a pass from words: what Ready says at its end, and then what else has happened.
func passOf(words string) passResult {
	fields := strings.Fields(words)
	ready := map[string]model.Condition{
		"ready":     {Status: metav1.ConditionTrue, Reason: model.ReasonSucceeded},
		"failed":    {Status: metav1.ConditionFalse, Reason: "DeployFailed"},
		"held":      {Status: metav1.ConditionUnknown, Reason: model.ReasonAwaitingApproval},
		"waits":     {Status: metav1.ConditionFalse, Reason: model.ReasonDependencyNotReady},
		"by-hand":   {Status: metav1.ConditionUnknown, Reason: model.ReasonManualRollback},
		"suspended": {Status: metav1.ConditionFalse, Reason: model.ReasonSuspended},
	}[fields[0]]
	pass := passResult{after: model.Reported{Ready: ready}, outcome: &model.Outcome{Suspended: ready.Reason == model.ReasonSuspended}}
	if slices.Contains(model.HoldReasons, ready.Reason) {
		pass.outcome.Hold.Reason = ready.Reason
	}
	for _, word := range fields[1:] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "plan":
			pass.planID, pass.after.Ready.Message = value, value
			if pass.outcome.Hold.Holds() {
				pass.after.Plan = &model.HeldPlan{ID: value}
			}
		case "deployed":
			pass.deployed = true
		case "undone":
			pass.rolledBack = true
		case "health":
			pass.outcome.Health.Status = metav1.ConditionStatus(value)
			pass.after.Health = pass.outcome.Health
		case "drift":
			pass.outcome.Drift = model.Drift{Checked: true, Found: strings.Fields(value)}
		default:
			panic(word)
		}
	}
	return pass
}

func TestEachChangeOfStateIsOneNotification(t *testing.T) {
	for passes, want := range map[string]string{
		"ready deployed, ready, restart, ready":                           "released",
		"failed plan=a, failed plan=a, failed, restart, failed":           "failed",
		"failed plan=a, failed plan=b, ready deployed":                    "failed failed recovered+released",
		"failed plan=a undone, failed plan=a undone, ready":               "rolled-back+failed recovered",
		"failed plan=a, failed undone":                                    "failed rolled-back",
		"failed, restart, ready":                                          "failed recovered",
		"failed, suspended, failed":                                       "failed",
		"ready, waits, restart, waits, ready deployed":                    "released",
		"held plan=a, held plan=a, restart, held plan=a, held plan=b":     "awaiting-approval awaiting-approval",
		"ready, by-hand undone, by-hand, suspended, by-hand":              "rolled-back",
		"failed plan=back, by-hand undone, failed plan=back":              "failed rolled-back failed",
		"ready health=False, ready health=Unknown, ready health=False":    "unhealthy",
		"ready health=False, restart, ready health=True":                  "unhealthy recovered",
		"failed health=False, ready deployed health=True":                 "failed unhealthy recovered+released",
		"ready drift=a, ready drift=b, ready, ready drift, ready drift=a": "drifted drifted",
	} {
		var (
			state  toldState
			status model.Reported
			told   []string
		)
		for words := range strings.SplitSeq(passes, ", ") {
			if words == "restart" {
				state = toldState{}
				continue
			}
			pass := passOf(words)
			pass.before, status = status, pass.after
			for _, change := range state.advance(pass) {
				told = append(told, strings.ReplaceAll(strings.Trim(fmt.Sprint(change.Kinds), "[]"), " ", "+"))
			}
		}
		require.Equal(t, want, strings.Join(told, " "), passes)
	}
}
