package fluxv1

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// stored is one HelmRelease behind a transport that applies the patches of its status.
type stored struct {
	*require.Assertions
	t      *testing.T
	hr     *v1.HelmRelease
	writes int
	// loseReply has the next write take effect, and fail.
	loseReply bool
	clock     *clocktesting.FakeClock
	events    *record.FakeRecorder
	writer    *Writer
}

func newStored(t *testing.T, text string) *stored {
	s := &stored{Assertions: require.New(t), t: t, hr: parse(t, text), events: record.NewFakeRecorder(10), clock: clocktesting.NewFakeClock(time.Unix(1e9, 0))}
	s.hr.UID, s.hr.APIVersion, s.hr.Kind = "uid", v1.SchemeGroupVersion.String(), "HelmRelease"
	clients, err := cluster.NewClients(&rest.Config{Host: "http://127.0.0.1", Transport: s, QPS: -1})
	s.NoError(err)
	s.writer = &Writer{Clients: clients, Events: s.events, Logger: log.NewNopLogger(), Clock: s.clock, Wrote: func(model.Ref, *v1.HelmRelease) {}}
	return s
}

func (s *stored) RoundTrip(request *http.Request) (*http.Response, error) {
	s.Equal("PATCH /apis/helm.fluxcd.io/v1/namespaces/shop/helmreleases/web/status", request.Method+" "+request.URL.Path)
	var patch jsonpatch.Patch
	s.NoError(json.NewDecoder(request.Body).Decode(&patch))
	before, err := json.Marshal(s.hr)
	s.NoError(err)
	after, err := patch.Apply(before)
	if err != nil {
		return nil, err
	}
	s.hr, s.writes = &v1.HelmRelease{}, s.writes+1
	s.NoError(json.Unmarshal(after, s.hr))
	if s.loseReply {
		s.loseReply = false
		return nil, io.ErrClosedPipe
	}
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	response.Body.Write(after)
	return response.Result(), nil
}

// pass reports an outcome, a minute after the last one.
func (s *stored) pass(outcome model.Outcome) {
	s.clock.Step(time.Minute)
	report := s.writer.Begin(s.hr)
	report.Conclude(&outcome)
	s.NoError(report.Write(s.t.Context()))
}

// conditions reads like "Ready=True Released=False".
func (s *stored) conditions() string {
	var words []string
	for _, condition := range s.hr.Status.Conditions {
		words = append(words, fmt.Sprintf("%s=%s", condition.Type, condition.Status))
	}
	return strings.Join(words, " ")
}

func (s *stored) ready() string {
	ready := s.hr.Status.Condition(v1.ConditionReady)
	return ready.Reason + ": " + ready.Message
}

// newEvents returns the type and reason of each Event since the last call.
func (s *stored) newEvents() string {
	var events []string
	for len(s.events.Events) > 0 {
		events = append(events, strings.Join(strings.Fields(<-s.events.Events)[:2], " "))
	}
	return strings.Join(events, ", ")
}

var (
	web   = model.ReleaseID{Namespace: "shop", Name: "shop-web"}
	later = time.Unix(2e9, 0)
)

func chartAt(revision string) *model.FetchedChart {
	return &model.FetchedChart{URL: "https://git.example.com/charts", Ref: "main", Revision: revision}
}

func synced(state model.ReleaseState) model.Outcome {
	outcome := model.Outcome{Chart: chartAt("c1")}
	outcome.SetRelease(web, state)
	return outcome
}

func deployed() model.Outcome {
	return synced(model.ReleaseState{Revision: 1, Status: "deployed", Owned: true, Deploy: model.Passed, UpToDate: true})
}

func changed(outcome model.Outcome, change func(*model.Outcome)) model.Outcome {
	change(&outcome)
	return outcome
}

