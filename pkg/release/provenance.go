package release

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmoperator/helm-operator/internal/helm/compare"
	"github.com/helmoperator/helm-operator/internal/helm/storage"
)

// This file notes on a record how its revision came about, for `history`.

// chartProvenance says where the requested chart is from.
func (r *run) chartProvenance() storage.Provenance {
	// The longest commits do not fit a label whole, and that of an artifact is another controller's text.
	commit := fmt.Sprintf("%.*s", validation.LabelValueMaxLength, r.request.Commit)
	if len(validation.IsValidLabelValue(commit)) > 0 {
		commit = ""
	}
	return storage.Provenance{Commit: commit, ChartDigest: storage.Hash([]byte(r.request.Chart.Digest()))[:idLength]}
}

// provenance is that of the next install or upgrade, but for its trigger.
func (r *run) provenance() storage.Provenance {
	provenance := r.chartProvenance()
	if r.def.ApprovedPlan != "" && r.change().Approved() {
		provenance.ApprovedPlan, provenance.ApprovedBy = r.def.ApprovedPlan, r.def.ApprovedBy
	}
	return provenance
}

// trigger compares an upgrade with the revision in service, so that each retry has the trigger of the first attempt.
func (a *attempt) trigger(ctx context.Context, next storage.Labels) (storage.Trigger, error) {
	serving := a.op.store.History.InService()
	stored, err := a.op.store.Load(ctx, serving.Version)
	if err != nil || stored.Unreadable {
		return "", err
	}
	before, after := stored.Release, a.release
	chartChanged := serving.ChartDigest != next.ChartDigest
	if serving.ChartDigest == "" {
		chartChanged = !compare.SameJSON(before.Chart, after.Chart)
	}
	switch trigger := storage.TriggerOf(chartChanged, !compare.SameJSON(before.Values, after.Values)); {
	case trigger != "":
		return trigger, nil
	case next.Forced != "":
		return storage.TriggerForce, nil
	case serving.Digest != "" && serving.Digest != next.Digest:
		return storage.TriggerSpec, nil
	}
	return storage.TriggerRepair, nil
}
