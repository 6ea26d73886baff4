package release

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// fluxGoal takes the spec of a HelmRelease of Flux 2, in YAML.
func fluxGoal(t *testing.T, spec string) goal {
	t.Helper()
	hr := &fluxv2.HelmRelease{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &hr.Spec))
	return goal{owner: us, digest: "wanted", attemptKey: "present", def: fluxv2.DefOf(hr, fluxv2.Settings{}), backoff: 5 * time.Second}
}

const (
	failedInstall = "failed install attempted=install installs=1"
	twoRetries    = "{install: {remediation: {retries: 2}}, upgrade: {remediation: {retries: 2}}}"
	onFailure     = "{install: {strategy: {name: RetryOnFailure}}, upgrade: {strategy: {name: RetryOnFailure}, remediation: {retries: 2}}}"
	testedTwice   = "{test: {enable: true}, upgrade: {remediation: {retries: 1}}}"
)

func TestWhatFollowsAFailureUnderARemediation(t *testing.T) {
	for _, test := range []struct {
		spec, history, removed, force string
		want                          task
	}{
		// By default a failure stays in place.
		{"{}", failedInstall, "", "", doGiveUp},
		{"{}", "deployed old,failed", "", "", doGiveUp},
		{"{}", failedInstall + " earlier-spec", "", "", doUpgrade},
		{"{}", failedInstall + " outcome=interrupted", "", "", doInstall},

		{twoRetries, failedInstall, "", "", doCleanUp},
		{twoRetries, failedInstall + " failures=3 installs=3", "", "", doGiveUp},
		{twoRetries, failedInstall + " takeover=pending", "", "", doUpgrade},
		{"install: {remediation: {remediateLastFailure: true}}", failedInstall, "", "", doCleanUp},
		{"install: {remediation: {retries: -1}}", failedInstall + " failures=99 installs=99", "", "", doCleanUp},
		{twoRetries, "", failedInstall + " recent", "", doWait},
		{twoRetries, "", failedInstall + " failures=2 installs=2", "", doInstall},
		{twoRetries, "", failedInstall + " failures=3 installs=3", "", doGiveUp},
		{twoRetries, "", failedInstall + " failures=3 installs=3 earlier-spec", "", doInstall},

		{twoRetries, "deployed old,failed", "", "", doRollback},
		{twoRetries, "deployed old,failed failures=3", "", "", doRollback},
		{twoRetries, "failed,failed", "", "", doGiveUp},
		{twoRetries, "superseded old,failed,deployed rollback failures=2", "", "", doUpgrade},
		{twoRetries, "superseded old,failed,deployed rollback failures=3", "", "", doGiveUp},
		{twoRetries, "superseded old,failed,deployed rollback failures=5 installs=3", "", "", doUpgrade},
		{twoRetries, "superseded,failed,deployed rollback failures=3 digest=wanted", "", "", doForgetAttempts},
		{"upgrade: {remediation: {retries: 1, remediateLastFailure: false}}", "deployed old,failed failures=2", "", "", doGiveUp},
		{"upgrade: {remediation: {retries: 1, strategy: uninstall}}", "deployed old,failed", "", "", doCleanUp},
		{"upgrade: {remediation: {retries: 1, strategy: uninstall}}", "deployed foreign,failed takeover=pending", "", "", doUpgrade},
		{"upgrade: {remediation: {retries: 1, strategy: uninstall}}", "", "failed failures=2", "", doInstall},

		{onFailure, failedInstall + " recent", "", "", doWait},
		{onFailure, failedInstall, "", "", doUpgrade},
		{onFailure, "deployed old,failed failures=99", "", "", doUpgrade},

		{testedTwice, "superseded old,deployed test=due", "", "", doTest},
		{testedTwice, "superseded old,deployed test=failed", "", "", doRollback},
		{testedTwice, "superseded old,deployed test=failed earlier-spec", "", "", doUpgrade},
		{testedTwice, "superseded old,deployed test=failed-late failures=2", "", "", doGiveUp},
		{"{test: {enable: true}, upgrade: {remediation: {retries: 1, ignoreTestFailures: true}}}", "superseded old,deployed test=failed", "", "", doNothing},
		{"{test: {enable: true, ignoreFailures: true}, upgrade: {remediation: {ignoreTestFailures: false}}}", "superseded old,deployed test=failed", "", "", doGiveUp},

		{"{}", "deployed", "", "now", doUpgrade},
		{"{}", "deployed forced=now", "", "now", doNothing},
		{"{}", "deployed old,failed", "", "now", doUpgrade},
		{"{}", "deployed old,failed forced=now", "", "now", doGiveUp},
		{"{}", "", failedInstall, "now", doInstall},
		{"{}", "", failedInstall + " forced=now", "now", doGiveUp},
	} {
		have, want := observed{history: historyFrom(test.history), now: now}, fluxGoal(t, test.spec)
		want.force = test.force
		if test.removed != "" {
			have.removed = new(rev(1, test.removed))
		}
		require.Equal(t, test.want, decide(have, want).do, "%+v", test)
	}
}

