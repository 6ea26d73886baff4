package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// maxSteps is more than the longest way from any state to rest. Reaching it
// means that retries are falling due as fast as they fail.
const maxSteps = 12

// run is one call of Sync.
type run struct {
	*target
	desired Request
	want    goal
	// installed is set once this run has made the first revision.
	installed bool
	fresh     bool
	mismatch  bool
	verdict   model.GateVerdict
}

// Sync takes steps until the release is as desired or has to wait. A failure
// that Helm's record holds is part of the State, and no error. The State is
// valid even with an error, unless its Why is empty.
func (c *Manager) Sync(ctx context.Context, desired Request, observer Observer) (State, model.GateVerdict, error) {
	r, err := c.newRun(ctx, desired, observer)
	if err != nil {
		return State{}, model.GateVerdict{}, err
	}
	state, err := r.sync(ctx)
	return state, r.verdict, err
}

func (r *run) sync(ctx context.Context) (_ State, err error) {
	for steps := 0; ; steps++ {
		next := decide(r.observed(), r.want)
		if next.move == doNothing && r.mayBeRestored() {
			next = step{move: doCheckObjects, why: "the latest record may be new to this cluster"}
		}
		if next.move == doNothing || next.move == doGiveUp || next.move == doWait {
			return r.rest(ctx, next)
		}
		if steps == maxSteps {
			return r.state(step{move: doWait, why: next.why, until: time.Now()}), nil
		}
		if next, err = r.passGate(ctx, next); err != nil || r.verdict.Holds() {
			return r.state(next), err
		}
		_ = level.Info(r.logger).Log("msg", "next step", "step", string(next.move), "because", next.why)
		if err := r.take(ctx, next.move); err != nil {
			return r.state(next), err
		}
	}
}

// rest ends a Sync that has no step to take now.
func (r *run) rest(ctx context.Context, last step) (State, error) {
	pruneAt, err := r.retryPrune(ctx)
	if err != nil {
		// The release is as it should be, so this is no failure of it.
		_ = level.Warn(r.logger).Log("msg", "leftover objects were not deleted", "err", redact.From(ctx).Message(err.Error()))
	}
	state := r.state(last)
	state.PruneAt = pruneAt
	return state, nil
}

func (c *Manager) newRun(ctx context.Context, desired Request, observer Observer) (*run, error) {
	h, err := c.observe(ctx, desired.Def.Release.Key())
	if err != nil {
		return nil, err
	}
	return c.newRunOn(h, desired, observer)
}

func (c *Manager) newRunOn(h history, desired Request, observer Observer) (*run, error) {
	hr := desired.Def
	digest, err := desired.Digest()
	if err != nil {
		return nil, err
	}
	t := c.newTarget(hr, hr.Release.Key(), observer)
	t.history, t.present = h, desired.Values
	// Any edit of the spec, even of a timeout, is a reason to try again.
	series := fmt.Appendf(nil, "%s %s %d %s", digest, hr.UID, hr.Generation, hr.RequestedAt)
	return &run{target: t, desired: desired, want: goal{
		owner: ownerFor(hr.Ref.Key()), digest: digest, series: shortHash(series), spec: hr, backoff: c.options.RetryBackoff,
	}}, nil
}

func (r *run) observed() observed {
	return observed{
		history: r.history, now: time.Now(), removed: r.client.memoryOf(r.release).removed,
		fresh: r.fresh, mismatch: r.mismatch,
	}
}

func (r *run) state(next step) State {
	state := describe(r.observed(), r.want)
	state.UpToDate, state.Why, state.RetryAt, state.Bound = next.move == doNothing, next.why, next.until, r.bound
	return state
}

func (r *run) take(ctx context.Context, next move) error {
	switch next {
	case doInstall:
		return r.install(ctx)
	case doUpgrade:
		return r.upgrade(ctx)
	case doCompare:
		return r.compare(ctx)
	case doTest:
		return r.test(ctx)
	case doRollback:
		return r.rollback(ctx)
	case doCleanUp:
		return r.cleanUp(ctx)
	case doMarkFailed:
		return r.markFailed(ctx)
	case doTidy:
		return r.tidy(ctx)
	case doCloseSeries:
		return r.closeSeries(ctx)
	case doCheckObjects:
		return r.checkObjects(ctx)
	}
	return errors.New("no code for the step " + string(next))
}

// compare adopts a revision that someone else deployed, or finds that it differs.
func (r *run) compare(ctx context.Context) error {
	if err := r.noticeCopy(ctx); err != nil || r.mismatch {
		return err
	}
	if err := r.adoptIfEqual(ctx); err != nil || r.mismatch {
		return err
	}
	r.checkReplaceable(ctx)
	return nil
}

// nextStamp is the stamp of a new attempt. It carries the series' counts on.
func (r *run) nextStamp(action Action) stamp {
	next := stamp{owner: r.want.owner, action: action, digest: r.want.digest, series: r.want.series, approvals: r.history.latest().approvals}
	if r.want.spec.Test.Enable {
		next.test = testDue
	}
	previous := r.history.latest()
	if removed := r.client.memoryOf(r.release).removed; removed != nil && !r.history.installed() {
		previous = *removed
	}
	if previous.series == r.want.series {
		next.failures, next.interruptions = previous.failures, previous.interruptions
	}
	return next
}
