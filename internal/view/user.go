package view

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// UserName asks the API server who the user is. It is empty if that cannot be found out.
func UserName(ctx context.Context, clients *cluster.Clients) string {
	review, err := clients.Core.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}

// MayPatch asks the API server whether the user may change a HelmRelease.
func MayPatch(ctx context.Context, clients *cluster.Clients, hr *HelmRelease) (bool, error) {
	return hr.API().allows(ctx, clients, "patch", hr.Key())
}

// allows asks about all HelmReleases of a namespace if the key has no name, and of all namespaces if it is zero.
func (a API) allows(ctx context.Context, clients *cluster.Clients, verb string, key types.NamespacedName) (bool, error) {
	review, err := clients.Core.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: a.GroupVersion.Group, Resource: a.Resource().Resource, Namespace: key.Namespace, Name: key.Name,
		}},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}