func TestARemediationUninstallsOnlyAFailureOfItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(words ...string) string { return words[random.IntN(len(words))] + " " }
	uninstalling := fluxGoal(t, "{test: {enable: true}, install: {remediation: {retries: -1}}, upgrade: {remediation: {retries: 1, strategy: uninstall}}}")
	byDefault, uninstalls := fluxGoal(t, "test: {enable: true}"), 0
	for range 20000 {
		var text []string
		for range random.IntN(4) {
			text = append(text, pick("deployed", "superseded", "failed", "pending-upgrade", "uninstalled")+pick("", "rollback", "attempted=install installs=1")+
				pick("", "test=due", "test=failed", "test=failed-late", "test=failed-again", "test=passed")+pick("", "outcome=interrupted", "takeover=pending")+pick("", "", "old", "foreign", "earlier-spec"))
		}
		have := observed{history: historyFrom(strings.Join(text, ",")), now: now}
		require.NotContains(t, []task{doCleanUp, doRollback}, decide(have, byDefault).do, text)
		if decide(have, uninstalling).do != doCleanUp {
			continue
		}
		uninstalls++
		latest := have.history.Latest()
		require.True(t, uninstalling.made(latest) && latest.AttemptKey == "present" && latest.Takeover != storage.TakeoverPending, text)
		require.True(t, (latest.Status == storage.Failed && latest.Outcome != storage.Interrupted) || latest.Test == storage.TestFailed, text)
	}
	require.NotZero(t, uninstalls)
}

func TestAnInheritedRevisionGoesOnFromWhereItWas(t *testing.T) {
	failedTest, passedTest := map[string]model.TestRun{"t": {Phase: "Failed"}}, map[string]model.TestRun{"t": {Phase: "Succeeded"}}
	upgrades := func(failures int) *model.Attempt {
		return &model.Attempt{Action: model.Upgrade, UpgradeFailures: failures}
	}
	for name, test := range map[string]struct {
		spec, status string
		snapshot     model.Snapshot
		isWanted     bool
		attempt      *model.Attempt
		want         task
	}{
		"in step":                     {"{}", "deployed", model.Snapshot{}, true, upgrades(0), doNothing},
		"in step after a failure":     {"{}", "deployed", model.Snapshot{}, true, upgrades(1), doNothing},
		"changed meanwhile":           {"{}", "deployed", model.Snapshot{}, false, nil, doUpgrade},
		"stalled":                     {"{}", "failed", model.Snapshot{}, true, upgrades(1), doGiveUp},
		"stalled on its install":      {twoRetries, "failed", model.Snapshot{}, true, &model.Attempt{Action: model.Install, InstallFailures: 3}, doGiveUp},
		"stalled, and then edited":    {"{}", "failed", model.Snapshot{}, true, nil, doUpgrade},
		"stalled, and then reset":     {"{}", "failed", model.Snapshot{}, true, upgrades(0), doUpgrade},
		"failed, not yet rolled back": {twoRetries, "failed", model.Snapshot{}, true, upgrades(1), doRollback},
		"rolled back for good":        {twoRetries, "deployed", model.Snapshot{Action: model.Rollback}, false, upgrades(3), doGiveUp},
		"rolled back, with a retry":   {twoRetries, "deployed", model.Snapshot{Action: model.Rollback}, false, upgrades(2), doUpgrade},
		"rolled back, and reverted":   {twoRetries, "deployed", model.Snapshot{Action: model.Rollback}, true, nil, doNothing},
		"tested":                      {testedTwice, "deployed", model.Snapshot{Tests: passedTest}, true, nil, doNothing},
		"without tests to run":        {testedTwice, "deployed", model.Snapshot{Tests: map[string]model.TestRun{}}, true, nil, doNothing},
		"not tested yet":              {testedTwice, "deployed", model.Snapshot{}, true, nil, doTest},
		"stalled on a test":           {"test: {enable: true}", "deployed", model.Snapshot{Tests: failedTest}, true, upgrades(1), doGiveUp},
		"with an ignored test":        {"test: {enable: true, ignoreFailures: true}", "deployed", model.Snapshot{Tests: failedTest}, true, upgrades(0), doNothing},
	} {
		want, history := fluxGoal(t, test.spec), historyFrom("superseded foreign,"+test.status+" foreign")
		history[1].Labels = inheritedLabels(test.snapshot, test.isWanted, test.attempt, want)
		require.Equal(t, test.want, decide(observed{history: history, now: now}, want).do, name)
		require.False(t, isTakingOver(history, want.owner), name)
	}
}

func TestSnapshotsReachBackToTheRollbackTarget(t *testing.T) {
	for _, test := range []struct {
		spec, history string
		want          []int
	}{
		{"{}", "superseded,superseded,deployed", []int{3, 2}},
		{"{}", "deployed,failed,failed,failed,failed,failed,failed", []int{7, 6, 5, 4, 3, 2, 1}},
		{"{}", "failed,failed,failed,failed,failed,failed", []int{6, 5, 4, 3, 2}},
		{"{}", "superseded,superseded foreign,deployed", []int{3}},
		{"{}", "superseded,uninstalled,deployed", []int{3}},
		{"test: {enable: true}", "superseded,superseded test=failed,deployed", []int{3, 2, 1}},
		{onFailure, "deployed,failed,failed,failed,failed,failed", []int{6, 5, 4, 3, 2}},
	} {
		var versions []int
		for _, each := range snapshotted(historyFrom(test.history), fluxGoal(t, test.spec)) {
			versions = append(versions, each.Version)
		}
		require.Equal(t, test.want, versions, "%+v", test)
	}
}
