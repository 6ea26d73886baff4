package fluxv2

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

// Applied returns the Def that a HelmRelease would have once a file is applied, and the
// one that it has in the cluster. live is nil if it is not there yet.
//
// A dry run adds the CRD's defaults, and finds what the API server would refuse. A user who
// may not write HelmReleases gets the Def without it.
func Applied(ctx context.Context, clients *cluster.Clients, file *HelmRelease, settings Settings) (applied, live *model.Def, err error) {
	stored, err := Find(ctx, clients, file.Key())
	if err != nil {
		return nil, nil, err
	}
	if stored != nil {
		live = DefOf(stored, settings)
	}
	wanted := afterApply(stored, file)
	answer, err := dryRun(ctx, clients, stored, wanted)
	switch {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		// Not found is the namespace, which the same files may make.
		return DefOf(wanted, settings), live, nil
	case err != nil:
		return nil, nil, fmt.Errorf("the API server would not take HelmRelease %s: %w", file.Key(), err)
	}
	return DefOf(answer, settings), live, nil
}

func dryRun(ctx context.Context, clients *cluster.Clients, stored, wanted *HelmRelease) (*HelmRelease, error) {
	client, dry := HelmReleases(clients, wanted.Namespace), []string{metav1.DryRunAll}
	if stored == nil {
		return client.Create(ctx, wanted, metav1.CreateOptions{DryRun: dry, FieldValidation: metav1.FieldValidationStrict})
	}
	patch, err := jsonpatch.CreateMergePatch(appliedPartOf(stored).json(), appliedPartOf(wanted).json())
	if err != nil || string(patch) == "{}" {
		return stored, err
	}
	return client.Patch(ctx, wanted.Name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: dry, FieldValidation: metav1.FieldValidationStrict})
}

// appliedPart is what a file decides of the Def. The annotations hold the gates.
type appliedPart struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec helmv2.HelmReleaseSpec `json:"spec"`
}

func appliedPartOf(hr *HelmRelease) (part appliedPart) {
	// An absent map would make a patch remove the annotations of others too.
	part.Metadata.Annotations, part.Spec = map[string]string{}, hr.Spec
	maps.Copy(part.Metadata.Annotations, hr.Annotations)
	return part
}

func (p appliedPart) json() []byte {
	text, _ := json.Marshal(p) // It was decoded from JSON.
	return text
}

// afterApply returns the object that applying a file leaves. stored may be nil.
func afterApply(stored, file *HelmRelease) *HelmRelease {
	if stored == nil {
		created := &HelmRelease{}
		created.ObjectMeta = metav1.ObjectMeta{Namespace: file.Namespace, Name: file.Name, Labels: file.Labels, Annotations: file.Annotations, Generation: 1}
		created.Spec = withDefaults(file.Spec)
		return created
	}
	part, changed := partAfterApply(stored, file), stored.DeepCopy()
	changed.Annotations, changed.Spec = part.Metadata.Annotations, withDefaults(part.Spec)
	if !jsonpatch.Equal(appliedPart{Spec: changed.Spec}.json(), appliedPart{Spec: withDefaults(stored.Spec)}.json()) {
		changed.Generation++
		changed.Unknown, changed.Unreadable = file.Unknown, file.Unreadable
	}
	return changed
}

// withDefaults fills in spec.chart as the CRD does. Without a dry run, a default would otherwise
// pass for a change. An empty provider would also be sent as such, and be refused.
func withDefaults(spec helmv2.HelmReleaseSpec) helmv2.HelmReleaseSpec {
	if spec.Chart == nil {
		return spec
	}
	spec.Chart = spec.Chart.DeepCopy()
	chart := &spec.Chart.Spec
	chart.Version, chart.ReconcileStrategy = cmp.Or(chart.Version, "*"), cmp.Or(chart.ReconcileStrategy, "ChartVersion")
	if chart.Verify != nil {
		chart.Verify.Provider = cmp.Or(chart.Verify.Provider, "cosign")
	}
	return spec
}

// partAfterApply keeps what was set by other means than applying, such as an approval.
func partAfterApply(stored, file *HelmRelease) appliedPart {
	if file.UID != "" {
		// It was read from the cluster, and not from a file.
		return appliedPartOf(file)
	}
	if merged, err := mergeAsKubectl(stored, file); err == nil {
		return merged
	}
	part := appliedPartOf(stored)
	maps.DeleteFunc(part.Metadata.Annotations, func(key, _ string) bool { return wasAppliedServerSide(stored, key) })
	maps.Copy(part.Metadata.Annotations, file.Annotations)
	part.Spec = file.Spec
	part.Spec.Suspend = file.Spec.Suspend || stored.Spec.Suspend
	return part
}

// mergeAsKubectl fails for an object that kubectl's client-side apply did not make.
func mergeAsKubectl(stored, file *HelmRelease) (merged appliedPart, _ error) {
	var last HelmRelease
	if err := json.Unmarshal([]byte(stored.Annotations[corev1.LastAppliedConfigAnnotation]), &last); err != nil {
		return merged, err
	}
	current := appliedPartOf(stored).json()
	patch, patchErr := jsonmergepatch.CreateThreeWayJSONMergePatch(appliedPartOf(&last).json(), appliedPartOf(file).json(), current)
	patched, mergeErr := jsonpatch.MergePatch(current, patch)
	if err := errors.Join(patchErr, mergeErr); err != nil {
		return merged, err
	}
	err := json.Unmarshal(patched, &merged)
	return merged, err
}

// wasAppliedServerSide reports whether an annotation came from an earlier version of the
// file, as kustomize-controller applies it. It goes if the file no longer has it.
func wasAppliedServerSide(hr *HelmRelease, annotation string) bool {
	return slices.ContainsFunc(hr.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		var fields struct {
			Metadata struct {
				Annotations map[string]any `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		text, _ := json.Marshal(entry.FieldsV1) // It was decoded from JSON.
		return entry.Operation == metav1.ManagedFieldsOperationApply && json.Unmarshal(text, &fields) == nil && fields.Metadata.Annotations["f:"+annotation] != nil
	})
}
