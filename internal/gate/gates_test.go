package gate

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/model"
)

var (
	noon     = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	nightly  = []model.Window{{Schedule: "0 2 * * *", Duration: "1h"}}
	lunch    = []model.Window{{Schedule: "0 12 * * *", Duration: "1h"}}
	database = model.Ref{Namespace: "shop", Name: "db"}
	cache    = model.Ref{Namespace: "shop", Name: "cache"}
)

func unready(refs ...model.Ref) func() ([]Dependency, error) {
	return func() (dependencies []Dependency, _ error) {
		for _, ref := range refs {
			dependencies = append(dependencies, Dependency{Ref: ref, Why: NotReadyYet})
		}
		return dependencies, nil
	}
}

func deletesAClaim() (string, error) { return "it deletes a claim", nil }

func TestWhatAChangeWaitsFor(t *testing.T) {
	const (
		forApproval = "waits for approval"
		forWindow   = "waits for the window that opens on Tue 2026-01-06 at 02:00 UTC"
		forDatabase = "needs HelmRelease shop/db to be ready"
	)
	everyGate := model.Def{DependsOn: []model.Ref{database}, ManualApproval: true, Windows: nightly}
	for name, row := range map[string]struct {
		def    model.Def
		change Change
		waits  []string
	}{
		"no gate":                     {},
		"suspended":                   {def: model.Def{Suspend: true}, waits: []string{"waits until it is resumed"}},
		"manual approval":             {def: model.Def{ManualApproval: true}, change: Change{PlanID: "a"}, waits: []string{forApproval}},
		"approved":                    {def: model.Def{ManualApproval: true, ApprovedPlan: "a"}, change: Change{PlanID: "a"}},
		"another plan is approved":    {def: model.Def{ManualApproval: true, ApprovedPlan: "b"}, change: Change{PlanID: "a"}, waits: []string{forApproval}},
		"a change without a plan yet": {def: model.Def{ManualApproval: true}, waits: []string{forApproval}},
		"a danger":                    {change: Change{PlanID: "a", Danger: deletesAClaim}, waits: []string{forApproval + ", because it deletes a claim"}},
		"a danger and manual approval": {
			def: model.Def{ManualApproval: true}, change: Change{PlanID: "a", Danger: deletesAClaim}, waits: []string{forApproval + ", because it deletes a claim"},
		},
		"an approved danger":     {def: model.Def{ApprovedPlan: "a"}, change: Change{PlanID: "a", Danger: deletesAClaim}},
		"a closed window":        {def: model.Def{Windows: nightly}, waits: []string{forWindow}},
		"one open of two":        {def: model.Def{Windows: append(lunch, nightly...)}},
		"approved, but too soon": {def: model.Def{ManualApproval: true, ApprovedPlan: "a", Windows: nightly}, change: Change{PlanID: "a"}, waits: []string{forWindow}},
		"ready dependencies":     {def: model.Def{DependsOn: []model.Ref{database}}, change: Change{UnreadyDependencies: unready()}},
		"two dependencies": {
			def: model.Def{DependsOn: []model.Ref{database, cache}}, change: Change{UnreadyDependencies: unready(database, cache)},
			waits: []string{forDatabase, "needs HelmRelease shop/cache to be ready"},
		},
		"every gate":                       {def: everyGate, change: Change{UnreadyDependencies: unready(database)}, waits: []string{forDatabase, forApproval, forWindow}},
		"a begun move needs only approval": {def: everyGate, change: Change{UnreadyDependencies: unready(database), BegunMove: true}, waits: []string{forApproval}},
	} {
		t.Run(name, func(t *testing.T) {
			row.change.Def, row.change.Now = &row.def, noon
			all, err := All(row.change)
			require.NoError(t, err)
			var waits []string
			for _, verdict := range all {
				require.True(t, verdict.Holds())
				waits = append(waits, verdict.Summary)
			}
			require.Equal(t, row.waits, waits)

			first, err := First(row.change)
			require.NoError(t, err)
			require.Equal(t, append(all, model.GateVerdict{})[0], first, "the loop and plan agree")
		})
	}
}

