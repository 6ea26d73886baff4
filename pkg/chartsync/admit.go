package chartsync

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/ownership/claims"
	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
	"github.com/helmoperator/helm-operator/internal/server/election"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// AdmitHelmRelease returns why a new HelmRelease would lose a claim, or "". It is
// only a forecast: two that are created together both pass, and the loop decides.
func (l *Loop) AdmitHelmRelease(ctx context.Context, hr *v1.HelmRelease) (refusal string, err error) {
	keys := []claims.Key{claims.ReleaseKey(hr.WantedRelease())}
	if source, err := l.policy.SourceKey(hr); err == nil {
		keys = append(keys, source)
	}
	for _, key := range keys {
		if conflict, err := l.liveClaim(ctx, hr, key); conflict != nil {
			return conflict.Error(), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

// liveClaim asks the API server: a standby has no cache, and `kubectl delete`
// followed by `kubectl apply` must not meet a stale one.
func (l *Loop) liveClaim(ctx context.Context, hr *v1.HelmRelease, key claims.Key) (*claims.Conflict, error) {
	name, err := claims.Holder(ctx, l.leases(), key)
	if err != nil || name == hr.Key() {
		return nil, err
	}
	holder, err := l.clients.FindHelmRelease(ctx, name)
	if apierrors.IsForbidden(err) || (holder != nil && holder.DeletionTimestamp == nil && l.policy.Keeps(holder, key.Lease)) {
		return &claims.Conflict{Key: key, Holder: name}, nil
	}
	return nil, err
}

// AdmitCRD returns why a CRD may not be created, or "". One that no release made
// is reserved, so that none takes its group resource meanwhile.
func (l *Loop) AdmitCRD(ctx context.Context, crd metav1.Object, dryRun bool) (refusal string, err error) {
	if owner := crd.GetAnnotations()[bindings.OwnerAnnotation]; owner != "" {
		// It is a release's own, or else a copy of one.
		err = l.bindings.ProbeOwn(ctx, owner, crd.GetName())
	} else {
		err = l.reserveForOutsider(ctx, crd.GetName(), dryRun)
	}
	if reserved, ok := errors.AsType[*bindings.Refusal](err); ok {
		return reserved.Error(), nil
	}
	return "", err
}

func (l *Loop) reserveForOutsider(ctx context.Context, name string, dryRun bool) error {
	// If it exists, the API server has the better answer.
	if _, err := l.clients.Metadata.Resource(cluster.CRDs).Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	if dryRun {
		return l.bindings.Probe(ctx, bindings.Outsider, name)
	}
	return l.bindings.Reserve(election.AsAnyProcess(ctx), bindings.Outsider, name)
}
