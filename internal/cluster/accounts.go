package cluster

import (
	"cmp"
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"github.com/helmoperator/helm-operator/internal/model"
)

// accountsKept bounds the memory for clients. They are cheap to make again.
const accountsKept = 128

// Accounts gives each HelmRelease the identity that its release is made with.
type Accounts struct {
	Operator *Clients

	fallback string
	clients  *lru.Cache
}

// NewAccounts takes the ServiceAccount for HelmReleases that name none. With ""
// those act as the operator.
func NewAccounts(operator *Clients, fallback string) *Accounts {
	return &Accounts{Operator: operator, fallback: fallback, clients: lru.New(accountsKept)}
}

// For returns the clients of a HelmRelease's account. They share the operator's
// connection, rate limit and discovery, which is the same for everyone.
func (a *Accounts) For(def *model.Def) *Clients {
	account := a.AccountOf(def)
	if account.Name == "" {
		return a.Operator
	}
	if known, ok := a.clients.Get(account); ok {
		return known.(*Clients)
	}
	config := rest.CopyConfig(a.Operator.Config)
	config.Impersonate = impersonating(account)
	clients, err := NewClients(config)
	// The operator's own were made from the same configuration.
	utilruntime.Must(err)
	clients.Account, clients.Discovery = account, a.Operator.Discovery
	a.clients.Add(account, clients)
	return clients
}

// AccountOf returns the ServiceAccount that a HelmRelease acts as, or zero.
func (a *Accounts) AccountOf(def *model.Def) (account types.NamespacedName) {
	if name := cmp.Or(def.ServiceAccount, a.fallback); name != "" {
		account = types.NamespacedName{Namespace: def.Ref.Namespace, Name: name}
	}
	return account
}

func impersonating(account types.NamespacedName) rest.ImpersonationConfig {
	if account.Name == "" {
		return rest.ImpersonationConfig{}
	}
	return rest.ImpersonationConfig{UserName: "system:serviceaccount:" + account.Namespace + ":" + account.Name}
}

// Waive has For return the operator's own clients in place of these. It is for `plan`,
// whose user may not be allowed to impersonate the account.
func (a *Accounts) Waive(clients *Clients) { a.clients.Add(clients.Account, a.Operator) }

// DeniedError says that an account may not create something.
type DeniedError struct {
	account             types.NamespacedName
	resource, namespace string
}

func (e *DeniedError) Error() string {
	if e.namespace == "" {
		return fmt.Sprintf("ServiceAccount %s may not create %s", e.account, e.resource)
	}
	return fmt.Sprintf("ServiceAccount %s may not create %s in namespace %s", e.account, e.resource, e.namespace)
}

// MayCreate fails with a *DeniedError if an impersonated account lacks the right.
// For the operator itself it makes no request.
func (c *Clients) MayCreate(ctx context.Context, resource schema.GroupVersionResource, namespace string) error {
	if c.Account.Name == "" {
		return nil
	}
	review, err := c.Core.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "create", Group: resource.Group, Resource: resource.Resource, Namespace: namespace,
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("acting as ServiceAccount %s: %w", c.Account, err)
	}
	if !review.Status.Allowed {
		return &DeniedError{c.Account, resource.Resource, namespace}
	}
	return nil
}
