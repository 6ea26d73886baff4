package fluxv1

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const (
	crdName          = resource + ".helm.fluxcd.io"
	preflightTimeout = 15 * time.Second
)

// Preflight checks that the cluster answers and is set up for the operator.
// Each error is one line that says what to do.
func (r Reader) Preflight(ctx context.Context, claimNamespace string) error {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	host := redact.URLs(r.Clients.Config.Host)

	_, err := r.Clients.Core.Discovery().RESTClient().Get().AbsPath("/apis", v1.SchemeGroupVersion.String()).DoRaw(ctx)
	switch {
	case apierrors.IsNotFound(err):
		return errors.New("the cluster has no HelmRelease CRD: run kubectl apply -f deploy/crds.yaml")
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fmt.Errorf("the cluster at %s refuses the operator's credentials: check --kubeconfig or the ServiceAccount", host)
	case err != nil:
		return fmt.Errorf("cannot reach the cluster at %s: check --kubeconfig and --master (%w)", host, err)
	}
	if err := r.checkCRD(ctx); err != nil {
		return err
	}
	ending, err := r.Clients.NamespaceEnding(ctx, claimNamespace)
	if ending {
		return fmt.Errorf("the namespace %q, which is to hold the claims, does not exist: create it or set --claim-namespace", claimNamespace)
	}
	return err
}

// checkCRD catches Flux v1's CRD, under which the API server would refuse or
// drop parts of every status.
func (r Reader) checkCRD(ctx context.Context) error {
	body, err := r.Clients.Core.Discovery().RESTClient().Get().
		AbsPath("/apis", cluster.CRDs.Group, cluster.CRDs.Version, cluster.CRDs.Resource, crdName).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsForbidden(err) {
		return nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err == nil {
		err = json.Unmarshal(body, &crd)
	}
	if err != nil {
		return fmt.Errorf("reading the HelmRelease CRD: %w", err)
	}
	for _, version := range crd.Spec.Versions {
		if version.Name != v1.SchemeGroupVersion.Version || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			continue
		}
		if _, ours := version.Schema.OpenAPIV3Schema.Properties["status"].Properties["releaseNamespace"]; ours {
			return nil
		}
	}
	return errors.New("the cluster's HelmRelease CRD is Flux v1's: run kubectl apply -f deploy/crds.yaml, which keeps every HelmRelease")
}

// CRDTerminating reports whether the HelmRelease CRD itself is being deleted.
func (r Reader) CRDTerminating(ctx context.Context) (bool, error) {
	crd, err := r.Clients.Metadata.Resource(cluster.CRDs).Get(ctx, crdName, metav1.GetOptions{})
	switch {
	case err == nil:
		return crd.DeletionTimestamp != nil, nil
	case apierrors.IsNotFound(err):
		return true, nil
	case !apierrors.IsForbidden(err):
		return false, err
	}
	// The operator may not read CRDs. Discovery is open to all, and stops listing the
	// verb "create" for a kind whose CRD is being deleted.
	served, err := r.Clients.Discovery.Resources(ctx, v1.SchemeGroupVersion)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(served.APIResources, func(each metav1.APIResource) bool {
		return each.Name == resource && slices.Contains(each.Verbs, "create")
	}), nil
}
