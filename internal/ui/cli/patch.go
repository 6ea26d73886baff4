package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
)

// change is the merge patch that a command makes to a HelmRelease. A nil value removes its
// annotation or field, which leaves the object as it was applied.
type change struct {
	Metadata struct {
		// UID makes the patch fail on another HelmRelease that has taken the name since.
		UID         types.UID          `json:"uid"`
		Annotations map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec map[string]any `json:"spec,omitempty"`
}

// annotate sets annotations, or with "" removes them.
func (c *change) annotate(value string, keys ...string) {
	if c.Metadata.Annotations == nil {
		c.Metadata.Annotations = map[string]*string{}
	}
	for _, key := range keys {
		c.Metadata.Annotations[key] = unlessZero(value)
	}
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func suspending(suspend bool) change {
	return change{Spec: map[string]any{"suspend": unlessZero(suspend)}}
}

// approving takes the approver's name, which may be unknown.
func approving(hr *view.HelmRelease, planID, approver string) (c change) {
	c.annotate(planID, hr.API().ApproveAnnotation)
	if approver != "" {
		c.annotate(planID+" "+approver, view.ApprovedByAnnotation)
	}
	return c
}

func requestingSync(hr *view.HelmRelease, request string) (c change) {
	c.annotate(request, hr.API().SyncAnnotations...)
	return c
}

// rollingBack takes zero to clear a rollback. The request for a sync tells when the operator has answered.
func rollingBack(hr *view.HelmRelease, revision int, request string) change {
	c := requestingSync(hr, request)
	switch annotation := hr.API().RollbackAnnotation; {
	case annotation == "":
		c.Spec = map[string]any{"rollbackTo": unlessZero(revision)}
	case revision == 0:
		c.annotate("", annotation)
	default:
		c.annotate(strconv.Itoa(revision), annotation)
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
	options := metav1.PatchOptions{FieldManager: "helm-operator-cli", FieldValidation: metav1.FieldValidationStrict}
	_, err = client.Patch(ctx, hr.Ref.Name, types.MergePatchType, body, options)
	if err != nil && strings.Contains(err.Error(), `unknown field "spec.`) {
		return errors.New("the cluster's HelmRelease CRD is older than this command: apply deploy/crds.yaml")
	}
	return err
}