func TestNothingIsRenderedForAChangeThatWaitsAnywayOrIsApproved(t *testing.T) {
	errRender := errors.New("the chart does not render")
	ask := func(def model.Def) error {
		_, err := First(Change{Def: &def, PlanID: "a", UnreadyDependencies: unready(database), Danger: func() (string, error) { return "", errRender }})
		return err
	}
	require.NoError(t, ask(model.Def{DependsOn: []model.Ref{database}}))
	require.NoError(t, ask(model.Def{ApprovedPlan: "a"}))
	require.ErrorIs(t, ask(model.Def{}), errRender)
}

func TestWhatTheStatusSaysOfAHold(t *testing.T) {
	first := func(def model.Def) model.GateVerdict {
		verdict, err := First(Change{Def: &def, PlanID: "1234", Now: noon, UnreadyDependencies: unready(database)})
		require.NoError(t, err)
		if verdict.ShowsPlan {
			return WithPlan(verdict, model.HeldPlan{ID: "1234", Summary: "1 to change"})
		}
		return verdict
	}
	held := first(model.Def{ManualApproval: true})
	require.Equal(t, "AwaitingApproval", held.Reason)
	require.Equal(t, "plan 1234 (1 to change) waits for approval: set the annotation helm.fluxcd.io/approve to its id", held.Message)
	require.Equal(t, "a change (1 to change) waits for approval", held.Event, "an Event never has the id")
	require.Zero(t, held.Until)

	held = first(model.Def{Windows: nightly})
	require.Equal(t, "OutsideWindow", held.Reason)
	require.WithinDuration(t, noon.Add(14*time.Hour), held.Until, 0)

	held = first(model.Def{DependsOn: []model.Ref{database}})
	require.Equal(t, "DependencyNotReady", held.Reason)
	require.Equal(t, "waiting for HelmRelease shop/db, which is not ready yet", held.Message)
	require.Empty(t, held.Event)
}

func TestWhyADependencyIsNotReady(t *testing.T) {
	with := func(status metav1.ConditionStatus, observed int64) *model.Def {
		ready := model.Condition{Status: status, Reason: "DeployFailed", Message: "another tenant's words"}
		return &model.Def{Generation: 2, Reported: model.Reported{ObservedGeneration: observed, Ready: ready}}
	}
	deleted := with(metav1.ConditionTrue, 2)
	deleted.Deleting = true
	for def, why := range map[*model.Def]string{
		nil:                              "does not exist",
		deleted:                          "is being deleted",
		with(metav1.ConditionFalse, 2):   "is not ready (DeployFailed)",
		with("", 2):                      NotReadyYet,
		with(metav1.ConditionUnknown, 2): NotReadyYet,
		with(metav1.ConditionTrue, 1):    NotReadyYet,
		with(metav1.ConditionTrue, 2):    "",
	} {
		require.Equal(t, why, WhyNotReady(def), "%+v", def)
	}
}

func TestWhatAnUninstallWaitsFor(t *testing.T) {
	installed := model.ReleaseID{Namespace: "shop", Name: "cache"}
	for name, row := range map[string]struct {
		dependant model.Def
		dependsOn []model.Ref
		elapsed   time.Duration
		holds     bool
		until     time.Time
	}{
		"one that is deleted too":       {dependant: model.Def{Installed: installed, HasFinalizer: true, Deleting: true}, elapsed: time.Hour, holds: true},
		"one that may yet be deleted":   {dependant: model.Def{Installed: installed, HasFinalizer: true}, holds: true, until: noon.Add(deletionGrace)},
		"one that stays":                {dependant: model.Def{Installed: installed, HasFinalizer: true}, elapsed: deletionGrace},
		"one that installed nothing":    {dependant: model.Def{HasFinalizer: true, Deleting: true}},
		"one that has been uninstalled": {dependant: model.Def{Installed: installed, Deleting: true}},
		"one in a cycle with it":        {dependant: model.Def{Installed: installed, HasFinalizer: true, Deleting: true}, dependsOn: []model.Ref{cache}},
	} {
		row.dependant.Ref = cache
		verdict := Uninstall(Deletion{
			Def: &model.Def{Ref: database, DependsOn: row.dependsOn}, Dependants: []*model.Def{&row.dependant},
			Lookup: func(model.Ref) *model.Def { return &row.dependant }, SeenAt: noon, Now: noon.Add(row.elapsed),
		})
		require.Equal(t, row.holds, verdict.Holds(), name)
		require.Equal(t, row.until, verdict.Until, name)
	}
}
