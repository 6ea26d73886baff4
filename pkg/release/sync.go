package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/model"
)

// maxTasks is more than the longest way from any state to rest. Reaching it
// means that retries are falling due as fast as they fail.
const maxTasks = 12

// run is one call of Sync, or of Plan or CheckMove.
type run struct {
	*target
	request Request
	want    goal

	// madeFirstRevision is set once this run has begun an install with an empty history.
	madeFirstRevision bool
	// mayCleanUp and mismatch are what the run has found out for decide. See observed.
	mayCleanUp, mismatch bool
	// inherited is set if the latest revision has labels from inherit that its record lacks.
	inherited bool

	// lastAttempt is the run's last install, upgrade or rollback. uninstalledSnapshot is of a failed
	// revision that it has uninstalled. Both are nil if there is none.
	lastAttempt         *attempt
	uninstalledSnapshot *model.Snapshot
}

// Sync acts until the release is as requested or has to wait. A failure that Helm's record
// holds is part of the state, and no error. Nor is a change that the gate holds: its verdict
// is returned. The state is valid even with an error, unless its Why is empty.
func (m *Manager) Sync(ctx context.Context, request Request, observer ActionObserver) (model.ReleaseState, model.GateVerdict, error) {
	ctx, end := m.options.Memory.Begin(ctx)
	defer end()
	r, err := m.newRun(ctx, request, observer)
	if err == nil && r.inherited {
		err = r.storeInherited(ctx)
	}
	if err != nil {
		return model.ReleaseState{}, model.GateVerdict{}, err
	}
	return r.syncWithSnapshots(ctx)
}

func (r *run) syncWithSnapshots(ctx context.Context) (model.ReleaseState, model.GateVerdict, error) {
	state, verdict, err := r.sync(ctx)
	snapshotErr := r.addSnapshots(ctx, &state)
	if snapshotErr != nil {
		// The status would call the release ready and name an older revision.
		return model.ReleaseState{}, verdict, cmp.Or(err, snapshotErr)
	}
	return state, verdict, err
}

func (r *run) sync(ctx context.Context) (model.ReleaseState, model.GateVerdict, error) {
	var passed model.GateVerdict
	for range maxTasks {
		next := r.decide()
		if next.do == doNothing || next.do == doGiveUp || next.do == doWait {
			return r.rest(ctx, next), passed, nil
		}
		next, verdict, err := r.passGate(ctx, next)
		if err != nil || verdict.Holds() {
			return r.state(next), verdict, err
		}
		_ = level.Info(r.logger).Log("msg", "next step", "step", string(next.do), "because", next.why)
		if err := r.perform(ctx, next.do); err != nil {
			return r.state(next), passed, err
		}
	}
	return r.state(decision{do: doWait, why: r.decide().why, until: r.now()}), passed, nil
}

// UpToDate reports whether Sync would find nothing to do. Unlike the other calls
// it may overlap them.
func (m *Manager) UpToDate(ctx context.Context, request Request) (bool, error) {
	revision, err := m.UpToDateAt(ctx, request)
	return revision != 0, err
}

// UpToDateAt is UpToDate, but returns the latest revision in place of true, and zero for false.
func (m *Manager) UpToDateAt(ctx context.Context, request Request) (revision int, _ error) {
	history, err := m.index.Peek(ctx, request.Def.Release)
	if err != nil {
		return 0, err
	}
	r, err := m.newRunOn(history, request, nil)
	if err == nil {
		err = r.inherit(ctx)
	}
	if err != nil || decide(r.observed(), r.want).do != doNothing {
		return 0, err
	}
	return history.Latest().Version, nil
}

func (m *Manager) newRun(ctx context.Context, request Request, observer ActionObserver) (*run, error) {
	history, err := m.index.Observe(ctx, request.Def.Release)
	if err != nil {
		return nil, err
	}
	r, err := m.newRunOn(history, request, observer)
	if err != nil {
		return nil, err
	}
	return r, r.inherit(ctx)
}

func (m *Manager) newRunOn(history storage.History, request Request, observer ActionObserver) (*run, error) {
	def := request.Def
	digest, err := request.Digest()
	if err != nil {
		return nil, err
	}
	t := m.newTarget(def, def.Release, history, observer)
	t.values = request.Values
	// Any edit of the spec, even of a timeout, is a reason to try again.
	attempt := fmt.Appendf(nil, "%s %s %d %s", digest, def.UID, def.Generation, def.ResetAt)
	if def.Upgrade.RecreateImmutable {
		// Under Flux 2 this is an annotation, which makes no new generation.
		attempt = append(attempt, " recreate"...)
	}
	want := goal{owner: storage.OwnerFor(def.Ref), digest: digest, attemptKey: storage.Hash(attempt), def: def, backoff: m.options.RetryBackoff}
	if def.ForcedAt != "" {
		want.force = storage.Hash([]byte(def.ForcedAt))
	}
	return &run{target: t, request: request, want: want}, nil
}

func (r *run) observed() observed {
	return observed{
		history: r.store.History, now: r.now(), removed: r.removed(),
		mayCleanUp: r.mayCleanUp, mismatch: r.mismatch, mayBeWanted: r.mayBeWanted(),
	}
}

// decide does not call a release up to date before its objects are known to exist.
func (r *run) decide() decision {
	next := decide(r.observed(), r.want)
	if next.do == doNothing && r.want.restores == 0 && r.mayBeRestored() {
		return decision{do: doCheckObjects, why: "the latest record may be new to this cluster"}
	}
	return next
}

func (r *run) perform(ctx context.Context, next task) error {
	switch next {
	case doInstall:
		return r.install(ctx)
	case doUpgrade:
		return r.upgrade(ctx)
	case doCompare:
		return r.adoptIfEqual(ctx)
	case doTest:
		return r.test(ctx)
	case doRollback:
		return r.rollback(ctx)
	case doManualRollback:
		return r.manualRollback(ctx)
	case doCleanUp:
		return r.cleanUp(ctx)
	case doMarkFailed:
		return r.markFailed(ctx)
	case doTidy:
		return r.tidy(ctx)
	case doForgetAttempts:
		return r.forgetAttempts(ctx)
	case doCheckObjects:
		return r.checkObjects(ctx)
	}
	return errors.New("no code for the task " + string(next))
}

// starting tells the observer that an action is about to change the release.
func (r *run) starting(ctx context.Context, action model.Action) error {
	before := describe(r.observed(), r.want)
	if err := r.addSnapshots(ctx, &before); err != nil {
		return err
	}
	return r.observer.Starting(ctx, action, before)
}

// rest ends a Sync that has no task to do now.
func (r *run) rest(ctx context.Context, last decision) model.ReleaseState {
	pruneAt, err := r.retryPrune(ctx)
	if err != nil {
		// The release is as it should be, so this is no failure of it.
		_ = level.Warn(r.logger).Log("msg", "leftover objects were not deleted", "err", redact.From(ctx).Message(err.Error()))
	}
	state := r.state(last)
	state.PruneAt = pruneAt
	return state
}

func (r *run) state(next decision) model.ReleaseState {
	state := describe(r.observed(), r.want)
	state.UpToDate, state.Why, state.RetryAt, state.Bound = next.do == doNothing, next.why, next.until, r.bound
	return state
}
