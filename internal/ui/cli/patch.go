package cli

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
)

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

func approving(hr *view.HelmRelease, planID string) change {
	return annotating(planID, hr.API().ApproveAnnotation)
}

func requestingSync(hr *view.HelmRelease, request string) change {
	return annotating(request, hr.API().SyncAnnotations...)
}

func annotating(value string, keys ...string) (c change) {
	c.Metadata.Annotations = map[string]string{}
	for _, key := range keys {
		c.Metadata.Annotations[key] = value
	}
	return c
}

func patch(ctx context.Context, clients *cluster.Clients, hr *view.HelmRelease, c change) error {
	c.Metadata.UID = hr.UID
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	client := clients.Metadata.Resource(hr.API().Resource()).Namespace(hr.Ref.Namespace)
	_, err = client.Patch(ctx, hr.Ref.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: "helm-operator-cli"})
	return err
}
