package release

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Outlook is what a Sync would do to a release.
type Outlook struct {
	// Action is the first that it would take, now or after a pause. It is empty if there is none.
	Action model.Action
	Why    string
	// Stalled is set for a release that has failed and would not be tried again.
	Stalled bool
}

var taskActions = map[task]model.Action{
	doInstall: model.Install, doUpgrade: model.Upgrade, doTest: model.Test, doRollback: model.Rollback, doCleanUp: model.Uninstall,
}

// Foresee works out what Sync would do, if no gate held it. Unlike Plan it sends no dry run: it only reads.
func (m *Manager) Foresee(ctx context.Context, request Request) (Outlook, error) {
	r, err := m.newRun(ctx, request, nil)
	if err != nil {
		return Outlook{}, err
	}
	have := r.observed()
	for range maxTasks {
		next, latest := decide(have, r.want), have.history.Latest()
		switch next.do {
		case doWait:
			have.now = next.until
		case doMarkFailed:
			return Outlook{Action: model.Upgrade, Why: next.why}, nil
		case doTidy:
			have.history = tidied(have.history, r.want)
		case doForgetAttempts:
			latest.AttemptKey = ""
			have.history = have.history.With(latest)
		case doCompare:
			deployed, err := r.isDeployed(ctx)
			if deployed || err != nil {
				return Outlook{Why: "someone else deployed what is wanted"}, err
			}
			have.mismatch = true
		default:
			return Outlook{Action: taskActions[next.do], Why: r.explain(next), Stalled: next.do == doGiveUp}, nil
		}
	}
	return Outlook{Why: "the records keep changing"}, nil
}

// tidied returns the history as tidy would leave it.
func tidied(h storage.History, want goal) storage.History {
	for _, old := range surplus(h, want) {
		h = h.Without(old.Version)
	}
	for _, old := range stillDeployed(h) {
		old.Status = storage.Superseded
		h = h.With(old)
	}
	return h
}

// explain says what has changed, where a snapshot tells.
func (r *run) explain(next decision) string {
	latest := r.store.History.Latest()
	snapshot, listed := snapshotOf(r.def, latest.Version)
	switch {
	case next.do != doUpgrade || !listed || latest.Digest == r.want.digest || latest.AttemptKey == r.want.attemptKey || !r.want.made(latest):
		return next.why
	case snapshot.ChartName != r.request.ChartName || snapshot.ChartVersion != r.request.ChartVersion:
		return "the chart is " + r.request.ChartName + "@" + r.request.ChartVersion + ", and the release has " + snapshot.ChartName + "@" + snapshot.ChartVersion
	case !storage.HasValuesDigest(r.request.Values, snapshot.ValuesDigest):
		return "the values are not those of the release"
	}
	return "the post-renderers or the common metadata have changed"
}
