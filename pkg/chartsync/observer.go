package chartsync

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/status"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// releaseObserver passes the actions on one release to the status and the metrics.
type releaseObserver struct {
	pass    *pass
	release types.NamespacedName
}

func (o releaseObserver) Starting(ctx context.Context, action release.Action, before release.State) error {
	if err := o.pass.confirmClaims(ctx, true); err != nil {
		return err
	}
	for _, warning := range o.pass.warnings {
		o.Warn(status.EventValues, warning)
	}
	o.pass.warnings = nil
	o.pass.report.Starting(action, before, o.pass.commit)
	return o.pass.report.Flush(ctx)
}

func (o releaseObserver) Finished(action release.Action, took time.Duration, err error) {
	o.pass.metrics.Observe(o.release, string(action), took, err == nil)
}

func (o releaseObserver) Warn(reason, message string) {
	o.pass.report.Event(corev1.EventTypeWarning, reason, message)
}

func (o releaseObserver) Waiting(ctx context.Context, what string) {
	// The wait matters more than the word of it, and the pass writes its status again when it ends.
	_ = o.pass.report.Waiting(ctx, redact.From(ctx).Scrub(what))
}

var _ release.WaitObserver = releaseObserver{}
