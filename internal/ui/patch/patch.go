package patch

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/view"
)

// Patch is one change of one HelmRelease.
type Patch struct {
	hr *view.HelmRelease
	// A nil value removes its annotation or field, which leaves the object as it was applied.
	annotations map[string]*string
	spec        map[string]any
}

// annotate sets annotations, or with "" removes them.
func (p *Patch) annotate(value string, keys ...string) {
	if p.annotations == nil {
		p.annotations = map[string]*string{}
	}
	for _, key := range keys {
		p.annotations[key] = unlessZero(value)
	}
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Suspend sets spec.suspend, or removes it.
func Suspend(hr *view.HelmRelease, suspend bool) Patch {
	return Patch{hr: hr, spec: map[string]any{"suspend": unlessZero(suspend)}}
}

// Approve approves one plan. The approver's name is empty if it is unknown.
func Approve(hr *view.HelmRelease, planID, approver string) Patch {
	p := Patch{hr: hr}
	p.annotate(planID, hr.API().ApproveAnnotation)
	if approver != "" {
		p.annotate(planID+" "+approver, view.ApprovedByAnnotation)
	}
	return p
}

// SyncOptions are the flags of the command sync.
type SyncOptions struct{ Force, IgnoreWindows bool }

// Sync asks for a pass, with the retries started afresh.
func Sync(hr *view.HelmRelease, now time.Time, options SyncOptions) Patch {
	p, request := Patch{hr: hr}, now.UTC().Format(time.RFC3339Nano)
	p.annotate(request, hr.API().SyncAnnotations...)
	// On a release that takes no change now, the request would stay open until one does.
	if options.Force && !hr.Suspend && hr.RollbackTo == 0 {
		p.annotate(request, hr.API().ForceAnnotation)
	}
	if options.IgnoreWindows {
		p.annotate(request, view.IgnoreWindowsAnnotation)
	}
	return p
}

// Rollback asks for a revision, or with zero clears a rollback. It also asks for a sync, by
// which the status tells when the operator has answered.
func Rollback(hr *view.HelmRelease, revision int, now time.Time) Patch {
	p := Sync(hr, now, SyncOptions{})
	switch annotation := hr.API().RollbackAnnotation; {
	case annotation == "":
		p.spec = map[string]any{"rollbackTo": unlessZero(revision)}
	case revision == 0:
		p.annotate("", annotation)
	default:
		p.annotate(strconv.Itoa(revision), annotation)
	}
	return p
}

// Apply sends the patch.
func (p Patch) Apply(ctx context.Context, clients *cluster.Clients) error {
	var merge struct {
		Metadata struct {
			UID         types.UID          `json:"uid"`
			Annotations map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec map[string]any `json:"spec,omitempty"`
	}
	merge.Metadata.UID, merge.Metadata.Annotations, merge.Spec = p.hr.UID, p.annotations, p.spec
	body, err := json.Marshal(merge)
	if err != nil {
		return err
	}
	client := clients.Metadata.Resource(p.hr.API().Resource()).Namespace(p.hr.Ref.Namespace)
	options := metav1.PatchOptions{FieldManager: "helm-operator-cli", FieldValidation: metav1.FieldValidationStrict}
	_, err = client.Patch(ctx, p.hr.Ref.Name, types.MergePatchType, body, options)
	if err != nil && strings.Contains(err.Error(), `unknown field "spec.`) {
		return errors.New("the cluster's HelmRelease CRD is older than this command: apply deploy/crds.yaml")
	}
	return err
}
