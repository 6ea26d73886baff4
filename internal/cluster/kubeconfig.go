package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
)

// ErrNoKubeConfig is the failure of a HelmRelease whose kubeconfig's Secret definitely does not exist.
var ErrNoKubeConfig = errors.New("not found")

// KubeConfig is the content of a HelmRelease's kubeconfig. Whoever can write to the
// HelmRelease's namespace has chosen it.
type KubeConfig struct {
	Content []byte
	// ResourceVersion is that of the Secret.
	ResourceVersion string
}

// ReadKubeConfig reads the kubeconfig that a Def names.
func (c *Clients) ReadKubeConfig(ctx context.Context, def *model.Def) (KubeConfig, error) {
	ref := def.KubeConfig
	if ref.Secret == "" {
		return KubeConfig{}, errors.New("spec.kubeConfig names no Secret: set secretRef.name")
	}
	secret, err := c.Core.CoreV1().Secrets(def.Ref.Namespace).Get(ctx, ref.Secret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err = ErrNoKubeConfig
	}
	if err != nil {
		return KubeConfig{}, ReadError(err, "spec.kubeConfig.secretRef: Secret %s/%s", def.Ref.Namespace, ref.Secret)
	}
	keys := []string{"value", "value.yaml"}
	if ref.Key != "" {
		keys = []string{ref.Key}
	}
	for _, key := range keys {
		if content := secret.Data[key]; len(content) > 0 {
			return KubeConfig{Content: content, ResourceVersion: secret.ResourceVersion}, nil
		}
	}
	return KubeConfig{}, fmt.Errorf("spec.kubeConfig.secretRef: Secret %s/%s has nothing under %s: put the kubeconfig there, or set secretRef.key",
		def.Ref.Namespace, ref.Secret, strings.Join(keys, " or "))
}

// parseKubeConfig returns the configuration of the current context. It reads no file and runs nothing.
func parseKubeConfig(content []byte, options RemoteOptions) (*rest.Config, error) {
	file, err := clientcmd.Load(content)
	if err != nil {
		// The parser's own message quotes the text, which has credentials.
		return nil, errors.New("it is not a kubeconfig: check it with kubectl config view --kubeconfig")
	}
	current := file.Contexts[file.CurrentContext]
	if current == nil || file.Clusters[current.Cluster] == nil {
		return nil, errors.New("its current-context does not lead to one of its clusters")
	}
	user := file.AuthInfos[current.AuthInfo]
	if user == nil {
		user = &clientcmdapi.AuthInfo{}
	}
	if err := checkKubeConfig(file.Clusters[current.Cluster], user, options); err != nil {
		return nil, err
	}
	if user.Exec != nil {
		user.Exec.StdinUnavailable = true
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New(redact.URLs(err.Error()))
	}
	return config, nil
}

// checkKubeConfig refuses all by which a kubeconfig could use what is the operator's: its
// files, such as its own token, and its container.
func checkKubeConfig(server *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo, options RemoteOptions) error {
	for _, file := range []struct{ path, field, inline string }{
		{server.CertificateAuthority, "certificate-authority", "certificate-authority-data"},
		{user.ClientCertificate, "client-certificate", "client-certificate-data"},
		{user.ClientKey, "client-key", "client-key-data"},
		{user.TokenFile, "tokenFile", "token"},
	} {
		if file.path != "" {
			return fmt.Errorf("%s names a file, which the operator never reads for a kubeconfig: use %s", file.field, file.inline)
		}
	}
	address, err := url.Parse(server.Server)
	switch {
	case user.AuthProvider != nil:
		return errors.New("the operator does not implement auth-provider: use a token or a client certificate")
	case user.Exec != nil && !options.AllowExec:
		return errors.New("exec would run a program in the operator's container: use a token or a client certificate, or start the operator with --insecure-kubeconfig-exec")
	case err != nil || address.Hostname() == "" || address.User != nil || (address.Scheme != "https" && address.Scheme != "http"):
		return errors.New("server is not an address such as https://cluster.example.com:6443")
	case server.InsecureSkipTLSVerify && !options.AllowInsecureTLS:
		return errors.New("insecure-skip-tls-verify is set: give certificate-authority-data, or start the operator with --insecure-kubeconfig-tls")
	case address.Scheme == "http" && !options.AllowInsecureTLS:
		return errors.New("server does not use TLS: use https, or start the operator with --insecure-kubeconfig-tls")
	}
	return options.Dialer.CheckLiteral(address.Hostname())
}
