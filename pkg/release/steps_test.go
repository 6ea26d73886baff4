package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/hooks"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

func namesOf(steps []step) string {
	var names []string
	for _, each := range steps {
		names = append(names, each.name)
	}
	return strings.Join(names, ", ")
}

func TestDocsListTheStepsAsTheyRun(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	require.NoError(t, err)
	of := func(action model.Action) *attempt { return &attempt{op: &operation{action: action}} }
	for action, steps := range map[string][]step{
		"Install": deploySteps(of(model.Install), &liveExecutor{}), "Upgrade": deploySteps(of(model.Upgrade), &liveExecutor{}),
		"Rollback": rollbackSteps(of(model.Rollback), &liveExecutor{}, storage.Revision{}), "Uninstall": uninstallSteps(&uninstall{}),
	} {
		require.Contains(t, string(page), fmt.Sprintf("| %s | %s |", action, namesOf(steps)))
	}
}

// journal is an executor that writes down its calls, and fails the one that failAt names.
type journal struct {
	executor
	calls  []string
	failAt string
}

func (j *journal) note(call string) error {
	j.calls = append(j.calls, call)
	switch j.failAt {
	case call:
		return errors.New("refused")
	case "panic in " + call:
		panic("a bug")
	}
	return nil
}

func (j *journal) recordPending(context.Context) error                 { return j.note("pending") }
func (j *journal) runHooks(_ context.Context, event hooks.Event) error { return j.note(string(event)) }
func (j *journal) apply(context.Context) error                         { return j.note("apply") }
func (j *journal) prune(context.Context) error                         { return j.note("prune") }
func (j *journal) awaitReady(context.Context) error                    { return j.note("wait") }
func (j *journal) recordDeployed(context.Context) error                { return j.note("deployed") }

func TestNothingFollowsAFailedStep(t *testing.T) {
	for _, test := range []struct{ failAt, calls, step, err string }{
		{"", "pending pre-upgrade apply prune wait post-upgrade deployed", "", "<nil>"},
		{"pending", "pending", "pending record", "refused"},
		{"pre-upgrade", "pending pre-upgrade", "pre-upgrade hooks", "refused"},
		{"apply", "pending pre-upgrade apply", "apply", "refused"},
		{"panic in apply", "pending pre-upgrade apply", "apply", "internal error: a bug"},
		{"wait", "pending pre-upgrade apply prune wait", "wait", "refused"},
	} {
		x := &journal{failAt: test.failAt}
		failed, err := runSteps(t.Context(), log.NewNopLogger(), writeSteps(model.Upgrade, x))
		require.Equal(t, []string{test.calls, test.step, test.err}, []string{strings.Join(x.calls, " "), failed, fmt.Sprint(err)})
	}
}

func TestWhichFailuresUseUpARetry(t *testing.T) {
	type counts struct {
		failures, interruptions int
		outcome                 storage.Outcome
		superseded              bool
	}
	for name, test := range map[string]struct {
		action  model.Action
		failure error
		want    counts
	}{
		"a refusal":          {model.Upgrade, errors.New("refused"), counts{3, 0, "", false}},
		"a conflict":         {model.Install, fmt.Errorf("wrapped: %w", &objects.ConflictError{}), counts{3, 0, storage.Conflict, false}},
		"an outage":          {model.Upgrade, cluster.Unanswered(errors.New("EOF")), counts{2, 2, storage.Interrupted, false}},
		"a stop":             {model.Upgrade, worker.ErrInterrupted, counts{2, 2, storage.Interrupted, false}},
		"a newer change":     {model.Upgrade, worker.ErrSuperseded, counts{2, 2, storage.Interrupted, true}},
		"a refused rollback": {model.Rollback, errors.New("refused"), counts{2, 1, "", false}},
	} {
		before := storage.Labels{Action: test.action, Failures: 2, Interruptions: 1}
		got := failedLabels(before, test.failure, isInterruption(t.Context(), test.failure), "why")
		require.Equal(t, test.want, counts{got.Failures, got.Interruptions, got.Outcome, got.Superseded}, name)
		require.Equal(t, test.action == model.Rollback, got.RollbackCause == "why", name)
		require.Equal(t, test.action != model.Rollback, got.Cause == "why", name)
	}
}

func TestRollbackAppliesAsTheRevisionWasApplied(t *testing.T) {
	for _, test := range []struct {
		helm           model.HelmVersion
		force          bool
		original, want model.ApplyMethod
	}{
		{model.Helm4, false, model.ServerSideApply, model.ServerSideApply},
		{model.Helm4, false, "", model.ClientSideApply},
		{model.Helm4, true, model.ServerSideApply, model.ClientSideApply},
		{model.Helm3, false, model.ServerSideApply, model.ClientSideApply},
	} {
		def := &model.Def{Helm: test.helm}
		def.Upgrade.Apply.Force, def.Rollback.Apply.Force = true, test.force
		require.Equal(t, model.Apply{Method: test.want, Force: test.force}, rollbackApply(def, test.original), "%+v", test)
	}
}
