package cluster

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

const helmReleaseCRD = "helmreleases.helm.fluxcd.io"

// FindHelmRelease reads a HelmRelease from the API server. It returns nil only
// if there definitely is none.
func (c *Clients) FindHelmRelease(ctx context.Context, key types.NamespacedName) (*v1.HelmRelease, error) {
	if key.Namespace == "" || key.Name == "" {
		return nil, nil
	}
	hr, err := c.HelmReleases(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading HelmRelease %s: %w", key, err)
	}
	return hr, nil
}

// CRDTerminating reports whether the HelmRelease CRD itself is being deleted.
func (c *Clients) CRDTerminating(ctx context.Context) (bool, error) {
	crd, err := c.Metadata.Resource(CRDs).Get(ctx, helmReleaseCRD, metav1.GetOptions{})
	switch {
	case err == nil:
		return crd.DeletionTimestamp != nil, nil
	case apierrors.IsNotFound(err):
		return true, nil
	case !apierrors.IsForbidden(err):
		return false, err
	}
	// Discovery is open to all, and drops "create" for a terminating kind.
	served, err := c.Discovery.client.ServerResourcesForGroupVersionWithContext(ctx, v1.SchemeGroupVersion.String())
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool {
		return resource.Name == "helmreleases" && slices.Contains(resource.Verbs, "create")
	}), nil
}

// NamespaceEnding reports whether a namespace is being deleted or is gone. An
// operator that may not read namespaces takes it to be alive.
func (c *Clients) NamespaceEnding(ctx context.Context, name string) (bool, error) {
	namespace, err := c.Metadata.Resource(Namespaces).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return true, nil
	case apierrors.IsForbidden(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	return namespace.DeletionTimestamp != nil, nil
}
