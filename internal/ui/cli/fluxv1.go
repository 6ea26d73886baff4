package cli

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

var helmReleaseResource = v1.SchemeGroupVersion.WithResource("helmreleases")

// change is the merge patch that a command makes to a HelmRelease.
type change struct {
	Metadata struct {
		// UID makes the patch fail on another HelmRelease that has taken the name since.
		UID         types.UID         `json:"uid"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec *suspension `json:"spec,omitempty"`
}

type suspension struct {
	Suspend *bool `json:"suspend"`
}

// suspending sets spec.suspend, or removes it, which leaves the object as it was applied.
func suspending(suspend bool) change {
	if suspend {
		return change{Spec: &suspension{&suspend}}
	}
	return change{Spec: &suspension{}}
}

func approving(planID string) change { return annotating(v1.ApproveAnnotation, planID) }

func requestingSync(request string) change { return annotating(v1.RequestedAtAnnotation, request) }

func annotating(key, value string) (c change) {
	c.Metadata.Annotations = map[string]string{key: value}
	return c
}

func patch(ctx context.Context, clients *cluster.Clients, hr *view.HelmRelease, c change) error {
	c.Metadata.UID = hr.UID
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_, err = fluxv1.HelmReleases(clients, hr.Ref.Namespace).Patch(ctx, hr.Ref.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: "helm-operator-cli"})
	return err
}
