package release

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/base/backoff"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

var (
	now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	us  = storage.OwnerFor(model.Ref{Namespace: "demo", Name: "web"})
)

// rev reads a revision from words: its status, then how it departs from an old
// upgrade of ours to what is wanted.
func rev(version int, words string) storage.Revision {
	fields := strings.Fields(words)
	r := storage.Revision{Version: version, Status: storage.Status(fields[0]), WrittenAt: now.Add(-24 * time.Hour),
		Labels: storage.Labels{Owner: us, Action: model.Upgrade, Digest: "wanted", AttemptKey: "present", Failures: 1}}
	for _, word := range fields[1:] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "foreign":
			r.Labels = storage.Labels{}
		case "inherited":
			r.Owner = storage.OwnerFor(model.Ref{Namespace: "demo", Name: "predecessor"})
		case "old":
			r.Digest, r.AttemptKey = "old", "old"
		case "earlier-spec":
			r.AttemptKey = "old"
		case "recent":
			r.WrittenAt = now
		case "install":
			r.Action = model.Install
		case "digest":
			r.Digest = value
		case "rollback":
			r.Action, r.Digest = model.Rollback, "old"
		case "outcome":
			r.Outcome, r.Interruptions = storage.Outcome(value), 1
		case "test":
			r.Test = storage.TestState(value)
		case "failures":
			_, _ = fmt.Sscan(value, &r.Failures)
		case "takeover":
			r.Takeover = storage.Takeover(value)
		case "redundant":
			r.Redundant = value
		case "attempted":
			r.Attempted = model.Action(value)
		case "installs":
			_, _ = fmt.Sscan(value, &r.InstallFailures)
		case "forced":
			r.Forced = value
		case "again":
			r.Interruptions = 2
		default:
			panic(word)
		}
	}
	return r
}

func historyFrom(text string) (h storage.History) {
	for words := range strings.SplitSeq(text, ",") {
		if words != "" {
			h = append(h, rev(len(h)+1, words))
		}
	}
	return h
}

func goalFor(spec v1.HelmReleaseSpec) goal {
	return goal{owner: us, digest: "wanted", attemptKey: "present", def: fluxv1.DefOf(&v1.HelmRelease{Spec: spec}), backoff: 5 * time.Second}
}

var (
	plain     = v1.HelmReleaseSpec{}
	rollsBack = v1.HelmReleaseSpec{Rollback: v1.Rollback{Enable: true}}
	retries   = v1.HelmReleaseSpec{Rollback: v1.Rollback{Enable: true, Retry: true, MaxRetries: new(int64(1))}}
	endless   = v1.HelmReleaseSpec{Rollback: v1.Rollback{Enable: true, Retry: true, MaxRetries: new(int64(0))}}
	tested    = v1.HelmReleaseSpec{Test: v1.Test{Enable: true}}
	guarded   = v1.HelmReleaseSpec{Test: v1.Test{Enable: true}, Rollback: v1.Rollback{Enable: true}}
	lenient   = v1.HelmReleaseSpec{Test: v1.Test{Enable: true, IgnoreFailures: new(true)}}
	forgetful = v1.HelmReleaseSpec{MaxHistory: new(1)}
)

