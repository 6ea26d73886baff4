package fluxv1

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Applied returns the Def that a HelmRelease would have once a file is applied, and the
// one that it has in the cluster. live is nil if it is not there yet.
func Applied(ctx context.Context, clients *cluster.Clients, file *v1.HelmRelease) (applied, live *model.Def, err error) {
	stored, err := Find(ctx, clients, file.Key())
	if err != nil {
		return nil, nil, err
	}
	if stored == nil {
		return DefOf(file), nil, nil
	}
	changed := stored.DeepCopy()
	changed.Spec, changed.Unreadable = specAfterApply(stored, file), ""
	return DefOf(changed), DefOf(stored), nil
}

// specAfterApply returns the spec that applying a file leaves. Fields that were set by
// other means stay. Where kubectl applies by merging, a null also removes its key.
func specAfterApply(live, file *v1.HelmRelease) v1.HelmReleaseSpec {
	if file.UID != "" {
		// It was read from the cluster, and not from a file.
		return file.Spec
	}
	var last struct{ Spec json.RawMessage }
	if json.Unmarshal([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]), &last) == nil {
		if merged, err := mergeSpecs(last.Spec, file.Spec, live.Spec); err == nil {
			return merged
		}
	}
	spec := file.Spec
	spec.Suspend = spec.Suspend || live.Spec.Suspend
	spec.RollbackTo = cmp.Or(spec.RollbackTo, live.Spec.RollbackTo)
	return spec
}

func mergeSpecs(last []byte, file, live v1.HelmReleaseSpec) (merged v1.HelmReleaseSpec, err error) {
	wanted, fileErr := json.Marshal(file)
	current, liveErr := json.Marshal(live)
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, wanted, current)
	if err := errors.Join(fileErr, liveErr, err); err != nil {
		return merged, err
	}
	patched, err := jsonpatch.MergePatch(current, patch)
	if err != nil {
		return merged, err
	}
	err = json.Unmarshal(patched, &merged)
	return merged, err
}
