package chartsync

import (
	"context"
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
)

// adapter is all that the loop knows of an API of HelmReleases. wiring_apis.go provides it.
type adapter interface {
	claims.Reader
	watchedHelmReleases

	// Begin returns the Def for a pass, no older than the operator's last write to the
	// object, and the reporter of that pass. The Def is nil if the object is gone.
	Begin(ctx context.Context, ref model.Ref) (*model.Def, reporter, error)
	// BeginVanished is Begin for the last copy of a HelmRelease that the API server removed
	// without waiting for the finalizer. The Def is nil if there is none, or after ForgetVanished.
	BeginVanished(model.Ref) (*model.Def, reporter)
	ForgetVanished(model.Ref)
	// Distrust has the next Begin read from the API server.
	Distrust(model.Ref)
	// Forget drops what the adapter remembers of a HelmRelease.
	Forget(model.Ref)
	SetFinalizer(ctx context.Context, def *model.Def, present bool) error

	// Decode returns the Def of a HelmRelease that is about to be created in a namespace.
	Decode(object []byte, namespace string) (*model.Def, error)

	// CheckCRD checks that the cluster answers, and serves the API as the operator needs it.
	CheckCRD(context.Context) error
	CRDTerminating(context.Context) (bool, error)
	StartEvents() (stop func())
}

// readyExprChecker is what the adapter of an API with ReadyExprs also provides.
type readyExprChecker interface {
	CheckReadyExpr(ctx context.Context, self *model.Def, dependency model.Ref) (model.ReadyExprResult, error)
}

// watchedHelmReleases answers without a request.
type watchedHelmReleases interface {
	claims.HelmReleaseWatch
	List() []*model.Def
	// Newest is Cached, unless the result of one of the operator's own writes is newer.
	Newest(model.Ref) *model.Def
	OnChange(func(before, after *model.Def))
}

// reporter writes the status and the Events of one pass.
type reporter interface {
	// Conclude works out the status that an outcome leads to, and Write stores it.
	Conclude(*model.Outcome) model.Reported
	Write(context.Context) error

	// ApplyChartObject and DeleteChartObject keep the object through which the API asks for
	// the chart, if it has such a thing.
	ApplyChartObject(context.Context) error
	DeleteChartObject(context.Context) error

	// The others tell of a pass that is under way, and write at once.
	Starting(ctx context.Context, soFar *model.Outcome, action model.Action, before model.ReleaseState) error
	Finished(action model.Action, took time.Duration, err error)
	Waiting(ctx context.Context, what string) error
	MoveBegun(ctx context.Context, planID string) error
	Uninstalling(ctx context.Context, release model.ReleaseID) error
	Event(model.Event)

	// StartingQuietly is Starting without the write, which is left to a later call.
	StartingQuietly(soFar *model.Outcome, action model.Action, before model.ReleaseState) error
	// NameRelease writes only that a release of the operator's own cluster is installed.
	NameRelease(context.Context, model.ReleaseID) error
}