// Each row is the outcome of a pass over a HelmRelease whose release was deployed.
func TestOutcomesBecomeStatuses(t *testing.T) {
	const (
		healthy   = "ChartFetched=True Deployed=True Ready=True Released=True"
		succeeded = "Succeeded: release shop/shop-web is deployed at revision 1"
		failed    = "Warning FailedReleaseSync"
		giveUp    = ": change the chart or the spec, or set the annotation reconcile.fluxcd.io/requestedAt)"
	)
	approval := model.GateVerdict{Reason: model.ReasonAwaitingApproval, Message: "plan ab waits", Event: "a change waits"}
	for name, row := range map[string]struct {
		outcome                   model.Outcome
		phase                     v1.Phase
		conditions, ready, events string
	}{
		"nothing new": {deployed(), v1.PhaseSucceeded, healthy, succeeded, ""},
		"upgraded and tested": {
			synced(model.ReleaseState{Revision: 2, Owned: true, Deploy: model.Passed, Tests: model.Passed, UpToDate: true}),
			v1.PhaseSucceeded, healthy + " Tested=True", "Succeeded: release shop/shop-web is deployed at revision 2", "Normal ReleaseSynced",
		},
		"a failed upgrade": {
			synced(model.ReleaseState{Revision: 2, Owned: true, Deploy: model.Failed, Cause: "boom", RetryAt: later}),
			v1.PhaseDeployFailed, "ChartFetched=True Deployed=False Ready=False Reconciling=True Released=False", "DeployFailed: boom (will retry)", failed,
		},
		"a failed install that was uninstalled": {
			synced(model.ReleaseState{Deploy: model.Failed, Cause: "taken", Conflict: true, RetryAt: later}),
			v1.PhaseDeployFailed, "ChartFetched=True Deployed=False Ready=False Reconciling=True Released=False", "ResourceConflict: taken (uninstalled; will retry)", failed,
		},
		"failed tests, rolled back for good": {
			synced(model.ReleaseState{Revision: 3, Owned: true, Deploy: model.Passed, Tests: model.Failed, Rollback: model.Passed, Cause: "boom", Why: "no retries"}),
			v1.PhaseRolledBack, "ChartFetched=True Deployed=True Ready=False Released=False RolledBack=True Stalled=True Tested=False",
			"RolledBack: boom (rolled back; no retries" + giveUp, failed,
		},
		"a failed rollback": {
			synced(model.ReleaseState{Revision: 3, Owned: true, Deploy: model.Failed, Rollback: model.Failed, Cause: "boom", RollbackCause: "bang", RetryAt: later}),
			v1.PhaseRollbackFailed, "ChartFetched=True Deployed=False Ready=False Reconciling=True Released=False RolledBack=False",
			"RollbackFailed: boom (the rollback failed too: bang; will retry)", failed,
		},
		"someone else at work": {
			synced(model.ReleaseState{Revision: 2, Status: "pending-upgrade", Why: "it is not ours"}),
			v1.PhaseChartFetched, "ChartFetched=True Deployed=True Ready=Unknown Reconciling=True Released=True",
			"ReleaseBusy: release shop/shop-web is pending-upgrade: it is not ours; waiting up to spec.timeout", "",
		},
		"held": {
			changed(synced(model.ReleaseState{Owned: true}), func(o *model.Outcome) { o.Hold, o.Plan = approval, &model.HeldPlan{ID: "ab"} }),
			v1.PhaseChartFetched, "ChartFetched=True Deployed=True Ready=Unknown Reconciling=True Released=True", "AwaitingApproval: plan ab waits", "Normal AwaitingApproval",
		},
		"a retry that is held": {
			changed(synced(model.ReleaseState{Owned: true, Deploy: model.Failed, Cause: "boom"}), func(o *model.Outcome) { o.Hold, o.Plan = approval, &model.HeldPlan{ID: "ab"} }),
			v1.PhaseDeployFailed, "ChartFetched=True Deployed=False Ready=False Reconciling=True Released=False", "AwaitingApproval: boom; plan ab waits", "Normal AwaitingApproval",
		},
		"suspended": {
			model.Outcome{Suspended: true}, v1.PhaseSucceeded, healthy, "Suspended: the release is left as it is while spec.suspend is true", "",
		},
		"no chart": {
			model.Outcome{Failure: &model.Failure{Stage: model.StageFetchChart, Message: "no such ref"}},
			v1.PhaseChartFetchFailed, "ChartFetched=False Deployed=True Ready=False Reconciling=True Released=False", "ChartFetchFailed: no such ref", failed,
		},
		"a lost claim": {
			model.Outcome{Failure: &model.Failure{Reason: model.ReasonChartClaimConflict, Message: "claimed", Stalled: true}},
			v1.PhaseFailed, "ChartFetched=True Deployed=True Ready=False Released=False Stalled=True", "ChartClaimConflict: claimed", failed,
		},
		"a source that is down": {
			changed(deployed(), func(o *model.Outcome) { o.Chart.Outage = "502" }),
			v1.PhaseSucceeded, "ChartFetched=False Deployed=True Ready=True Released=True", succeeded, "Warning SourceUnavailable",
		},
		"drift": {
			changed(deployed(), func(o *model.Outcome) { o.Drift = model.Drift{Checked: true, Found: []string{"replicas"}} }),
			v1.PhaseSucceeded, "ChartFetched=True Deployed=True Drifted=True Ready=True Released=True", succeeded, "Warning DriftDetected",
		},
		"no drift": {
			changed(deployed(), func(o *model.Outcome) { o.Drift.Checked = true }),
			v1.PhaseSucceeded, "ChartFetched=True Deployed=True Drifted=False Ready=True Released=True", succeeded, "",
		},
		"drift that cannot be checked": {
			changed(deployed(), func(o *model.Outcome) { o.DriftError = "forbidden" }),
			v1.PhaseSucceeded, "ChartFetched=True Deployed=True Drifted=Unknown Ready=True Released=True", succeeded, "Warning DriftUnknown",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStored(t, "{}")
			s.pass(deployed())
			s.Equal("Normal ReleaseSynced", s.newEvents())

			s.pass(row.outcome)
			s.Equal(row.phase, s.hr.Status.Phase)
			s.Equal(row.conditions, s.conditions())
			s.Equal(row.ready, s.ready())
			s.Equal(row.events, s.newEvents())

			writes := s.writes
			s.pass(row.outcome)
			s.Equal(writes, s.writes, "the same outcome again costs no write")
			s.Empty(s.newEvents())

			s.pass(deployed())
			s.Equal(healthy, s.conditions(), "a success leaves no trace of it")
			s.Nil(s.hr.Status.Plan)
		})
	}
}

