package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/ui/cli"
	"github.com/helmoperator/helm-operator/internal/ui/web"
	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// shortestSessionKey is in bytes. Whoever guesses the key can be any user.
const shortestSessionKey = 32

// uiOptions are the flags of the web page in the cluster.
type uiOptions struct {
	listen, url                              string
	clientSecretFile, sessionKeyFile, caFile string
	sessionLifetime                          time.Duration
	oidc                                     web.OIDC
}

func (o *uiOptions) flags() *pflag.FlagSet {
	flags, claims := pflag.NewFlagSet("", pflag.ContinueOnError), &o.oidc.Claims
	flags.SortFlags = false
	flags.StringVar(&o.listen, "ui-listen", "", "address for the web page, such as :3031; off if empty")
	flags.StringVar(&o.url, "ui-url", "", "address at which browsers reach it, such as https://releases.example.com")
	flags.StringVar(&o.oidc.Issuer, "ui-oidc-issuer", "", "URL of the OpenID Connect provider")
	flags.StringVar(&o.oidc.ClientID, "ui-oidc-client-id", "", "the page's client at the provider, with the redirect URL <ui-url>"+web.CallbackPath)
	flags.StringVar(&o.clientSecretFile, "ui-oidc-client-secret-file", "", "file with that client's secret")
	flags.StringVar(&o.caFile, "ui-oidc-ca-file", "", "file with the CA of the provider; by default the system's")
	flags.StringSliceVar(&o.oidc.Scopes, "ui-oidc-scopes", []string{"email", "profile", "groups"}, "scopes to ask for beside openid")
	flags.StringVar(&claims.UserClaim, "ui-oidc-user-claim", "email", "claim that has the user's name")
	flags.StringVar(&claims.GroupsClaim, "ui-oidc-groups-claim", "groups", "claim that has the user's groups")
	flags.StringArrayVar(&claims.Groups, "ui-oidc-groups", nil, "a group that counts, without the prefix; repeatable; by default all do")
	flags.StringVar(&claims.Prefix, "ui-oidc-prefix", "oidc:", "what goes before the names of users and groups in RBAC")
	flags.StringVar(&o.sessionKeyFile, "ui-session-key-file", "", "file with 32 or more random bytes that seal sessions, the same for all replicas")
	flags.DurationVar(&o.sessionLifetime, "ui-session-lifetime", web.DefaultSessionLifetime, "how long a sign-in lasts")
	return flags
}

// complete checks the flags that flags has returned, and reads the files that they name.
func (o *uiOptions) complete(flags *pflag.FlagSet) (err error) {
	if o.listen == "" {
		flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && flag.Name != "ui-listen" && err == nil {
				err = fmt.Errorf("--%s is for the web page: turn that on with --ui-listen", flag.Name)
			}
		})
		return err
	}
	for _, name := range []string{"ui-url", "ui-oidc-issuer", "ui-oidc-client-id", "ui-oidc-client-secret-file", "ui-session-key-file", "ui-oidc-user-claim"} {
		if flags.Lookup(name).Value.String() == "" {
			return fmt.Errorf("--ui-listen needs --%s: the page has no anonymous mode", name)
		}
	}
	if err := web.CheckPrefix(o.oidc.Claims.Prefix); err != nil {
		return fmt.Errorf("--ui-oidc-prefix: %w", err)
	}
	o.oidc.URL = protectedURL(strings.TrimSuffix(o.url, "/"))
	if o.oidc.URL == nil || o.oidc.URL.RequestURI() != "/" {
		return errors.New("--ui-url must be https:// and a host, with no path; only a loopback host may have http://")
	}
	if protectedURL(o.oidc.Issuer) == nil {
		return errors.New("--ui-oidc-issuer must start with https://; only a loopback host may have http://")
	}
	return o.readFiles()
}

// protectedURL returns nil unless what is sent to an address is encrypted, or stays on the machine.
func protectedURL(address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Fragment != "" {
		return nil
	}
	isLoopback := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	if parsed.Scheme == "https" || (parsed.Scheme == "http" && isLoopback) {
		return parsed
	}
	return nil
}

func (o *uiOptions) readFiles() error {
	secret, err := os.ReadFile(o.clientSecretFile)
	o.oidc.ClientSecret = strings.TrimSpace(string(textfile.Decode(secret)))
	if err != nil || o.oidc.ClientSecret == "" {
		return fmt.Errorf("--ui-oidc-client-secret-file: %w", cmp.Or(err, errors.New("the file is empty")))
	}
	o.oidc.SessionKey, err = os.ReadFile(o.sessionKeyFile)
	if err != nil || len(o.oidc.SessionKey) < shortestSessionKey {
		return fmt.Errorf("--ui-session-key-file: %w", cmp.Or(err, errors.New("the key is too short: make one with openssl rand -hex 32")))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	o.oidc.Client = &http.Client{Transport: transport, Timeout: 20 * time.Second}
	if o.caFile == "" {
		return nil
	}
	pem, err := os.ReadFile(o.caFile)
	transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	if err != nil || !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(textfile.Decode(pem)) {
		return fmt.Errorf("--ui-oidc-ca-file: %w", cmp.Or(err, errors.New("the file has no certificate in PEM")))
	}
	return nil
}

// endpoints is empty without --ui-listen. A standby serves the page too.
func (o *uiOptions) endpoints(ctx context.Context, restConfig *rest.Config, loop chartsync.Config) ([]endpoint, error) {
	if o.listen == "" {
		return nil, nil
	}
	options := web.Options{
		Config: restConfig, Namespace: loop.Namespace, HomeNamespace: loop.ClaimNamespace, Operator: loop,
		APIs:        slices.DeleteFunc(view.APIs(), func(api view.API) bool { return !slices.Contains(loop.APIs, api.Name) }),
		CommandLine: cli.CommandLine, SessionLifetime: o.sessionLifetime, Logger: loop.Logger, Clock: clock.RealClock{},
	}
	options.Operator.InCluster, options.Operator.FluxV2.EventsAddr = true, ""
	handler, err := web.NewWithOIDC(ctx, options, o.oidc)
	return []endpoint{{"ui-listen", o.listen, handler}}, err
}
