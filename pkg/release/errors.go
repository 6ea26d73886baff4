package release

import (
	"context"
	"errors"
	"fmt"

	"github.com/helmoperator/helm-operator/internal/base/worker"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/helm/render"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// ActionError is the failure of an action that left no record of it.
type ActionError struct {
	Action Action
	Err    error
}

func actionError(action model.Action, err error) error { return &ActionError{Action(action), err} }

func (e *ActionError) Error() string { return fmt.Sprintf("%s failed: %v", e.Action, e.Err) }

// Unwrap returns the cause.
func (e *ActionError) Unwrap() error { return e.Err }

// Unanswered reports whether the API server gave no verdict on the action.
func (e *ActionError) Unanswered() bool { return cluster.IsUnanswered(e.Err) }

// TillerError says that Helm 2 has a release of the wanted name.
type TillerError struct{ name, namespace string }

func (e *TillerError) Error() string {
	return fmt.Sprintf("Tiller, in namespace %s, has a release named %s and Helm 3 has none: convert it with helm-2to3, or choose another releaseName",
		e.namespace, e.name)
}

func isConflict(err error) bool {
	_, conflict := errors.AsType[*objects.ConflictError](err)
	return conflict
}

// isInterruption reports whether an error says nothing about the chart: the API server did
// not answer, a wait was ended from outside, or the operator is stopping.
func isInterruption(ctx context.Context, err error) bool {
	return cluster.IsUnanswered(err) || errors.Is(err, worker.ErrInterrupted) || ctx.Err() != nil
}

// isRefusal reports whether an error is the API server's verdict on one object, and so no
// reason to leave the others alone.
func isRefusal(ctx context.Context, err error) bool {
	return err != nil && !isConflict(err) && !isInterruption(ctx, err)
}

// cannotRender reports whether a render has failed for a reason that another try would not
// get round: it was interrupted, or it has passed a limit. Any other error is the chart's own word.
func cannotRender(ctx context.Context, err error) bool {
	_, overLimit := errors.AsType[*render.LimitError](err)
	return err != nil && (overLimit || isInterruption(ctx, err))
}