func TestFieldsOfTheStatus(t *testing.T) {
	s := newStored(t, "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	s.pass(changed(deployed(), func(o *model.Outcome) { o.BoundCRDs = []string{"widgets.example.com"} }))
	fields := s.hr.Status
	fields.Conditions = nil
	s.Equal(v1.HelmReleaseStatus{
		ObservedGeneration: 2, Phase: v1.PhaseSucceeded, ReleaseNamespace: "shop", ReleaseName: "shop-web", ReleaseStatus: "deployed",
		Revision: "c1", LastAttemptedRevision: "c1", LastHandledReconcileAt: "now", BoundResources: []string{"widgets.example.com"},
	}, fields)

	s.pass(changed(deployed(), func(o *model.Outcome) { o.Chart = chartAt("c2") }))
	s.Equal("c1", s.hr.Status.Revision, "a commit that leaves the chart as it is is not released")

	s.pass(model.Outcome{Chart: chartAt("c3"), Failure: &model.Failure{Stage: model.StageDeploy, Message: "it does not render"}})
	s.Equal([]string{"c1", "c3", "shop-web"}, []string{s.hr.Status.Revision, s.hr.Status.LastAttemptedRevision, s.hr.Status.ReleaseName})

	s.pass(model.Outcome{Installed: &model.ReleaseID{}, Failure: &model.Failure{Message: "claimed"}})
	s.Empty(s.hr.Status.ReleaseName + s.hr.Status.ReleaseNamespace + s.hr.Status.ReleaseStatus)
}

func TestTimesMoveOnlyWithTheirCondition(t *testing.T) {
	s := newStored(t, "{}")
	s.pass(deployed())
	first := s.clock.Now()
	s.pass(synced(model.ReleaseState{Revision: 2, Owned: true, Deploy: model.Passed, UpToDate: true}))
	ready := s.hr.Status.Condition(v1.ConditionReady)
	s.WithinDuration(first, ready.LastTransitionTime.Time, 0)
	s.WithinDuration(s.clock.Now(), ready.LastUpdateTime.Time, 0)
	s.WithinDuration(first, s.hr.Status.Condition(v1.ConditionDeployed).LastUpdateTime.Time, 0)
}

func TestAnOutageKeepsItsFirstCause(t *testing.T) {
	s := newStored(t, "{}")
	for _, cause := range []string{"502", "connection refused"} {
		s.pass(changed(deployed(), func(o *model.Outcome) { o.Chart.Outage = cause }))
	}
	s.Equal(1, s.writes)
}

func TestProgressOfAMove(t *testing.T) {
	s, ctx := newStored(t, "status: {observedGeneration: 1, releaseName: old, releaseNamespace: shop}"), t.Context()
	report, outcome := s.writer.Begin(s.hr), &model.Outcome{Chart: chartAt("c1"), BegunMove: "ab"}
	s.NoError(report.MoveBegun(ctx, "ab"))
	s.NoError(report.Uninstalling(ctx, model.ReleaseID{Namespace: "shop", Name: "old"}))
	s.Equal("Uninstalling: uninstalling release shop/old", s.ready())
	s.EqualValues(1, s.hr.Status.ObservedGeneration, "the old release keeps its claims while it is uninstalled")

	outcome.SetInstalled(web)
	s.NoError(report.Starting(ctx, outcome, model.Install, model.ReleaseState{}))
	s.NoError(report.Waiting(ctx, "a hook"))
	s.NoError(report.Waiting(ctx, "pods"))
	s.Equal("Installing: installing release shop/shop-web; waiting for pods", s.ready())
	s.Equal("ChartFetched=True Deployed=Unknown Ready=Unknown Reconciling=True", s.conditions())
	status := s.hr.Status
	s.Equal([]any{int64(2), "shop-web", "pending-install", "ab"}, []any{status.ObservedGeneration, status.ReleaseName, status.ReleaseStatus, status.Renaming})
}

func TestRetryOfAnUninstallDoesNotHideWhyItFailed(t *testing.T) {
	s := newStored(t, "{}")
	s.pass(model.Outcome{Failure: &model.Failure{Reason: model.ReasonUninstallFailed, Message: "a hook failed"}})
	s.NoError(s.writer.Begin(s.hr).Uninstalling(t.Context(), web))
	s.Equal("UninstallFailed: a hook failed", s.ready())
}

func TestStatusIsWrittenAgainAfterALostReply(t *testing.T) {
	s := newStored(t, "{}")
	s.pass(deployed())
	report, outcome := s.writer.Begin(s.hr), deployed()
	s.loseReply = true
	s.Error(report.MoveBegun(t.Context(), "ab"))
	report.Conclude(&outcome)
	s.NoError(report.Write(t.Context()))
	s.Empty(s.hr.Status.Renaming)
}

func TestStatusNeverReachesANewObjectOfTheSameName(t *testing.T) {
	s := newStored(t, "{}")
	report, outcome := s.writer.Begin(s.hr.DeepCopy()), deployed()
	s.hr.UID = "another"
	report.Conclude(&outcome)
	s.Error(report.Write(t.Context()))
	s.Zero(s.writes)
	s.Empty(s.newEvents())
}
