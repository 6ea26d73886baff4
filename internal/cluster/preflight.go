package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const preflightTimeout = 15 * time.Second

// Preflight checks that the cluster answers and is set up for the operator.
// Each error is one line that says what to do.
func (c *Clients) Preflight(ctx context.Context, claimNamespace string) error {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	host := redact.URLs(c.Config.Host)

	_, err := c.Discovery.client.RESTClient().Get().AbsPath("/apis", v1.SchemeGroupVersion.String()).DoRaw(ctx)
	switch {
	case apierrors.IsNotFound(err):
		return errors.New("the cluster has no HelmRelease CRD: run kubectl apply -f deploy/crds.yaml")
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fmt.Errorf("the cluster at %s refuses the operator's credentials: check --kubeconfig or the ServiceAccount", host)
	case err != nil:
		return fmt.Errorf("cannot reach the cluster at %s: check --kubeconfig and --master (%w)", host, err)
	}
	if err := c.checkCRD(ctx); err != nil {
		return err
	}
	ending, err := c.NamespaceEnding(ctx, claimNamespace)
	if ending {
		return fmt.Errorf("the namespace %q, which is to hold the claims, does not exist: create it or set --claim-namespace", claimNamespace)
	}
	return err
}

// checkCRD catches Flux v1's CRD, under which the API server would refuse or
// drop parts of every status.
func (c *Clients) checkCRD(ctx context.Context) error {
	body, err := c.Discovery.client.RESTClient().Get().
		AbsPath("/apis", CRDs.Group, CRDs.Version, CRDs.Resource, helmReleaseCRD).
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
