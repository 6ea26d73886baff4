package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// ConnectTimeout is how long a remote cluster gets to answer its first request.
const ConnectTimeout = 10 * time.Second

// Dialer makes connections to the addresses that a kubeconfig may name.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
	// CheckLiteral refuses a host that is written as an address that it would not dial.
	CheckLiteral(host string) error
}

// RemoteOptions say what a kubeconfig may do.
type RemoteOptions struct {
	AllowExec, AllowInsecureTLS bool
	Dialer                      Dialer
	// IsForPlan is set for a user who may have fewer rights in the operator's cluster than the operator has. A remote
	// cluster then has the id that the operator gives it, even if the user cannot tell it from the operator's own.
	IsForPlan bool
	// Wrap, if set, sees each request.
	Wrap transport.WrapperFunc
}

// Remotes connects to the clusters that HelmReleases name.
type Remotes struct {
	// Local is the operator's own cluster, which has the HelmReleases and their Secrets.
	Local   *Accounts
	Options RemoteOptions

	mu sync.Mutex
	// ownUID is nil until it has been read, and empty if the operator may not read it.
	ownUID *types.UID
}

// Remote is a connection to a cluster with one kubeconfig, and as one account. It shares
// nothing with any other, not even a rate limit.
type Remote struct {
	// ID names the cluster. It is empty if the kubeconfig leads to the operator's own.
	ID string
	// Accounts has only the one identity: its Operator impersonates the account too, since the
	// kubeconfig may have no other right than that.
	Accounts *Accounts

	host        string
	credentials []string
	dialer      *connrotation.Dialer
}

// Open reads the kubeconfig of a Def that has one, and connects with it. Close must follow.
func (r *Remotes) Open(ctx context.Context, def *model.Def) (*Remote, error) {
	kubeConfig, err := r.Local.Operator.ReadKubeConfig(ctx, def)
	if err != nil {
		return nil, err
	}
	remote, err := r.Connect(ctx, kubeConfig.Content, r.Local.AccountOf(def))
	if err != nil {
		return nil, KubeConfigError(def, err)
	}
	remote.Mask(ctx)
	return remote, nil
}

// KubeConfigError says which kubeconfig an error of Connect is about.
func KubeConfigError(def *model.Def, err error) error {
	return fmt.Errorf("the kubeconfig in Secret %s/%s: %w", def.Ref.Namespace, def.KubeConfig.Secret, err)
}

// Connect finds out which cluster a kubeconfig leads to. account is zero for the kubeconfig's own
// user. Its errors hold no credential.
func (r *Remotes) Connect(ctx context.Context, kubeConfig []byte, account types.NamespacedName) (*Remote, error) {
	config, err := parseKubeConfig(kubeConfig, r.Options)
	if err != nil {
		return nil, err
	}
	remote := &Remote{
		host: config.Host, credentials: []string{config.BearerToken, config.Password}, dialer: connrotation.NewDialer(r.Options.Dialer.DialContext),
	}
	ctx = redact.Attach(ctx)
	remote.Mask(ctx)
	err = r.makeClients(remote, config, account)
	if err == nil {
		remote.ID, err = r.identify(ctx, remote)
	}
	if err != nil {
		remote.Close()
		return nil, errors.New(redact.From(ctx).Scrub(err.Error()))
	}
	return remote, nil
}

// makeClients builds the transport itself. One from client-go's cache would outlive Close.
func (r *Remotes) makeClients(remote *Remote, config *rest.Config, account types.NamespacedName) error {
	config.Dial = remote.dialer.DialContext
	settings, err := config.TransportConfig()
	if err != nil {
		return err
	}
	tlsConfig, err := transport.TLSConfigFor(settings)
	if err != nil {
		return err
	}
	base := utilnet.SetTransportDefaults(&http.Transport{TLSClientConfig: tlsConfig, DialContext: settings.DialHolder.Dial, Proxy: config.Proxy})
	authenticated, err := transport.HTTPWrappersForConfig(settings, base)
	if err != nil {
		return err
	}
	own := r.Local.Operator.Config
	clients, err := NewClients(&rest.Config{
		Host: config.Host, Transport: authenticated, WrapTransport: r.Options.Wrap, Impersonate: impersonating(account),
		QPS: own.QPS, Burst: own.Burst, WarningHandler: own.WarningHandler, WarningHandlerWithContext: own.WarningHandlerWithContext,
	})
	if err == nil {
		remote.Accounts = NewAccounts(clients, r.Local.fallback)
	}
	return err
}

// identify goes by the UID of the namespace kube-system, which lasts as long as a cluster does.
// If that may not be read, here or in the operator's cluster, the address has to do.
func (r *Remotes) identify(ctx context.Context, remote *Remote) (string, error) {
	own, err := r.readOwnUID(ctx)
	if err != nil {
		return "", fmt.Errorf("identifying the operator's own cluster: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, ConnectTimeout)
	defer cancel()
	uid, err := remote.Accounts.Operator.systemUID(ctx)
	switch {
	case apierrors.IsUnauthorized(err):
		return "", fmt.Errorf("the cluster at %s refuses its credentials: renew them", remote.host)
	case err != nil && ctx.Err() != nil:
		return "", remote.ErrSilent(ConnectTimeout)
	case err != nil:
		return "", fmt.Errorf("cannot reach the cluster at %s: %w", remote.host, err)
	case uid == "" || (own == "" && !r.Options.IsForPlan):
		return model.ClusterByAddress(strings.ToLower(strings.TrimSuffix(remote.host, "/"))), nil
	case uid == own:
		return "", nil
	}
	return model.ClusterByUID(string(uid)), nil
}

func (r *Remotes) readOwnUID(ctx context.Context) (types.UID, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ownUID == nil {
		uid, err := r.Local.Operator.systemUID(ctx)
		if err != nil {
			return "", err
		}
		r.ownUID = &uid
	}
	return *r.ownUID, nil
}

// systemUID is empty if the namespace may not be read.
func (c *Clients) systemUID(ctx context.Context) (types.UID, error) {
	namespace, err := c.Metadata.Resource(Namespaces).Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return namespace.UID, nil
}

// ErrSilent returns the error for a cluster that has not answered in the given time.
func (r *Remote) ErrSilent(waited time.Duration) error {
	return fmt.Errorf("the cluster at %s has not answered in %s", r.host, waited)
}

// Mask has the kubeconfig's credentials masked in all that is said under the context.
func (r *Remote) Mask(ctx context.Context) {
	for _, credential := range r.credentials {
		redact.From(ctx).Add(credential)
	}
}

// IsUnreachable reports whether an error comes from a request to which the cluster gave no verdict.
func (r *Remote) IsUnreachable(err error) bool {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return strings.HasPrefix(failed.URL, r.host)
	}
	return IsUnanswered(err) || apierrors.IsUnauthorized(err)
}

// Close breaks all connections to the cluster.
func (r *Remote) Close() { r.dialer.CloseAll() }
