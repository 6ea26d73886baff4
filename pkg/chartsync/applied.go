package chartsync

import (
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// afterApply returns the spec that applying a file leaves. Fields that were set by
// other means stay. Where kubectl applies by merging, a null also removes its key.
func afterApply(live, file *v1.HelmRelease) v1.HelmReleaseSpec {
	var last struct{ Spec json.RawMessage }
	if file.UID != "" {
		return file.Spec
	}
	if json.Unmarshal([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]), &last) == nil {
		if merged, err := mergeSpecs(last.Spec, file.Spec, live.Spec); err == nil {
			return merged
		}
	}
	spec := file.Spec
	spec.Suspend = spec.Suspend || live.Spec.Suspend
	return spec
}

func mergeSpecs(last []byte, file, live v1.HelmReleaseSpec) (merged v1.HelmReleaseSpec, err error) {
	wanted, fileErr := json.Marshal(file)
	current, liveErr := json.Marshal(live)
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, wanted, current)
	if err = errors.Join(fileErr, liveErr, err); err == nil {
		current, err = jsonpatch.MergePatch(current, patch)
	}
	if err == nil {
		err = json.Unmarshal(current, &merged)
	}
	return merged, err
}
