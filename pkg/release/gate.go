package release

import (
	"context"

	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

func (r *run) askGate(ctx context.Context) (model.GateVerdict, error) {
	if r.request.Gate == nil {
		return model.GateVerdict{}, nil
	}
	return r.request.Gate(ctx, r.change())
}

// passGate asks the gate about an install or upgrade. It returns the task to do, unless the
// verdict holds it. That is next itself, or a rollback that a held change must not put off.
func (r *run) passGate(ctx context.Context, next decision) (decision, model.GateVerdict, error) {
	var passed model.GateVerdict
	if next.do != doInstall && next.do != doUpgrade {
		return next, passed, nil
	}
	if recovering(r.store.History, r.want) {
		// The attempt has passed the gates, unless it began before --protect-data was set.
		if !r.manager.options.ProtectData || r.change().Approved() {
			return next, passed, nil
		}
		if reason, err := r.change().NeedsApproval(ctx); reason == "" {
			return next, passed, err
		}
	}
	verdict, err := r.askGate(ctx)
	if (err != nil || verdict.Holds()) && owesRollback(r.store.History, r.want) {
		return decision{do: doRollback, why: "an attempt failed, and the change after it is held"}, passed, nil
	}
	return next, verdict, err
}

// recovering reports whether the next attempt only finishes one that a crash, a stop
// or an outage cut short.
func recovering(h storage.History, want goal) bool {
	latest := h.Latest()
	return want.made(latest) && latest.Outcome == storage.Interrupted && !latest.Superseded && latest.Action != model.Rollback && latest.Digest == want.digest
}

// owesRollback reports whether the release is broken, and has not been rolled back only
// because a newer change was to replace the broken revision.
func owesRollback(h storage.History, want goal) bool {
	latest := h.Latest()
	_, possible := rollbackTarget(h, want)
	if latest.Action == model.Rollback {
		return possible && want.made(latest) && latest.Outcome == storage.Interrupted
	}
	failedTests := latest.Test == storage.TestFailed && want.countsTests(latest)
	return possible && want.made(latest) && (latest.Status == storage.Failed || failedTests)
}
