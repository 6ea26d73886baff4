package fluxv1

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/api/helmreleases"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const crdName = helmreleases.Resource + ".helm.fluxcd.io"

// CheckCRD checks that the cluster answers and has the operator's CRD.
// Each error is one line that says what to do.
func (a *Adapter) CheckCRD(ctx context.Context) error {
	if err := a.CheckServed(ctx, "the cluster has no HelmRelease CRD: run kubectl apply -f deploy/crds.yaml"); err != nil {
		return err
	}
	return a.checkSchema(ctx)
}

// checkSchema catches Flux v1's CRD, under which the API server would refuse or
// drop parts of every status.
func (a *Adapter) checkSchema(ctx context.Context) error {
	body, err := a.Clients.Core.Discovery().RESTClient().Get().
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
