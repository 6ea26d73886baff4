package chartsync

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/kube/manifest"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/ownership/objects"
)

// Admit returns why a new HelmRelease would lose a claim, or "". It is only a forecast:
// two that are created together both pass, and the loop decides.
func (l *Loop) Admit(ctx context.Context, def *model.Def) (refusal string, err error) {
	s := l.services
	conflict, err := s.policy.Admit(ctx, s.leases, s.api, def)
	if conflict != nil {
		return conflict.Error(), nil
	}
	return "", err
}

// AdmitCRD returns why a CRD may not be created, or "". The name of one that no release
// makes is reserved, so that no release takes it before the CRD exists.
func (l *Loop) AdmitCRD(ctx context.Context, crd metav1.Object, dryRun bool) (refusal string, err error) {
	owner := crd.GetAnnotations()[crds.OwnerAnnotation]
	if marked := manifest.MarkedRelease(crd); marked.Name != "" && !objects.OriginOf(crd).IsZero() {
		// A template of Flux 2's HelmRelease has origin labels in place of that annotation.
		owner = marked.String()
	}
	if owner != "" {
		// It is a release's own, or else a copy of one.
		err = l.services.bindings.ProbeOwn(ctx, owner, crd.GetName())
	} else {
		err = l.reserveForOutsider(ctx, crd.GetName(), dryRun)
	}
	if reserved, ok := errors.AsType[*crds.Refusal](err); ok {
		return reserved.Error(), nil
	}
	return "", err
}

func (l *Loop) reserveForOutsider(ctx context.Context, name string, dryRun bool) error {
	s := l.services
	// If the CRD exists, the API server's own refusal says more than ours would.
	if _, err := s.accounts.Operator.Metadata.Resource(cluster.CRDs).Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	if dryRun {
		return s.bindings.Probe(ctx, crds.Outsider, name)
	}
	return s.bindings.Reserve(cluster.AllowOnStandby(ctx), crds.Outsider, name)
}
