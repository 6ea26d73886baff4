package cluster

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/model"
)

const testToken = "a-token-that-must-not-show"

// loopbackDialer dials only this machine, and takes one name for a forbidden address.
type loopbackDialer struct{}

func (loopbackDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
		return nil, errors.New("not loopback")
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (loopbackDialer) CheckLiteral(host string) error {
	if host == "forbidden.invalid" {
		return errors.New("the dialer refuses it")
	}
	return nil
}

func kubeConfigWith(cluster, user string) []byte {
	return fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {%s}}], users: [{name: u, user: {%s}}, {name: unused, user: {tokenFile: missing}}]}`, cluster, user)
}

func TestWhatAKubeConfigMayHave(t *testing.T) {
	const (
		server = `server: "https://cluster.invalid"`
		token  = "token: " + testToken
		exec   = "exec: {apiVersion: client.authentication.k8s.io/v1, command: missing, interactiveMode: Never}"
	)
	for name, row := range map[string]struct {
		content []byte
		// refusal is what is said without the two flags, and always is set if they change nothing.
		refusal string
		always  bool
	}{
		"a token":             {content: kubeConfigWith(server, token)},
		"exec":                {kubeConfigWith(server, exec), "--insecure-kubeconfig-exec", false},
		"no check of TLS":     {kubeConfigWith(server+", insecure-skip-tls-verify: true", token), "--insecure-kubeconfig-tls", false},
		"no TLS":              {kubeConfigWith(`server: "http://cluster.invalid"`, token), "--insecure-kubeconfig-tls", false},
		"a token's file":      {kubeConfigWith(server, "tokenFile: missing"), "tokenFile names a file", true},
		"a key's file":        {kubeConfigWith(server, "client-key: missing"), "client-key names a file", true},
		"a certificate's":     {kubeConfigWith(server, "client-certificate: missing"), "client-certificate names a file", true},
		"an authority's":      {kubeConfigWith(server+", certificate-authority: missing", token), "certificate-authority names a file", true},
		"a provider":          {kubeConfigWith(server, "auth-provider: {name: oidc}"), "auth-provider", true},
		"a forbidden address": {kubeConfigWith(`server: "https://forbidden.invalid"`, token), "the dialer refuses it", true},
		"a password in a URL": {kubeConfigWith(`server: "https://me:`+testToken+`@cluster.invalid"`, ""), "server is not an address", true},
		"a bad proxy":         {kubeConfigWith(server+`, proxy-url: "ftp://me:`+testToken+`@proxy.invalid"`, ""), "proxy-url", true},
		"no server":           {kubeConfigWith("", token), "server is not an address", true},
		"no context":          {[]byte("{apiVersion: v1, kind: Config}"), "current-context", true},
		"only a token":        {[]byte(testToken), "it is not a kubeconfig", true},
	} {
		for _, lenient := range []bool{false, true} {
			_, err := parseKubeConfig(row.content, RemoteOptions{AllowExec: lenient, AllowInsecureTLS: lenient, Dialer: loopbackDialer{}})
			if row.refusal == "" || (lenient && !row.always) {
				require.NoError(t, err, name)
				continue
			}
			require.ErrorContains(t, err, row.refusal, name)
			require.NotContains(t, err.Error(), testToken, name)
		}
	}
}

// systemNamespace answers every request with a namespace of that UID. With "" it forbids all.
func systemNamespace(uid string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if uid == "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": {"uid": %q}}`, uid)
	}
}

func connectTo(t *testing.T, own string, remote http.Handler, options RemoteOptions, account types.NamespacedName) (_ *Remote, address string, _ error) {
	local, far := httptest.NewServer(systemNamespace(own)), httptest.NewTLSServer(remote)
	t.Cleanup(local.Close)
	t.Cleanup(far.Close)
	clients, err := NewClients(&rest.Config{Host: local.URL, BearerToken: "the operator's own"})
	require.NoError(t, err)
	options.Dialer = loopbackDialer{}
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: far.Certificate().Raw}))
	content := kubeConfigWith(fmt.Sprintf("server: %q, certificate-authority-data: %s", far.URL, authority), "token: "+testToken)
	connected, err := (&Remotes{Local: NewAccounts(clients, ""), Options: options}).Connect(t.Context(), content, account)
	if err == nil {
		t.Cleanup(connected.Close)
	}
	return connected, far.URL, err
}

func TestWhichClusterAKubeConfigLeadsTo(t *testing.T) {
	for name, row := range map[string]struct {
		own, remote, id string
		byAddress       bool
	}{
		"another":                    {own: "a", remote: "b", id: "3e23e8160039"},
		"the operator's own":         {own: "a", remote: "a"},
		"one that does not tell":     {own: "a", byAddress: true},
		"maybe the operator's own":   {remote: "b", byAddress: true},
		"neither of the two telling": {byAddress: true},
	} {
		remote, address, err := connectTo(t, row.own, systemNamespace(row.remote), RemoteOptions{}, types.NamespacedName{})
		require.NoError(t, err, name)
		if row.byAddress {
			row.id = model.ClusterByAddress(address)
		}
		require.Equal(t, row.id, remote.ID, name)
	}
}

type refuseWrites struct{ next http.RoundTripper }

func (r refuseWrites) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, errors.New("not leading")
	}
	return r.next.RoundTrip(request)
}

func TestRemoteRequestsAreTheAccountsAndPassTheWrapper(t *testing.T) {
	seen := make(chan string, 4)
	record := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Method + " " + r.Header.Get("Authorization") + " " + r.Header.Get("Impersonate-User")
		systemNamespace("b")(w, r)
	})
	options := RemoteOptions{Wrap: func(next http.RoundTripper) http.RoundTripper { return refuseWrites{next} }}
	remote, _, err := connectTo(t, "a", record, options, types.NamespacedName{Namespace: "shop", Name: "deployer"})
	require.NoError(t, err)
	require.Equal(t, "GET Bearer "+testToken+" system:serviceaccount:shop:deployer", <-seen)

	account := remote.Accounts.For(&model.Def{Ref: model.Ref{Namespace: "shop"}, ServiceAccount: "deployer"})
	require.ErrorContains(t, account.Core.CoreV1().Secrets("shop").Delete(t.Context(), "record", metav1.DeleteOptions{}), "not leading")
	require.Empty(t, seen)
}

func TestAServerThatRepeatsTheTokenDoesNotRevealIt(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "cannot use "+r.Header.Get("Authorization"), http.StatusInternalServerError)
	})
	_, _, err := connectTo(t, "a", echo, RemoteOptions{}, types.NamespacedName{})
	require.ErrorContains(t, err, "cannot use Bearer")
	require.NotContains(t, err.Error(), testToken)
}