// lifecycle has one entry or more for each row of the table in docs/lifecycle.md.
var lifecycle = []struct {
	row     int
	history string
	spec    v1.HelmReleaseSpec
	have    observed
	want    task
}{
	{1, "", plain, observed{}, doInstall},
	{1, "uninstalled", plain, observed{}, doInstall},
	{1, "", plain, observed{removed: new(rev(1, "failed recent old"))}, doInstall},
	{2, "", plain, observed{removed: new(rev(1, "failed recent"))}, doWait},
	{2, "", plain, observed{removed: new(rev(1, "failed failures=99"))}, doInstall},
	{3, "pending-install recent", plain, observed{}, doMarkFailed},
	{3, "deployed old,pending-rollback recent rollback", plain, observed{}, doMarkFailed},
	{3, "uninstalling recent outcome=removing", plain, observed{}, doMarkFailed},
	{3, "uninstalling recent inherited outcome=deleting", plain, observed{}, doMarkFailed},
	{4, "pending-upgrade recent foreign", plain, observed{}, doWait},
	{4, "uninstalling recent", plain, observed{}, doWait},
	{4, "pending-upgrade foreign", plain, observed{}, doMarkFailed},
	{4, "unknown foreign", plain, observed{}, doMarkFailed},
	{5, "superseded", plain, observed{}, doUpgrade},
	{6, "failed recent foreign", rollsBack, observed{}, doUpgrade},
	{6, "deployed old,failed recent earlier-spec failures=99", rollsBack, observed{}, doUpgrade},
	{7, "failed recent outcome=interrupted", plain, observed{mayCleanUp: true}, doUpgrade},
	{7, "deployed old,failed recent outcome=interrupted failures=99", rollsBack, observed{}, doUpgrade},
	{7, "failed recent outcome=interrupted again", plain, observed{}, doWait},
	{7, "deployed old,failed,failed rollback outcome=interrupted", rollsBack, observed{}, doRollback},
	{7, "failed install recent outcome=interrupted", plain, observed{}, doInstall},
	{6, "failed install earlier-spec", plain, observed{}, doInstall},
	{10, "failed install,failed install", plain, observed{}, doInstall},
	{15, "deployed old,failed,failed recent outcome=interrupted again", forgetful, observed{}, doTidy},
	{10, "deployed old,failed digest=other,failed recent", forgetful, observed{}, doWait},
	{8, "failed recent", rollsBack, observed{mayCleanUp: true}, doCleanUp},
	{8, "deployed test=failed", guarded, observed{mayCleanUp: true}, doCleanUp},
	{9, "deployed old,failed recent", rollsBack, observed{}, doRollback},
	{9, "superseded old,deployed test=failed", guarded, observed{}, doRollback},
	{10, "deployed old,failed recent", plain, observed{}, doWait},
	{10, "failed", rollsBack, observed{}, doUpgrade},
	{10, "superseded old,uninstalled old,failed", rollsBack, observed{}, doUpgrade},
	{10, "failed failures=10", plain, observed{}, doUpgrade},
	{10, "failed failures=11", plain, observed{}, doGiveUp},
	{10, "deployed test=failed", tested, observed{}, doTest},
	{10, "superseded old,deployed test=failed-late recent", guarded, observed{}, doWait},
	{10, "superseded old,deployed test=failed-again recent", guarded, observed{}, doWait},
	{10, "superseded old test=failed,deployed test=failed recent", guarded, observed{}, doWait},
	{11, "superseded old,failed,deployed rollback", rollsBack, observed{}, doGiveUp},
	{11, "deployed old,failed,failed rollback", rollsBack, observed{}, doGiveUp},
	{11, "superseded old,failed,deployed rollback recent", retries, observed{}, doWait},
	{11, "superseded old,failed,deployed rollback", retries, observed{}, doUpgrade},
	{11, "superseded old,failed,deployed rollback failures=2", retries, observed{}, doGiveUp},
	{11, "superseded old,failed,deployed rollback failures=99", endless, observed{}, doUpgrade},
	{12, "deployed foreign", plain, observed{}, doCompare},
	{12, "deployed inherited", plain, observed{}, doCompare},
	{12, "deployed foreign", plain, observed{mismatch: true}, doUpgrade},
	{13, "deployed", plain, observed{mismatch: true}, doUpgrade},
	{15, "superseded,failed old,deployed rollback earlier-spec digest=wanted", rollsBack, observed{}, doForgetAttempts},
	{15, "deployed old,failed digest=a,failed digest=b,failed earlier-spec redundant=2", forgetful, observed{}, doTidy},
	{13, "deployed old", plain, observed{}, doUpgrade},
	{13, "superseded old,failed,deployed rollback earlier-spec", rollsBack, observed{}, doUpgrade},
	{14, "deployed test=due", tested, observed{}, doTest},
	{14, "deployed", tested, observed{}, doTest},
	{14, "deployed test=failed earlier-spec recent", tested, observed{}, doTest},
	{15, "deployed old,deployed", plain, observed{}, doTidy},
	{15, "superseded old,deployed", forgetful, observed{}, doTidy},
	{15, "deployed old,failed,failed recent", forgetful, observed{}, doTidy},
	{16, "deployed earlier-spec", plain, observed{}, doNothing},
	{16, "deployed test=failed", plain, observed{}, doNothing},
	{16, "deployed test=passed", tested, observed{}, doNothing},
	{16, "deployed test=skipped", tested, observed{}, doNothing},
	{16, "deployed test=failed", lenient, observed{mayCleanUp: true}, doNothing},
}

func TestLifecycleTable(t *testing.T) {
	rows := map[int]bool{}
	for _, test := range lifecycle {
		test.have.history, test.have.now = historyFrom(test.history), now
		require.Equal(t, test.want, decide(test.have, goalFor(test.spec)).do, "row %d: %s", test.row, test.history)
		rows[test.row] = true
	}
	page, err := os.ReadFile("../../docs/lifecycle.md")
	require.NoError(t, err)
	for row := 1; row <= len(rows)+1; row++ {
		require.Equal(t, rows[row], strings.Contains(string(page), fmt.Sprintf("\n| %d |", row)), "row %d", row)
	}
}

func TestNoHistoryIsADeadEndOrADanger(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] + " " }
	specs := []v1.HelmReleaseSpec{plain, rollsBack, retries, endless, tested, guarded, lenient, forgetful}
	for range 20000 {
		var text []string
		for range random.IntN(5) {
			text = append(text, pick("deployed", "superseded", "failed", "pending-install", "pending-upgrade", "pending-rollback", "uninstalling", "uninstalled", "unknown", "novel")+
				pick("", "", "rollback")+pick("", "test=due", "test=failed", "test=passed")+pick("", "outcome=interrupted", "failures=50")+
				pick("", "", "old", "foreign", "earlier-spec")+pick("", "recent"))
		}
		have := observed{history: historyFrom(strings.Join(text, ",")), now: now}
		want := goalFor(specs[random.IntN(len(specs))])
		latest := have.history.Latest()

		switch next := decide(have, want); next.do {
		case doCleanUp:
			t.Fatalf("%q: uninstalls what this pass did not make", text)
		case doNothing:
			require.Equal(t, []any{storage.Deployed, "wanted"}, []any{latest.Status, latest.Digest}, text)
		case doWait:
			require.WithinRange(t, next.until, now.Add(time.Nanosecond), now.Add(backoff.Longest), text)
		case doRollback:
			target, found := rollbackTarget(have.history, want)
			require.True(t, found && target.Succeeded() && target.Version < latest.Version, text)
		case doGiveUp:
			want.attemptKey = "requested"
			require.NotContains(t, []task{doGiveUp, doWait}, decide(have, want).do, text)
		case doTidy:
			require.NotContains(t, surplus(have.history, want), latest, text)
		}
	}
}
