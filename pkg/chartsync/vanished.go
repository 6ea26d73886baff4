package chartsync

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-kit/log/level"

	"github.com/helmoperator/helm-operator/internal/model"
)

const vanishedRetry = 5 * time.Second

// cleanUpIfVanished is for a HelmRelease that the API server has removed without waiting for the
// finalizer. successor is the HelmRelease that has its name now, or nil. A failure does not hold that one up.
//
// The release stays. It looks just the same when a user takes the finalizer off in order to keep the
// release, and deletes the HelmRelease while the operator is putting the finalizer back.
func (r *passRunner) cleanUpIfVanished(ctx context.Context, ref model.Ref, successor *model.Def, next *nextPass) {
	api := r.api.adapters[ref.API]
	def, report := api.BeginVanished(ref)
	if def == nil {
		return
	}
	if !r.scope.includes(def) {
		api.ForgetVanished(ref)
		return
	}
	if successor == nil || !usesSameChartObject(def, successor) {
		if err := report.DeleteChartObject(ctx); err != nil {
			_ = level.Warn(r.logger).Log("helmrelease", ref.String(), "api", ref.API.Group(), "err", err)
			next.in(vanishedRetry)
			return
		}
	}
	api.ForgetVanished(ref)
	if release := cmp.Or(def.Installed, def.Release); r.mayHaveInstalled(ctx, def, release) {
		report.Event(model.Event{Warning: true, Reason: model.EventOrphaned, Message: fmt.Sprintf(
			"the HelmRelease was removed without waiting for its finalizer, so release %s was not uninstalled", release)})
	}
}

// mayHaveInstalled is true in doubt, as for another cluster, whose kubeconfig may have gone too.
func (r *passRunner) mayHaveInstalled(ctx context.Context, def *model.Def, release model.ReleaseID) bool {
	if def.KubeConfig != nil {
		return true
	}
	owner, err := r.locator.clusters.local.releases.OwnerOf(ctx, def, release)
	return err != nil || owner.IsRef(def.Ref)
}

// usesSameChartObject reports whether two HelmReleases get their charts through one object of source-controller.
func usesSameChartObject(a, b *model.Def) bool {
	x, y := a.Chart.Object, b.Chart.Object
	return x != nil && y != nil && x.Key() == y.Key()
}
