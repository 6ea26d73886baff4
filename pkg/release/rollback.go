package release

import (
	"context"

	"github.com/go-kit/log/level"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
)

// rollback restores the last good revision.
func (r *run) rollback(ctx context.Context) error {
	good, _ := rollbackTarget(r.store.History, r.want)
	return r.rollBackTo(ctx, good, rollbackLabels(r.store.History.Latest(), good, r.want))
}

func (r *run) rollBackTo(ctx context.Context, earlier storage.Revision, labels storage.Labels) error {
	a := r.newAttempt(model.Rollback)
	x := a.newLiveExecutor(labels)
	defer func() { r.lastAttempt = a }()
	return x.execute(ctx, rollbackSteps(a, x, earlier))
}

// rollbackLabels say what the restored revision holds, and keep the failed attempt's key,
// counts and cause. So the rollback stands for that failure until the change is retried or withdrawn.
func rollbackLabels(failed, good storage.Revision, want goal) storage.Labels {
	labels := failed.Labels
	labels.Action, labels.Outcome, labels.RollbackCause, labels.Superseded, labels.RecordUID = model.Rollback, "", "", false, ""
	labels.Restores = 0
	labels = withContentOf(labels, good, want)
	labels.SecretPaths, labels.Approvals = joinPaths(failed.SecretPaths, good.SecretPaths), good.Approvals
	// A revision of another controller has no owner, and is the HelmRelease's if its status lists it.
	_, listed := snapshotOf(want.def, good.Version)
	if labels.Takeover == "" && ((good.Owner != want.owner && !listed) || good.Takeover == storage.TakeoverPending) {
		// The upgrade that took the release over is being undone.
		labels.Takeover = storage.TakeoverPending
	}
	return labels
}

// withContentOf returns the labels of a rollback with what they say of the content taken from the restored revision.
func withContentOf(labels storage.Labels, restored storage.Revision, want goal) storage.Labels {
	labels.Digest, labels.Test, labels.Provenance = "", storage.TestSkipped, storage.Provenance{}
	if want.made(restored) {
		labels.Digest, labels.Test, labels.ShippedCRDs = restored.Digest, restored.Test, restored.ShippedCRDs
		labels.Commit, labels.ChartDigest = restored.Commit, restored.ChartDigest
	}
	return labels
}

// recreatePods deletes the pods that the objects select, so that their controllers make new
// ones. As under Helm, a failure does not fail the rollback.
func (op *operation) recreatePods(ctx context.Context, updated []*manifest.Object) {
	for _, o := range updated {
		if err := op.deletePodsOf(ctx, o); err != nil {
			_ = level.Warn(op.logger).Log("msg", "pods were not recreated", "of", o.ID(), "err", redact.From(ctx).Message(err.Error()))
		}
	}
}

func (op *operation) deletePodsOf(ctx context.Context, o *manifest.Object) error {
	selector, ok := manifest.PodSelector(o)
	if !ok {
		return nil
	}
	pods := op.clients.Core.CoreV1().Pods(o.GetNamespace())
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return err
	}
	for _, pod := range list.Items {
		if err := pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID))); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
