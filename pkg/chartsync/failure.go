package chartsync

import (
	"context"
	"errors"
	"time"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// recheckInterval is how often a pass looks again at a conflict or an outage, whose end
// no watch may show.
const recheckInterval = 30 * time.Second

// failure is an error, with what the status is to say of it. The fields are those of a
// model.Failure.
type failure struct {
	stage   model.Stage
	reason  string
	stalled bool
	awaited bool
	err     error
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// stalled is a failure that no retry could mend.
func stalled(reason string, err error) *failure {
	return &failure{reason: reason, stalled: true, err: err}
}

func isUnreachable(err error) bool {
	known, ok := errors.AsType[*failure](err)
	return ok && known.reason == model.ReasonClusterUnreachable
}

var actionStages = map[model.Action]model.Stage{
	model.Install: model.StageDeploy, model.Upgrade: model.StageDeploy, model.Rollback: model.StageRollback,
}

func classify(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if conflict, ok := errors.AsType[*claims.Conflict](err); ok {
		return stalled(conflict.Reason(), err)
	}
	if _, ok := errors.AsType[*release.TillerError](err); ok {
		return stalled(model.ReasonHelmVersionUnsupported, err)
	}
	classified := &failure{err: err}
	if failed, ok := errors.AsType[*release.ActionError](err); ok {
		classified.stage = actionStages[model.Action(failed.Action)]
	}
	if _, ok := errors.AsType[*objects.ConflictError](err); ok {
		classified.reason = model.ReasonResourceConflict
	}
	return classified
}

// noteFailure puts the error that ended a pass, if any, into its outcome. It returns the
// failure if the pass is to be retried with back-off.
func noteFailure(ctx context.Context, p *pass, err error) (retry error) {
	if err == nil {
		return nil
	}
	f := classify(err)
	p.outcome.Failure = &model.Failure{Stage: f.stage, Reason: f.reason, Stalled: f.stalled, Awaited: f.awaited, Message: redact.From(ctx).Scrub(f.Error())}
	if conflict, ok := errors.AsType[*objects.ConflictError](err); ok {
		p.next.at(conflict.ReservedUntil)
	}
	if f.stalled {
		p.next.in(recheckInterval)
		return nil
	}
	return f
}
